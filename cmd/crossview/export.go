package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/crossview-ml/crossview"
	"github.com/crossview-ml/crossview/internal/atomicfile"
)

func exportCommand(a *app) *cobra.Command {
	var output, view string
	command := &cobra.Command{
		Use:   "export MODEL -o OUT.onnx",
		Short: "Write a model as an ONNX graph, for use outside Go",
		Long: `Write a graph from the float32 rows "x" to the rows "embedding", with PCA and any
head included. The descriptors of images are not part of it.`,
		Example: "  crossview export model.safetensors -o model.onnx",
		Args:    arguments(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			model, err := crossview.Load(args[0])
			if err != nil {
				return err
			}
			features := model.Info().Features
			if err := atomicfile.Check(output, append(networkFiles(features), args[0])...); err != nil {
				return err
			}
			if err := atomicfile.Write(output, func(w io.Writer) error { return model.Export(w, view) }); err != nil {
				return err
			}
			if features != nil {
				a.warn(fmt.Sprintf("the graph takes rows of %s, not images; crossview features --model %s makes them", features, args[0]))
			}
			if isStdout(output) {
				return nil
			}
			return a.result(map[string]any{"output": output, "view": view, "width": model.Width(), "fingerprint": model.Fingerprint()}, func() {
				a.printf("Wrote %s, which turns the rows \"x\" into the rows \"embedding\", of %s.", output, count(model.Width(), "value"))
			})
		},
	}
	addOutput(command, &output, "ONNX file to write")
	command.Flags().StringVar(&view, "view", "", "`VIEW` to export, if the model encodes each in its own way")
	return command
}
