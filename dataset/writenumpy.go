package dataset

import (
	"bufio"
	"io"
	"os"
	"slices"

	"github.com/crossview-ml/crossview/internal/array"
	"github.com/crossview-ml/crossview/internal/atomicfile"
	"github.com/crossview-ml/crossview/internal/lists"
	"github.com/crossview-ml/crossview/internal/npy"
	"github.com/crossview-ml/crossview/internal/table"
)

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
	first := lists.Pick(texts, views[0])
	if !slices.ContainsFunc(views, func(rows []int) bool { return !slices.Equal(lists.Pick(texts, rows), first) }) {
		archive.AddText(r.String(), first)
		return
	}
	for v, rows := range views {
		archive.AddText(r.String()+"_"+s.Views[v], lists.Pick(texts, rows))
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
