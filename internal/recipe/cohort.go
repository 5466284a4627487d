package recipe

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/ints"
	"github.com/crossview-ml/crossview/kernels"
	"github.com/crossview-ml/crossview/match"
	"github.com/crossview-ml/crossview/model"
)

// Some rows lie in a crowd, and score well with many strangers; others score badly
// even with their mates. A row's scores with a fixed cohort show which it is. A lift
// that falls as crowding rises moves a crowded row away from all others, and a score
// stays a plain dot product.

const (
	// cohortSize bounds what the cohort adds to the cost of encoding.
	cohortSize = 256
	// cohortPool is the most training rows that it is made from.
	cohortPool = 4 * cohortSize
	// A member blends rows of this many classes, so a model holds nobody's own embedding.
	blendedClasses = 4
	// Crowding is the share of the cohort that is near a row: softly, the members
	// whose score is this many deviations above a stranger's mean.
	nearDeviations = 4
	// cohortGain makes 1 the strength that did best on development splits.
	cohortGain = 80
)

// suitsCohort reports whether a model is for new classes, and has enough old ones
// to blend, also in a fold.
func (p profile) suitsCohort(split Split) bool {
	return split != SplitRows && p.classes >= 2*blendedClasses
}

// startingCohort is 0 wherever validation can show whether a cohort earns its cost.
func (p profile) startingCohort(split Split) float64 {
	if p.suitsCohort(split) && !p.judgesFinish(split) {
		return 1
	}
	return 0
}

func cohort(s *Settings) *float64 { return &s.Cohort }

func (s *search) cohortAxis(from Settings) axis {
	// DCAN's widest layer leaves no room for another output.
	if !s.suitsCohort(s.Split) || !s.judgesFinish(s.Split) || slices.Contains(from.DCAN.Layers, maxWidth) {
		return nil
	}
	return along(cohort, 0.5, 1)
}

// cohortRows returns up to cohortPool training rows, of as many classes as it can.
func (d Data) cohortRows() []model.Samples {
	classes := model.Classes(d.Views)
	taken, quota, chosen := make([]int, classes), ints.CeilDiv(cohortPool, classes), map[[2]int]bool{}
	for _, row := range rand.New(rand.NewPCG(0, 6)).Perm(model.Rows(d.Views)) {
		v := 0
		for ; row >= d.Views[v].X.Rows; v++ {
			row -= d.Views[v].X.Rows
		}
		if class := d.Views[v].Label[row]; taken[class] < quota && len(chosen) < cohortPool {
			taken[class]++
			chosen[[2]int{v, row}] = true
		}
	}
	return pick(d.Views, func(v, row int) bool { return chosen[[2]int{v, row}] })
}

// liftByCohort gives the network a lift of 2 sigmoid(gain (usual crowding - crowding)),
// which is 1 for a usual row. The rows are like the network's input.
func liftByCohort(ctx context.Context, network *model.Network, rows []model.Samples, strength float64) error {
	pool, err := embed(network, rows)
	if err != nil {
		return err
	}
	members, classes, err := blend(ctx, pool)
	if err != nil {
		return err
	}
	scores := blas.New(members.Rows, pool.X.Rows)
	blas.MulT(scores, members, pool.X)
	var strangers []float64
	for i := range scores.Rows {
		for row, score := range scores.Row(i) {
			if !slices.Contains(classes[i], pool.Label[row]) {
				strangers = append(strangers, float64(score))
			}
		}
	}
	if strangers == nil {
		return fmt.Errorf("a cohort needs more than %d classes", blendedClasses)
	}
	centre, deviation := stat.PopMeanStdDev(strangers, nil)
	const leastDeviation = 1e-4 // below it, rounding would decide who is near
	deviation = max(deviation, leastDeviation)
	var usual float64
	for _, score := range strangers {
		usual += 1 / (1 + math.Exp(nearDeviations-(score-centre)/deviation)) / float64(len(strangers))
	}
	gain := strength * cohortGain * deviation / max(1-centre, deviation)
	kernels.Scale(members.Data, float32(1/deviation), members.Data)
	each := func(value float64) []float32 { return slices.Repeat([]float32{float32(value)}, members.Rows) }
	network.Parts, network.Lift = 0, model.Stack{
		{Weights: members, Bias: each(-centre/deviation - nearDeviations), Activation: model.Sigmoid},
		{Weights: blas.Wrap(1, members.Rows, each(-gain/float64(members.Rows))), Bias: []float32{float32(gain * usual)}, Activation: model.Sigmoid},
		{Scale: []float32{2}},
	}
	return nil
}

// blend returns the cohort's members, and the classes in each. A member is the mean
// of a row and its nearest rows of other classes, moved as far from the pool's
// centre as a real row lies.
func blend(ctx context.Context, pool match.Set) (members blas.Matrix, classes [][]int, err error) {
	seeds, group := make([]int, min(cohortSize, pool.X.Rows)), make([]int32, pool.X.Rows)
	for i := range seeds {
		seeds[i] = i * pool.X.Rows / len(seeds)
	}
	for row, class := range pool.Label {
		group[row] = int32(class)
	}
	nearest, err := match.NewGroupedIndex(pool.X, group).Search(ctx, pool.X.Gather(seeds), blendedClasses)
	if err != nil {
		return blas.Matrix{}, nil, err
	}
	centre := make([]float32, pool.X.Cols)
	kernels.AddRows(centre, pool.X.Block())
	kernels.Scale(centre, 1/float32(pool.X.Rows), centre)
	radius := float32(math.Sqrt(max(0, 1-kernels.Dot(centre, centre))))
	members, classes = blas.New(len(seeds), pool.X.Cols), make([][]int, len(seeds))
	for i, hits := range nearest {
		member := members.Row(i)
		for _, hit := range hits {
			classes[i] = append(classes[i], pool.Label[hit.Row])
			kernels.Add(member, member, pool.X.Row(hit.Row))
			kernels.Sub(member, member, centre)
		}
		kernels.Normalize(member, radius)
		kernels.Add(member, member, centre)
		kernels.Normalize(member, 1)
	}
	return members, classes, nil
}
