package dataset

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"

	"github.com/crossview-ml/crossview/internal/array"
	"github.com/crossview-ml/crossview/internal/atomicfile"
	"github.com/crossview-ml/crossview/internal/npy"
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

var float32Type = array.Native(array.Float, 4)

func writeArchive(w io.Writer, batches []*Set) error {
	buffered := bufio.NewWriterSize(w, 256<<10)
	archive := npy.NewArchive(buffered)
	if len(batches) == 0 {
		archive.Add("x", float32Type, []int{0, 0}, nil)
	} else if s, err := concatenate(batches); err != nil {
		return err
	} else {
		s.addTo(archive)
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return buffered.Flush()
}

func (s *Set) addTo(archive *npy.Archive) {
	if im := s.Images; im != nil {
		shape := []int{s.Len(), im.Height, im.Width, im.Channels}
		if im.Channels == 1 {
			shape = shape[:3]
		}
		archive.Add("x", array.Native(array.Uint, 1), shape, func(i int) []byte { return im.Pixels[i] })
		if len(im.Landmarks) > 0 && !slices.ContainsFunc(im.Landmarks, func(m []float32) bool { return len(m) != len(im.Landmarks[0]) }) {
			archive.Add("landmarks", float32Type, []int{s.Len(), len(im.Landmarks[0])}, func(i int) []byte { return array.Raw(im.Landmarks[i]) })
		}
	}
	for m, x := range s.X {
		arrayName := "x"
		if len(s.X) > 1 {
			arrayName += "_" + s.Views[m]
		}
		archive.Add(arrayName, float32Type, []int{x.Rows, x.Cols}, func(i int) []byte { return array.Raw(x.Row(i)) })
	}
	for r, texts := range s.tags() {
		if texts != nil && len(s.X) < 2 {
			archive.AddText(role(r).String(), texts)
		} else if texts != nil && role(r) != view {
			s.addByView(archive, role(r), texts)
		}
	}
}

// addByView writes one array if all views have the same texts, or else one for each.
func (s *Set) addByView(archive *npy.Archive, r role, texts []string) {
	views := s.ViewRows()
	first := pick(texts, views[0])
	if !slices.ContainsFunc(views, func(rows []int) bool { return !slices.Equal(pick(texts, rows), first) }) {
		archive.AddText(r.String(), first)
		return
	}
	for v, rows := range views {
		archive.AddText(r.String()+"_"+s.Views[v], pick(texts, rows))
	}
}

// npySink writes the header last, when the rows have been counted. For a pipe,
// which cannot go back, it keeps the rows in a temporary file until then.
type npySink struct {
	file       *atomicfile.File
	spool      *os.File
	out        *bufio.Writer
	rows, cols int
}

func (n *npySink) Write(rows table.Output) (err error) {
	if n.out == nil {
		n.cols, n.out = rows.X.Cols, bufio.NewWriterSize(n.file, 256<<10)
		if n.file.Rewritable() {
			_, _ = n.out.Write(n.header()) // a bufio.Writer keeps its error for Flush
		} else if n.spool, err = os.CreateTemp("", "crossview"); err != nil {
			return err
		} else {
			_ = os.Remove(n.spool.Name()) // it lasts while it is open
			n.out.Reset(n.spool)
		}
	}
	if x := rows.X; x.Stride == x.Cols {
		_, _ = n.out.Write(array.Raw(x.Data[:x.Rows*x.Cols]))
	} else {
		for i := range x.Rows {
			_, _ = n.out.Write(array.Raw(x.Row(i)))
		}
	}
	n.rows += rows.X.Rows
	return n.out.Flush()
}

func (n *npySink) header() []byte { return npy.Header(float32Type, n.rows, n.cols) }

func (n *npySink) Close() error {
	if n.out != nil && n.spool == nil {
		_, err := n.file.WriteAt(n.header(), 0)
		return err
	}
	if _, err := n.file.Write(n.header()); err != nil || n.spool == nil {
		return err
	}
	defer n.spool.Close()
	_, err := io.Copy(n.file, io.NewSectionReader(n.spool, 0, 4*int64(n.rows)*int64(n.cols)))
	return err
}

// Rejects is a CSV file of the rows that were left out, with the place, reason
// and original text of each. Its Add method fits Options.Reject.
type Rejects struct {
	file *atomicfile.File
	// Count is the number of rows so far.
	Count int
}

// CreateRejects starts a file of rejects. Defer Discard, and call Commit on success.
func CreateRejects(path string) (*Rejects, error) {
	file, err := atomicfile.Create(path)
	if err != nil {
		return nil, err
	}
	_, _ = io.WriteString(file, "file,row,line,column,reason,text\n") // the file keeps an error for Commit
	return &Rejects{file: file}, nil
}

// Add records a row.
func (r *Rejects) Add(bad *RowError) error {
	var line []byte
	for _, cell := range []string{bad.File, strconv.Itoa(bad.Row), strconv.Itoa(bad.Line), bad.Column, bad.Reason, bad.Text} {
		line = append(table.AppendCell(line, cell), ',')
	}
	line[len(line)-1] = '\n'
	r.Count++
	_, err := r.file.Write(line)
	return err
}

// Commit puts the file in place.
func (r *Rejects) Commit() error { return r.file.Commit() }

// Discard drops the file. After Commit it does nothing.
func (r *Rejects) Discard() { r.file.Discard() }
