package linear

import (
	"context"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/kernels"
)

// principalAxes returns up to k unit axes of c, as rows, and the variance along
// each. It stops at the numerical rank.
func (c *centred) principalAxes(ctx context.Context, k int) ([]float64, blas.Matrix, error) {
	k = min(k, c.mostAxes())
	solve := c.byScatter
	switch side := min(c.rows, c.width); {
	case side > max(2048, 16*k):
		// Forming either square matrix would cost more than iterating on the rows.
		solve = c.byIteration
	case c.rows < c.width:
		solve = c.byGram
	}
	values, axes, err := solve(ctx, k)
	if err != nil {
		return nil, blas.Matrix{}, err
	}
	var variances []float64
	for i, value := range values {
		if variance := value / float64(c.rows); variance > c.roundingAlong(axes.Row(i)) {
			copy(axes.Row(len(variances)), axes.Row(i))
			variances = append(variances, variance)
		}
	}
	return variances, axes.RowRange(0, len(variances)), nil
}

func (c *centred) mostAxes() int { return min(c.width, c.rows-len(c.means)) }

// losesColumns reports whether axes that stop at the numerical rank leave most
// columns unexplained. At the true rank they would explain all, so these have
// drowned in the rounding of far larger ones.
func (c *centred) losesColumns(variances []float64, axes blas.Matrix) bool {
	explained := make([]float64, c.width)
	for i, variance := range variances {
		for j, v := range axes.Row(i) {
			explained[j] += variance * float64(v) * float64(v)
		}
	}
	var varying, lost int
	for j, variance := range c.variances {
		if variance > 100*c.rounding[j] {
			varying++
			if explained[j] < 0.9*variance {
				lost++
			}
		}
	}
	return 2*lost > varying
}

// byScatter decomposes x' x, for more rows than columns.
func (c *centred) byScatter(ctx context.Context, k int) ([]float64, blas.Matrix, error) {
	scatter, err := blockGram(ctx, c.rows, c.width, c.fillRows)
	if err != nil {
		return nil, blas.Matrix{}, err
	}
	return leadingAxes(ctx, scatter, k)
}

// byGram decomposes x x', for more columns than rows. Its eigenvectors say which
// mixture of the rows each axis is.
func (c *centred) byGram(ctx context.Context, k int) ([]float64, blas.Matrix, error) {
	buffer := blas.New(c.rows, blockLength(c.width, c.rows))
	eachColumnBlock := func(use func(block blas.Matrix, left int)) error {
		for left := 0; left < c.width && ctx.Err() == nil; left += buffer.Cols {
			block := buffer.ColRange(0, min(buffer.Cols, c.width-left))
			c.fill(block, 0, left)
			use(block, left)
		}
		return ctx.Err()
	}
	products, part := blas.New(c.rows, c.rows), blas.New(c.rows, c.rows)
	if err := eachColumnBlock(func(block blas.Matrix, _ int) {
		blas.GramT(part, block)
		addScaled(products, 1, part)
	}); err != nil {
		return nil, blas.Matrix{}, err
	}
	values, mixtures, err := leadingAxes(ctx, products, k)
	if err != nil {
		return nil, blas.Matrix{}, err
	}
	axes := blas.New(len(values), c.width)
	err = eachColumnBlock(func(block blas.Matrix, left int) {
		blas.Mul(axes.ColRange(left, left+block.Cols), mixtures, block)
	})
	normalizeRows(axes)
	return values, axes, err
}

// byIteration multiplies by x' x without forming it.
func (c *centred) byIteration(ctx context.Context, k int) ([]float64, blas.Matrix, error) {
	return lanczos(c.width, k, func(dst, vectors blas.Matrix) error {
		part := blas.New(dst.Rows, dst.Cols)
		return eachBlock(ctx, c.rows, c.width, c.fillRows, func(block blas.Matrix, _ int) {
			blas.Mul(part, mulT(vectors, block), block)
			addScaled(dst, 1, part)
		})
	})
}

// leadingAxes is blas.PrincipalAxes, by iteration where that is cheaper.
func leadingAxes(ctx context.Context, scatter blas.Matrix, k int) ([]float64, blas.Matrix, error) {
	if scatter.Rows <= max(1024, 6*k) {
		return blas.PrincipalAxes(scatter, k)
	}
	return lanczos(scatter.Rows, k, func(dst, vectors blas.Matrix) error {
		blas.Mul(dst, vectors, scatter)
		return ctx.Err()
	})
}

func normalizeRows(m blas.Matrix) {
	for i := range m.Rows {
		kernels.Normalize(m.Row(i), 1)
	}
}
