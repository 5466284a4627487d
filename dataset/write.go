package dataset

import (
	"errors"
	"fmt"
	"slices"

	"github.com/crossview-ml/crossview/internal/atomicfile"
	"github.com/crossview-ml/crossview/internal/table"
)

// WriteOptions chooses the format of an output.
type WriteOptions struct {
	// Format (--output-format) is "npy", "npz", "csv", "tsv", "jsonl" or one of
	// Formats. By default it is the path's extension, or CSV if there is none.
	Format  string
	Formats []Format
}

// Writer writes batches of rows to a file that appears whole or not at all, or to
// standard output. Every format but .npy keeps names, labels and views.
type Writer struct {
	file  *atomicfile.File
	sink  table.Sink // nil for .npz
	kept  []*Set     // for .npz, which is written at the end
	shape string     // what the first batch was like
}

// Create starts an output at path, where "-" is standard output. Defer Discard,
// and call Commit on success.
func Create(o WriteOptions, path string) (*Writer, error) {
	format := o.Format
	if format == "" {
		format = extensionOf(path)
	}
	w := &Writer{}
	sinks := map[string]func() table.Sink{
		"":       func() table.Sink { return table.NewCSV(w.file, ',') },
		"tsv":    func() table.Sink { return table.NewCSV(w.file, '\t') },
		"jsonl":  func() table.Sink { return table.NewJSONLines(w.file) },
		"npy":    func() table.Sink { return &npySink{file: w.file} },
		"npz":    func() table.Sink { return nil },
		"csv":    func() table.Sink { return table.NewCSV(w.file, ',') },
		"ndjson": func() table.Sink { return table.NewJSONLines(w.file) },
	}
	known := []string{"npz", "npy", "csv", "tsv", "jsonl"}
	for _, plugged := range o.Formats {
		sinks[plugged.Name], known = func() table.Sink { return plugged.Create(w.file) }, append(known, plugged.Name)
	}
	if sinks[format] == nil {
		return nil, fmt.Errorf("cannot write %s as %q; use an extension or --output-format of %s", path, format, listed(known))
	}
	var err error
	if w.file, err = atomicfile.Create(path); err != nil {
		return nil, err
	}
	w.sink = sinks[format]()
	return w, nil
}

// Write writes a whole set. Only .npz can hold images in arrays, and views that
// differ in width.
func Write(o WriteOptions, path string, s *Set) error {
	w, err := Create(o, path)
	if err != nil {
		return err
	}
	defer w.Discard()
	if err := w.add(s); err != nil {
		return err
	}
	return w.Commit()
}

// Write adds a batch, which is like the first in width and in having labels, views
// and names. The text formats have passed it on when Write returns. Only .npz
// keeps the rows in memory until Commit.
func (w *Writer) Write(batch *Set) error {
	if w.sink == nil { // the caller may use its matrices again
		clone := *batch
		clone.X = slices.Clone(batch.X)
		for m, x := range clone.X {
			clone.X[m] = x.Clone()
		}
		batch = &clone
	}
	return w.add(batch)
}

func (w *Writer) add(s *Set) error {
	if s.Len() == 0 {
		return nil
	} else if err := s.checkShape(); err != nil {
		return err
	} else if s.Images != nil && (w.sink != nil || s.Images.Paths != nil) {
		return errors.New("images can be written only from an array to .npz; compute their features first")
	} else if w.sink == nil {
		w.kept = append(w.kept, s)
		return nil
	}
	t, start := s.tags(), 0
	for _, x := range s.X {
		rows := table.Output{X: x}
		for _, r := range []role{name, label, view} {
			if t[r] != nil {
				rows.Names, rows.Text = append(rows.Names, r.String()), append(rows.Text, t[r][start:start+x.Rows])
			}
		}
		shape := fmt.Sprintf("%d values with %v", x.Cols, rows.Names)
		if w.shape != "" && shape != w.shape {
			return fmt.Errorf("rows of %s cannot follow rows of %s; only .npz holds views of different widths", shape, w.shape)
		}
		w.shape, start = shape, start+x.Rows
		if err := w.sink.Write(rows); err != nil {
			return err
		}
	}
	return nil
}

// Commit finishes the output and puts it in place.
func (w *Writer) Commit() (err error) {
	if w.sink != nil {
		err = w.sink.Close()
	} else {
		err = writeArchive(w.file, w.kept)
	}
	if err != nil {
		return err
	}
	return w.file.Commit()
}

// Discard drops the output and leaves an earlier file as it was. After Commit it does nothing.
func (w *Writer) Discard() { w.file.Discard() }
