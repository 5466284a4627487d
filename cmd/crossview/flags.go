package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/crossview-ml/crossview/face"
)

// textFlag is a flag whose text is checked when the command line is parsed.
type textFlag struct {
	text string
	kind string // stands for the value in the help
	set  func(text string) error
}

func (f *textFlag) String() string { return f.text }
func (f *textFlag) Type() string   { return f.kind }

func (f *textFlag) Set(text string) error {
	f.text = text
	return f.set(text)
}

// addChoice adds a flag that takes one of a few words, and completes them in a shell.
// The target's value is the default.
func addChoice[T ~string](command *cobra.Command, target *T, name, usage string, choices ...T) {
	words := texts(choices)
	command.Flags().Var(&textFlag{text: string(*target), kind: "WORD", set: func(text string) (err error) {
		*target, err = choose(text, choices)
		return err
	}}, name, usage+": "+strings.Join(words, ", "))
	_ = command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)) // the flag is new
}

func choose[T ~string](text string, choices []T) (T, error) {
	if choice := T(strings.ToLower(text)); slices.Contains(choices, choice) {
		return choice, nil
	}
	return "", fmt.Errorf("it must be one of %s", strings.Join(texts(choices), ", "))
}

func texts[T any](values []T) []string {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = fmt.Sprint(value)
	}
	return words
}

// addOutput adds the required flag -o.
func addOutput(command *cobra.Command, target *string, usage string) {
	command.Flags().VarP(&textFlag{kind: "FILE", set: func(text string) error {
		if *target = text; text == "" {
			return errors.New("it is empty")
		}
		return nil
	}}, "output", "o", usage)
	_ = command.MarkFlagRequired("output") // the flag exists
}

// addFeatureFlags adds the flags that say how an image becomes a row.
func addFeatureFlags(command *cobra.Command, settings *face.Settings) {
	flags := command.Flags()
	flags.Var(&textFlag{kind: "LIST", set: func(text string) error {
		parsed, err := face.Parse(text)
		settings.Descriptors = parsed.Descriptors
		return err
	}}, "features", "descriptors of images, joined with +: pixels, lbp, hog, patches, hlbp, onnx:FILE (default pixels)")
	addSize(command, &settings.Width, &settings.Height, "working size of an image (default that of the median image, at most 128 a side)")
	flags.StringVar(&settings.Detector.Path, "detector", "", "YuNet `FILE` that finds and aligns the face; without it images are taken as crops")
	flags.BoolVar(&settings.MirrorAverage, "mirror-average", false, "average each descriptor with that of the mirror image")
	flags.Var(&textFlag{kind: "N", set: func(text string) error {
		bins, err := parseCount(text)
		if err != nil || bins < 1 || bins > 9 {
			return errors.New("it must be from 1 to 9")
		}
		settings.YawBins = face.YawBins(bins)
		return nil
	}}, "yaw-bins", "for data without views, take this many bins of 20 degrees of yaw as the views")
}

func addSize(command *cobra.Command, width, height *int, usage string) {
	command.Flags().Var(&textFlag{kind: "WxH", set: func(text string) (err error) {
		*width, *height, err = face.ParseSize(text)
		return err
	}}, "size", usage)
}

// isStdout reports whether an output goes to standard output.
func isStdout(output string) bool { return output == "-" || output == "/dev/stdout" }

// samePath reports whether two outputs, which need not exist yet, are one.
func samePath(a, b string) bool {
	if isStdout(a) || isStdout(b) || a == os.DevNull {
		return isStdout(a) && isStdout(b)
	}
	folderA, errA := os.Stat(filepath.Dir(a))
	folderB, errB := os.Stat(filepath.Dir(b))
	return errA == nil && errB == nil && os.SameFile(folderA, folderB) && filepath.Base(a) == filepath.Base(b)
}
