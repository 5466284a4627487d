package main

import (
	"github.com/spf13/cobra"
)

func encodeCommand(a *app) *cobra.Command {
	var format string
	command := &cobra.Command{
		Use:   "encode MODEL DATA... [-o OUT]",
		Short: "Turn rows or images into embeddings",
		Long: `Write a float32 embedding of unit length for each row, in input order, so that
the dot product of two is their score. Every format but .npy keeps names, labels
and views. DATA may be - for stdin; a row is answered as soon as it arrives.`,
		Example: "  crossview encode model.safetensors rows.csv -o embeddings.npy",
		Args:    arguments(2, 0),
	}
	addOutputFormat(command, &format)
	s := addStreamFlags(a, command, "`FILE` for the embeddings; - is stdout")
	command.RunE = func(command *cobra.Command, args []string) error {
		model, err := s.load(args[0])
		if err != nil {
			return err
		}
		defer model.Close()
		if err := s.checkOutputs(model, args); err != nil {
			return err
		}
		writer, err := a.createRows(s.output, format)
		if err != nil {
			return err
		}
		defer writer.Discard()
		if err := s.stream(command.Context(), model, args[1:], writer.Write, writer.Commit); err != nil {
			return err
		}
		return s.printTotals(model.Width(), "Encoded")
	}
	return command
}
