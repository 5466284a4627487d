package sme

import (
	"math"
	"math/rand/v2"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/kernels"
	"github.com/crossview-ml/crossview/model"
)

// layout places the parameters in one flat vector.
//
// Encoders lie side by side in groups, and the work is done a group at a time:
// a group is wide enough to fill the tiles, and narrow enough to stay in cache.
type layout struct {
	Config
	// widths has the input width of each path.
	widths []int
	groups []group
	size   int
}

type group struct {
	// from and to are the group's encoders.
	from, to int
	// first has a layer for each path, inputs x (encoders x hidden). In the
	// residual form those are the residuals, and the shared layer follows them.
	first []layer
	// second has the encoders' decoders, each hidden x outputs, one below the other.
	second layer
}

// layer is a weight matrix, followed by its biases.
type layer struct {
	start, rows, cols, biases int
	l1, decay                 float64
}

func (l layer) size() int { return l.rows*l.cols + l.biases }

func (l layer) of(x []float32) []float32 { return x[l.start:][:l.size()] }

// split takes a layer's values apart.
func (l layer) split(values []float32) (weights blas.Matrix, bias []float32) {
	return blas.Wrap(l.rows, l.cols, values), values[l.rows*l.cols : l.size()]
}

func (l layer) in(x []float32) (weights blas.Matrix, bias []float32) { return l.split(l.of(x)) }

func newLayout(config Config, widths []int, groupSize int) *layout {
	l := &layout{Config: config, widths: widths}
	place := func(rows, cols, biases int, l1, decay float64) layer {
		placed := layer{start: l.size, rows: rows, cols: cols, biases: biases, l1: l1, decay: decay}
		l.size += placed.size()
		return placed
	}
	for from := 0; from < l.Encoders; from += groupSize {
		g := group{from: from, to: min(l.Encoders, from+groupSize)}
		hidden := (g.to - g.from) * l.Hidden
		if l.FirstLayer == Residual {
			for _, width := range widths {
				g.first = append(g.first, place(width, hidden, hidden, 0, l.Tie))
			}
			g.first = append(g.first, place(widths[0], hidden, hidden, l.Lambda1, l.Decay))
		} else {
			for _, width := range widths {
				g.first = append(g.first, place(width, hidden, hidden, l.Lambda1, l.Decay))
			}
		}
		g.second = place(hidden, l.Outputs, (g.to-g.from)*l.Outputs, l.Lambda2, l.Decay)
		l.groups = append(l.groups, g)
	}
	return l
}

// firstLayer returns a path's first layer. It adds up the residual form in sum.
func (l *layout) firstLayer(g *group, path int, x, sum []float32) (weights blas.Matrix, bias []float32) {
	own := g.first[path]
	if l.FirstLayer != Residual {
		return own.in(x)
	}
	kernels.Add(sum[:own.size()], own.of(x), g.first[len(l.widths)].of(x))
	return own.split(sum)
}

// start returns Glorot's uniform start, with residuals and biases at zero.
// An encoder's draw is the same for every view and in every grouping.
func (l *layout) start() []float32 {
	x := make([]float32, l.size)
	fill := func(weights blas.Matrix, stream int) {
		rng := rand.New(rand.NewPCG(l.Seed, uint64(stream)))
		limit := float32(math.Sqrt(6 / float64(weights.Rows+weights.Cols)))
		for i := range weights.Rows {
			row := weights.Row(i)
			for j := range row {
				row[j] = limit * (2*rng.Float32() - 1)
			}
		}
	}
	for _, g := range l.groups {
		drawn := g.first
		if l.FirstLayer == Residual {
			drawn = drawn[len(l.widths):]
		}
		for e := range g.to - g.from {
			for _, first := range drawn {
				weights, _ := first.in(x)
				fill(weights.ColRange(e*l.Hidden, (e+1)*l.Hidden), weightStreams+2*(g.from+e))
			}
			weights, _ := g.second.in(x)
			fill(weights.RowRange(e*l.Hidden, (e+1)*l.Hidden), weightStreams+2*(g.from+e)+1)
		}
	}
	return x
}

// The random streams of one seed.
const (
	faceStream = iota
	pairStream
	noiseStream
	weightStreams
	epochStreams = weightStreams + 2*maxWidth
)

// l1Weights returns each parameter's weight in the L1 term (Eq. 4).
func (l *layout) l1Weights() []float32 {
	l1 := make([]float32, l.size)
	for _, g := range l.groups {
		for _, each := range append([]layer{g.second}, g.first...) {
			weights, _ := each.in(l1)
			for i := range weights.Data {
				weights.Data[i] = float32(each.l1)
			}
		}
	}
	return l1
}

// network returns the encoders side by side, as one dense step for each path.
func (l *layout) network(x []float32) *model.Network {
	network := &model.Network{Parts: l.Encoders}
	for path, width := range l.widths {
		step := model.Step{Weights: blas.New(l.Encoders*l.Hidden, width), Activation: model.Sigmoid}
		if l.LinearEmbedding {
			step.Activation = model.Linear
		}
		for _, g := range l.groups {
			weights, bias := l.firstLayer(&g, path, x, make([]float32, g.first[path].size()))
			step.Weights.RowRange(g.from*l.Hidden, g.to*l.Hidden).CopyTransposed(weights)
			step.Bias = append(step.Bias, bias...)
		}
		network.Paths = append(network.Paths, model.Path{Width: width, Trunk: model.Stack{step}})
	}
	return network
}

// decoder returns the map from a single encoder's embedding to its output.
func (l *layout) decoder(x []float32) model.Stack {
	var stack model.Stack
	if l.LinearEmbedding {
		stack = append(stack, model.Step{Weights: blas.Identity(l.Hidden), Activation: model.Sigmoid})
	}
	weights, bias := l.groups[0].second.in(x)
	return append(stack, model.Step{Weights: weights.Transpose(), Bias: bias, Activation: model.Sigmoid})
}
