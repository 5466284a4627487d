package kernels

// Links ties each row of one block to some rows of another. The links are
// numbered in the order of their rows.
type Links struct {
	// Row i has the links from starts[i] to starts[i+1]-1, which lead to those others.
	starts []int
	others []int32
	// reach is above all the others, so that no call has to check each.
	reach int
}

// linkPadding lets the assembly read ahead without a test.
const linkPadding = 16

// NewLinks returns the links that fill adds, and the value that came with each.
// It calls fill twice. A row's links stay in the order in which they were added.
func NewLinks[T any](rows int, fill func(add func(row, other int32, value T))) (Links, []T) {
	next := make([]int, rows+2)
	fill(func(row, _ int32, _ T) { next[row+2]++ })
	for row := range rows {
		next[row+2] += next[row+1]
	}
	l := Links{starts: next[:rows+1], others: make([]int32, next[rows+1]+linkPadding)}
	values := make([]T, next[rows+1])
	fill(func(row, other int32, value T) {
		link := next[row+1]
		values[link], l.others[link], l.reach = value, other, max(l.reach, int(uint32(other))+1)
		next[row+1]++
	})
	return l, values
}

// Rows returns the number of rows that links start from.
func (l Links) Rows() int { return max(0, len(l.starts)-1) }

// Range returns the links of rows start to end-1. They keep their numbers.
func (l Links) Range(start, end int) Links {
	l.starts = l.starts[start : end+1 : len(l.starts)]
	return l
}

// Span returns the number of the first link, and that after the last.
func (l Links) Span() (first, end int) { return l.starts[0], l.starts[len(l.starts)-1] }

// Len returns the number of links.
func (l Links) Len() int {
	first, end := l.Span()
	return end - first
}

// check takes a slice with a value for each link.
func (l Links) check(x, y Block, perLink []float32) (anyLinks bool) {
	sameLength(x.Rows, l.Rows())
	sameLength(x.Cols, y.Cols)
	sameLength(len(perLink), l.Len())
	if l.reach > y.Rows {
		panic("kernels: link out of range")
	}
	return sameShape(x) && sameShape(y) && len(perLink) > 0
}

// each calls visit with each link's place among them, and the rows that it ties.
func (l Links) each(visit func(k, row, other int)) {
	for row := range l.Rows() {
		for link := l.starts[row]; link < l.starts[row+1]; link++ {
			visit(link-l.starts[0], row, int(l.others[link]))
		}
	}
}

// PairDistances sets dst[k] to the squared distance between the row of x and the
// row of y that the k-th link ties.
func PairDistances(dst []float32, x, y Block, links Links) {
	if links.check(x, y, dst) {
		pairDistances(dst, x, y, links)
	}
}

func pairDistancesGo(dst []float32, x, y Block, links Links) {
	links.each(func(k, row, other int) { dst[k] = squaredDistanceGo(x.row(row), y.row(other)) })
}

// AddPairGradients adds weight[k] * (x[i] - y[j]) to row i of dst, for each k-th
// link from row i to row j: the gradient in x of half the weighted sum of squared
// distances. A row's terms are summed before they are added.
func AddPairGradients(dst, x, y Block, links Links, weight []float32) {
	if sameShape(dst, x); links.check(x, y, weight) {
		addPairGradients(dst, x, y, links, weight)
	}
}

func addPairGradientsGo(dst, x, y Block, links Links, weight []float32) {
	var buffer [64]float32
	for left := 0; left < x.Cols; left += len(buffer) {
		sum := buffer[:min(len(buffer), x.Cols-left)]
		links.each(func(k, row, other int) {
			own, theirs := x.row(row)[left:], y.row(other)[left:]
			for i := range sum {
				sum[i] += weight[k] * (own[i] - theirs[i])
			}
			if links.starts[0]+k+1 == links.starts[row+1] {
				out := dst.row(row)[left:][:len(sum)]
				addGo(out, out, sum)
				clear(sum)
			}
		})
	}
}

// PairGradients sets dst to what AddPairGradients would add. It takes x[i] out of
// each row's sum, which halves the work; but its rounding error is in proportion
// to the rows' lengths, and not to their distances.
func PairGradients(dst, x, y Block, links Links, weight []float32) {
	if links.check(x, y, weight); sameShape(dst, x) {
		pairGradients(dst, x, y, links, weight)
	}
}

func pairGradientsGo(dst, x, y Block, links Links, weight []float32) {
	for row := range dst.Rows {
		clear(dst.row(row))
	}
	addPairGradientsGo(dst, x, y, links, weight)
}
