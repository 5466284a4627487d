package match

import (
	"context"
	"errors"
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/ints"
	"github.com/crossview-ml/crossview/internal/pool"
	"github.com/crossview-ml/crossview/kernels"
)

// Hit is a row that a search found.
type Hit struct {
	Row   int     `json:"row"`
	Score float32 `json:"score"`
}

// Index finds the rows that score highest against a probe. Its results are
// exactly those of a float32 scan with [kernels.DotRows]. It is safe for
// concurrent use.
//
// It starts by scanning. Once it has been asked about enough probes to repay the
// effort, it adds 8-bit codes, a quarter of the rows' size, which rule out nearly
// every row; the rest are scored in float32.
type Index struct {
	x     blas.Matrix
	group []int32

	scanned atomic.Int64 // the cost of the scans so far
	once    sync.Once
	codes   atomic.Pointer[codes]
}

// Rough costs, in units of scoring one probe against rows that are in cache.
const (
	readCost   = 3
	codingCost = 36
)

// NewIndex returns an index of the rows of x, which it does not copy and which
// must not change. A row that holds NaN is never found.
func NewIndex(x blas.Matrix) *Index { return &Index{x: x} }

// NewGroupedIndex is [NewIndex] for rows in groups, such as the images of a
// person. A search then finds the best groups, each by its best row.
func NewGroupedIndex(x blas.Matrix, group []int32) *Index {
	if len(group) != x.Rows {
		panic("match: one group is needed for each row")
	}
	return &Index{x: x, group: group}
}

// Prepare builds the codes now, so that no later search has to.
func (ix *Index) Prepare() {
	ix.once.Do(func() {
		if ix.x.Rows > kernels.StripeRows && ix.x.Cols > 0 && ix.x.Cols <= widestCoded {
			ix.codes.Store(encode(ix.x))
		}
	})
}

// Search returns the k best rows for each probe, or all rows if there are
// fewer. The best comes first, and of equal scores the earlier row.
func (ix *Index) Search(ctx context.Context, probes blas.Matrix, k int) ([][]Hit, error) {
	switch {
	case ix.x.Rows == 0 || ix.x.Cols == 0:
		return nil, errors.New("the gallery is empty")
	case k < 1:
		return nil, errors.New("the number of results must be at least 1")
	case probes.Rows == 0:
		return nil, nil
	}
	if err := checkWidths(probes.Cols, ix.x.Cols); err != nil {
		return nil, err
	}
	if err := checkFinite(probes, "probes"); err != nil {
		return nil, err
	}
	if ix.codes.Load() == nil && ix.scanned.Add(int64(readCost+probes.Rows)) > codingCost {
		ix.Prepare()
	}
	const slab = 32 * batchProbes // keeps the coded probes in cache
	hits := make([][]Hit, 0, probes.Rows)
	for start := 0; start < probes.Rows; start += slab {
		s := ix.newSearch(probes.RowRange(start, min(start+slab, probes.Rows)), min(k, ix.x.Rows))
		if err := s.run(ctx); err != nil {
			return nil, err
		}
		for i := range s.best {
			hits = append(hits, s.best[i].finish())
		}
	}
	return hits, nil
}

const (
	// A task is a batch of probes against a span of chunks.
	batchProbes = 16 * kernels.ScreenProbes
	spanChunks  = 8
	// chunkRows is the most rows in a chunk, which all of a batch meets while
	// it is in cache.
	chunkRows = 512
)

// rowsInChunk returns a whole number of stripes, of about 64 KiB of codes.
func rowsInChunk(cols int) int {
	return min(chunkRows, kernels.StripeRows*max(1, 1024/cols))
}

// search is one pass over the rows.
type search struct {
	x      blas.Matrix
	codes  *codes // nil for a plain scan
	probes blas.Matrix
	coded  codedProbes
	best   []shortlist
}

func (ix *Index) newSearch(probes blas.Matrix, k int) *search {
	s := &search{x: ix.x, codes: ix.codes.Load(), probes: probes, best: make([]shortlist, probes.Rows)}
	for i := range s.best {
		s.best[i].start(k, ix.group)
	}
	if s.codes != nil {
		s.coded = s.codes.encodeProbes(probes)
	}
	return s
}

func (s *search) run(ctx context.Context) error {
	chunk := rowsInChunk(s.x.Cols)
	span := spanChunks * chunk
	batches := ints.CeilDiv(s.probes.Rows, batchProbes)
	pool.Run(ints.CeilDiv(s.x.Rows, span)*batches, func(task int) {
		if ctx.Err() != nil {
			return
		}
		firstProbe, firstRow := task%batches*batchProbes, task/batches*span
		endProbe, endRow := min(firstProbe+batchProbes, s.probes.Rows), min(firstRow+span, s.x.Rows)
		var w scratch
		for start := firstRow; start < endRow; {
			// Nothing can be ruled out at first, so the first chunk comes in growing pieces.
			end := min(start+max(start, kernels.StripeRows), (start/chunk+1)*chunk, endRow)
			if s.codes != nil {
				s.screen(&w, firstProbe, endProbe, start, end)
			} else {
				for p := firstProbe; p < endProbe; p++ {
					s.score(&w, p, start, end)
				}
			}
			start = end
		}
	})
	return ctx.Err()
}

type scratch struct {
	scores [chunkRows]float32
	marks  [chunkRows / kernels.StripeRows * kernels.ScreenProbes]uint64
}

// score offers rows start to end-1, which lie in one chunk, to probe p's shortlist.
func (s *search) score(w *scratch, p, start, end int) {
	scores := w.scores[:end-start]
	kernels.DotRows(scores, s.x.RowRange(start, start+len(scores)).Block(), kernels.Repeat(s.probes.Row(p), len(scores)))
	s.best[p].offer(start, scores)
}

// screen scores those rows of a chunk that their codes cannot rule out.
func (s *search) screen(w *scratch, firstProbe, endProbe, start, end int) {
	c, stripes := s.codes, ints.CeilDiv(end-start, kernels.StripeRows)
	padded, size := start+stripes*kernels.StripeRows, kernels.ProbeBytes(c.width)
	bounds := &c.chunks[start/rowsInChunk(s.x.Cols)]
	screen := kernels.Screen{Width: c.width, Codes: c.bytes[start*c.width : padded*c.width], Bias: c.bias[start:padded]}
	for p := firstProbe; p < endProbe; p += screen.Count {
		if screen.Count = kernels.ScreenProbes; p+screen.Count > endProbe {
			screen.Count = 1
		}
		screen.Probes = s.coded.bytes[p*size : (p+screen.Count)*size]
		for i := range screen.Count {
			screen.Scale[i], screen.Limit[i] = bounds.test(&s.coded.bounds[p+i], s.best[p+i].floor())
		}
		marks := w.marks[:stripes*screen.Count]
		screen.Mark(marks)
		for at, mark := range marks {
			if mark != 0 {
				s.scoreMarked(w, p+at%screen.Count, start+at/screen.Count*kernels.StripeRows, mark)
			}
		}
	}
}

// scoreMarked scores each run of marked rows in the stripe that begins at first.
func (s *search) scoreMarked(w *scratch, p, first int, mark uint64) {
	for mark != 0 {
		skip := bits.TrailingZeros64(mark)
		run := bits.TrailingZeros64(^(mark >> skip))
		if start := first + skip; start < s.x.Rows {
			s.score(w, p, start, min(start+run, s.x.Rows))
		}
		first, mark = first+skip+run, mark>>(skip+run)
	}
}
