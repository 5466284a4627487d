package crossview

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/face"
	"github.com/crossview-ml/crossview/internal/lists"
	"github.com/crossview-ml/crossview/model"
)

// Stream says where [Model.EncodeStream] gets rows and puts their embeddings.
type Stream struct {
	// Next returns the next rows or images, or io.EOF, as [dataset.Reader.Next] does.
	Next func() (*dataset.Set, error)
	// Recycle, unless nil, receives each batch from Next once its features are no
	// longer needed, as [dataset.Reader.Recycle] does.
	Recycle func(*dataset.Set)
	// Emit receives the embeddings in order, with their rows' labels, views and names.
	// Their memory is used again once it returns.
	Emit func(embeddings *dataset.Set) error
	// Reject, unless nil, receives each row that cannot be encoded, such as an image
	// without a face, which is then left out. Otherwise that row is the error. Its
	// place is the one that [dataset.Set.Blame] gives, or else its number in the
	// stream, and its Text is its name.
	Reject func(*dataset.RowError) error
	// Note, unless nil, is told of each image that has several faces.
	Note func(message string)
}

// EncodeStream encodes any number of rows in constant memory. Reading, encoding
// and emitting overlap, each on its own goroutine, and no row waits for a later
// one. The rows before a failure are emitted. After a failure a call to Next may
// still be in progress; no other is.
func (m *Model) EncodeStream(ctx context.Context, s Stream) error {
	const buffers = 3
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	e := &streamEncoder{Model: m, Stream: s, free: make(chan []float32, buffers), encoded: make(chan *dataset.Set, buffers)}
	for range buffers {
		e.free <- nil
	}
	var encodingErr, emitErr error
	go func() {
		defer close(e.encoded)
		encodingErr = e.run(ctx)
	}()
	for embeddings := range e.encoded {
		if emitErr == nil {
			if emitErr = s.Emit(embeddings); emitErr != nil {
				stop()
			}
		}
		e.free <- embeddings.X[0].Data
	}
	return cmp.Or(emitErr, encodingErr)
}

type streamEncoder struct {
	*Model
	Stream
	free    chan []float32
	encoded chan *dataset.Set
	rows    int // that have been encoded or rejected
}

func (e *streamEncoder) run(ctx context.Context) error {
	const readAhead = 4
	batches := make(chan *dataset.Set, readAhead)
	var readErr error
	go func() {
		defer close(batches)
		for {
			var batch *dataset.Set
			if batch, readErr = e.Next(); readErr != nil {
				return
			}
			select {
			case batches <- batch:
			case <-ctx.Done():
				readErr = ctx.Err()
				return
			}
		}
	}()
	for {
		select {
		case batch, more := <-batches:
			if !more && errors.Is(readErr, io.EOF) {
				return nil
			} else if !more {
				return readErr
			}
			if err := e.encodeBatch(ctx, batch); err != nil {
				return err
			}
			if e.Recycle != nil {
				e.Recycle(batch)
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// encodeBatch first rules out the faults that no one row is to blame for. It then
// takes the batch in parts whose descriptors and embeddings are a few megabytes.
func (e *streamEncoder) encodeBatch(ctx context.Context, batch *dataset.Set) (err error) {
	const partValues = 2 << 20
	width := e.width
	if batch.Images != nil {
		width = max(width, e.network.Paths[0].Width)
		_, err = e.openExtractor()
	} else if batch, err = alignColumns(batch, e.info.Columns); err == nil && (batch.View == nil || len(e.network.Paths) == 1) {
		_, err = e.path("", batch.X[0].Cols)
	}
	for start, size := 0, max(1, partValues/width); err == nil && start < batch.Len(); start += size {
		err = e.encodeOrReject(ctx, batch.Subset(lists.Span(start, min(start+size, batch.Len()))))
	}
	return err
}

// encodeOrReject halves a part that fails, until it has found the rows at fault.
func (e *streamEncoder) encodeOrReject(ctx context.Context, part *dataset.Set) error {
	err := e.encodePart(ctx, part)
	switch rows := part.Len(); {
	case err == nil:
		e.rows += rows
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case rows > 1:
		if err := e.encodeOrReject(ctx, part.Subset(lists.Span(0, rows/2))); err != nil {
			return err
		}
		return e.encodeOrReject(ctx, part.Subset(lists.Span(rows/2, rows)))
	}
	if _, overflow := errors.AsType[*model.RowError](err); overflow {
		err = errors.New("the values are not finite, or too large to encode")
	}
	e.rows++
	bad := cmp.Or(part.Blame(0, err.Error()), &dataset.RowError{Row: e.rows, Reason: err.Error()})
	place := fmt.Sprintf("row %d", bad.Row)
	if part.Name != nil {
		bad.Text, place = part.Name[0], fmt.Sprintf("row %q", part.Name[0])
	}
	if e.Reject != nil {
		return e.Reject(bad)
	}
	if part.Images != nil && part.Images.Paths != nil {
		return err // it names the file
	}
	return fmt.Errorf("%s: %w", place, err)
}

func (e *streamEncoder) encodePart(ctx context.Context, part *dataset.Set) error {
	described, err := e.describe(ctx, part, face.Options{})
	if err != nil {
		return err
	}
	buffer := <-e.free
	if values := part.Len() * e.width; cap(buffer) < values {
		buffer = make([]float32, values)
	}
	dst := blas.Wrap(part.Len(), e.width, buffer)
	if err := e.encodeRows(ctx, dst, described.Set); err != nil {
		e.free <- buffer
		return err
	}
	if e.Note != nil {
		NoteFaces(described, e.Note)
	}
	e.encoded <- described.Set.WithFeatures(dst)
	return nil
}
