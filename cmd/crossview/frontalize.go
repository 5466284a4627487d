package main

import (
	"context"
	"fmt"
	"image/png"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/crossview-ml/crossview"
	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/face"
	"github.com/crossview-ml/crossview/internal/atomicfile"
)

type frontalizeCall struct {
	*dataFlags
	output              string
	width, height, most int
}

func frontalizeCommand(a *app) *cobra.Command {
	c := new(frontalizeCall)
	command := &cobra.Command{
		Use:   "frontalize MODEL DATA... -o OUT.png",
		Short: "Draw the virtual frontal faces of a model trained with --method sme",
		Long: `Draw a sheet with three pictures for each image: the input, the model's virtual
frontal face, and the person's true frontal face if the data has one. With an
extension such as .npy or .csv, OUT gets every virtual face as a row instead.`,
		Example: "  crossview frontalize sme.safetensors photos -o faces.png",
		Args:    arguments(2, 0),
		RunE:    func(command *cobra.Command, args []string) error { return c.run(command.Context(), args) },
	}
	addOutput(command, &c.output, "PNG sheet, or file of rows")
	command.Flags().IntVar(&c.most, "limit", 120, "most images on the sheet, taken from the start")
	addSize(command, &c.width, &c.height, "size of the picture in a row, for a model that was trained on rows (default square)")
	c.dataFlags = addDataFlags(a, command)
	return command
}

func (c *frontalizeCall) run(ctx context.Context, args []string) error {
	if c.most < 1 {
		return usagef("--limit must be at least 1")
	}
	model, err := c.load(args[0])
	if err != nil {
		return err
	}
	defer model.Close()
	if err := c.checkOutput(c.output, slices.Concat(args, networkFiles(model.Info().Features))...); err != nil {
		return err
	}
	write := c.writeSheet
	if extension := strings.ToLower(filepath.Ext(c.output)); extension != ".png" && extension != "" {
		writer, err := c.createRows(c.output, "")
		if err != nil {
			return fmt.Errorf("a sheet's name must end in .png, and %w", err)
		}
		defer writer.Discard()
		write = func(faces *crossview.Faces) (int, error) {
			if err := writer.Write(faces.Set); err != nil {
				return 0, err
			}
			return faces.Len(), writer.Commit()
		}
	}
	set, err := c.read(ctx, args[1:]...)
	if err != nil {
		return err
	}
	faces, err := model.Frontalize(ctx, set)
	if err != nil {
		return err
	}
	written, err := write(faces)
	if err != nil || isStdout(c.output) {
		return err
	}
	return c.result(map[string]any{"output": c.output, "faces": written, "rows": faces.Len()}, func() {
		c.printf("Wrote %d of %s to %s.", written, count(faces.Len(), "virtual frontal face"), c.output)
	})
}

func (c *frontalizeCall) writeSheet(faces *crossview.Faces) (drawn int, err error) {
	width, height, values := faces.Width, faces.Height, faces.X[0].Cols
	if c.width > 0 {
		width, height = c.width, c.height
	} else if width == 0 {
		width = int(math.Sqrt(float64(values)))
		height = width
	}
	if width*height != values {
		return 0, fmt.Errorf("a face has %d values, which is not %dx%d; give its --size", values, width, height)
	}
	drawn = min(c.most, faces.Len())
	var pictures []blas.Matrix
	for _, m := range []blas.Matrix{faces.Input, faces.X[0], faces.Frontal} {
		if m.Rows > 0 {
			pictures = append(pictures, m.RowRange(0, drawn))
		}
	}
	sheet := face.Sheet(width, height, pictures...)
	return drawn, atomicfile.Write(c.output, func(w io.Writer) error { return png.Encode(w, sheet) })
}
