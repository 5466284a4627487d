package dataset

import (
	"context"
	"errors"
	"io"

	"github.com/crossview-ml/crossview/internal/lists"
)

// Reader hands over a data set in batches, in the order of its rows.
type Reader struct {
	ctx   context.Context
	file  *file
	view  string // given with the path, or empty
	next  func() (*Set, error)
	spare chan []float32 // nil unless the source uses memory again
}

// Open starts to read one of the paths that Read takes. Tables, and a matrix in a
// .npy file, are read in constant memory; anything else is read whole first.
// A pipe that ends without a row is no error. Reading stops when ctx ends.
func Open(ctx context.Context, o Options, path string) (*Reader, error) {
	labels, err := o.prepare()
	if err != nil {
		return nil, err
	}
	r := &Reader{ctx: ctx, next: func() (*Set, error) { return nil, io.EOF }}
	r.view, path = splitViewName(path)
	if r.file, err = openFile(ctx, o, path, labels); errors.Is(err, errNoRows) && path == "-" {
		return r, nil
	} else if err != nil {
		return nil, err
	}
	if err := r.start(); err != nil {
		r.Close()
		return nil, r.file.blame(err)
	}
	return r, nil
}

func (r *Reader) start() error {
	f := r.file
	if m := f.matrix; m != nil && len(m.Shape) == 2 && m.Len() > 0 && !m.IsText() && m.Unusable == nil &&
		f.Samples != "columns" && (f.labels == nil || f.labels.rows() == m.Shape[0]) {
		const spares = 8
		r.spare = make(chan []float32, spares)
		f.table = &matrixSource{file: m, spare: r.spare}
	}
	if f.table != nil {
		rows, err := f.newRowReader()
		r.next = func() (*Set, error) {
			batch, t, err := rows.next()
			if err == nil {
				batch.setTags(t)
			}
			return batch, err
		}
		return err
	}
	whole, err := f.readAll()
	if err != nil {
		return err
	}
	start := 0
	r.next = func() (*Set, error) {
		const batchRows = 1024
		rows := lists.Span(start, min(start+batchRows, whole.Len()))
		if start += len(rows); len(rows) == 0 {
			return nil, io.EOF
		}
		if len(whole.X) < 2 {
			return whole.Subset(rows), nil
		}
		// A batch has one matrix, so it ends with its view.
		own := whole.View[rows[0]]
		rows = filter(rows, func(i int) bool { return whole.View[i] == own })
		batch := whole.Subset(rows)
		batch.X, start = batch.X[own:own+1], rows[0]+len(rows)
		return batch, nil
	}
	return nil
}

// Next returns the next rows, or io.EOF. From a pipe it returns as soon as one row
// has arrived, along with any others that are waiting. The rows before a bad one
// are returned before its error.
//
// A batch is the caller's to keep. It has images or one matrix, and numbers its
// classes and views in lists of its own.
func (r *Reader) Next() (*Set, error) {
	if err := r.ctx.Err(); err != nil {
		return nil, err
	}
	batch, err := r.next()
	if err == io.EOF { //nolint:errorlint // next returns EOF itself
		return nil, err
	} else if err != nil {
		return nil, r.file.blame(err)
	}
	if r.view != "" {
		return joinFiles([]*Set{batch}, []string{r.file.path}, []string{r.view})
	}
	return batch, nil
}

// Recycle gives up the features of a batch from Next, so that a later batch can use
// their memory. It is optional, and may be called while Next runs.
func (r *Reader) Recycle(batch *Set) {
	for _, x := range batch.X {
		select {
		case r.spare <- x.Data:
		default:
		}
	}
}

// Close releases the file.
func (r *Reader) Close() {
	if r.file != nil {
		r.file.close()
	}
}
