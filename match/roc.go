package match

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"
)

// Point is what one threshold does to a list of pairs.
type Point struct {
	Threshold float32 `json:"threshold"`
	// TrueAccepts and FalseAccepts count the genuine (same person) and impostor
	// pairs that score at least Threshold. TAR and FAR are their shares.
	TrueAccepts  int     `json:"true_accepts"`
	FalseAccepts int     `json:"false_accepts"`
	TAR          float64 `json:"tar"`
	FAR          float64 `json:"far"`
}

// ROC is the step curve of a verification.
type ROC struct {
	// Genuine and Impostors count the pairs of each kind.
	Genuine   int `json:"genuine_pairs"`
	Impostors int `json:"impostor_pairs"`
	// Points runs from a threshold that accepts nothing to one that accepts
	// every pair, with one point for each distinct score.
	Points []Point `json:"points"`
}

// NewROC returns the curve of the scores, where same marks the genuine pairs.
func NewROC(scores []float32, same []bool) (*ROC, error) {
	if len(scores) != len(same) {
		panic("match: one truth is needed for each score")
	}
	steps := make([]step, len(scores))
	for i, score := range scores {
		if s := float64(score); math.IsNaN(s) || math.IsInf(s, 0) {
			return nil, fmt.Errorf("the score of pair %d is %v", i+1, score)
		}
		steps[i] = stepOf(score, same[i])
	}
	return curveOf(steps).checked()
}

// step is a number of pairs that share a score.
type step struct {
	score              float32
	genuine, impostors int
}

func stepOf(score float32, same bool) step {
	if same {
		return step{score: score, genuine: 1}
	}
	return step{score: score, impostors: 1}
}

func curveOf(steps []step) *ROC {
	slices.SortFunc(steps, func(a, b step) int { return cmp.Compare(b.score, a.score) })
	r := &ROC{Points: make([]Point, 1, len(steps)+1)}
	for i, s := range steps {
		if i == 0 {
			r.Points[0].Threshold = above(s.score)
		}
		r.Genuine += s.genuine
		r.Impostors += s.impostors
		if i+1 == len(steps) || steps[i+1].score != s.score {
			r.Points = append(r.Points, Point{Threshold: s.score, TrueAccepts: r.Genuine, FalseAccepts: r.Impostors})
		}
	}
	r.setRates()
	return r
}

func (r *ROC) setRates() {
	for i := range r.Points {
		p := &r.Points[i]
		p.TAR, p.FAR = share(p.TrueAccepts, r.Genuine), share(p.FalseAccepts, r.Impostors)
	}
}

func above(score float32) float32 { return math.Nextafter32(score, math.MaxFloat32) }

func (r *ROC) checked() (*ROC, error) {
	if r.Genuine == 0 || r.Impostors == 0 {
		return nil, fmt.Errorf("verification needs pairs of the same person and of different people, but has %d and %d", r.Genuine, r.Impostors)
	}
	return r, nil
}

// AUC returns the chance that a genuine pair outscores an impostor pair, with
// a tie counted as half.
func (r *ROC) AUC() float64 {
	area := 0.0
	for i, p := range r.Points[1:] {
		before := r.Points[i]
		area += (p.FAR - before.FAR) * (p.TAR + before.TAR) / 2
	}
	return area
}

// EER returns the error rate at which the curve has as many false accepts as
// false rejects. Where no threshold gives that, it lies on the line between the
// two nearest points.
func (r *ROC) EER() float64 {
	excess := func(i int) float64 { return r.Points[i].FAR - (1 - r.Points[i].TAR) }
	i := sort.Search(len(r.Points), func(i int) bool { return excess(i) >= 0 })
	before, after := r.Points[i-1].FAR, r.Points[i].FAR
	return before + (after-before)*excess(i-1)/(excess(i-1)-excess(i))
}

// At returns what the given threshold accepts.
func (r *ROC) At(threshold float32) Point {
	rejected := sort.Search(len(r.Points), func(i int) bool { return r.Points[i].Threshold < threshold })
	p := r.Points[max(0, rejected-1)]
	p.Threshold = threshold
	return p
}

// Best returns the point with the fewest errors. Its threshold lies midway
// between the lowest score that it accepts and the highest that it rejects.
func (r *ROC) Best() Point {
	best := 0
	for i, p := range r.Points {
		if b := r.Points[best]; p.TrueAccepts-p.FalseAccepts > b.TrueAccepts-b.FalseAccepts {
			best = i
		}
	}
	p := r.Points[best]
	if best+1 < len(r.Points) {
		rejected := r.Points[best+1].Threshold
		p.Threshold = max(above(rejected), p.Threshold/2+rejected/2)
	}
	return p
}

// AtFAR returns the most lenient point whose false accept rate is at most far.
// The error is a [*TooFewImpostorsError] if the pairs cannot show so low a rate.
func (r *ROC) AtFAR(far float64) (Point, error) {
	if err := checkFAR(far); err != nil {
		return Point{}, err
	}
	allowed, err := allowance(far, r.Impostors)
	if err != nil {
		return Point{}, err
	}
	return lastWithin(r.Points, allowed), nil
}

// lastWithin returns the last point with at most the given false accepts.
func lastWithin(points []Point, falseAccepts int) Point {
	return points[sort.Search(len(points), func(i int) bool { return points[i].FalseAccepts > falseAccepts })-1]
}

func checkFAR(far float64) error {
	if !(far > 0 && far < 1) {
		return errors.New("a false accept rate must lie between 0 and 1, such as 0.001")
	}
	return nil
}

// decimalSlack keeps a rate such as 0.29, which binary rounds down, from
// allowing only 28 of 100.
const decimalSlack = 1 + 1e-12

// allowance returns how many impostors a rate lets through.
func allowance(far float64, impostors int) (int, error) {
	allowed := int(far * decimalSlack * float64(impostors))
	if allowed < 1 {
		return 0, &TooFewImpostorsError{FAR: far, Have: impostors, Need: math.Ceil(1 / (far * decimalSlack))}
	}
	return allowed, nil
}

// TooFewImpostorsError says that a false accept rate is below one in all the
// impostor pairs, and so cannot be measured on them.
type TooFewImpostorsError struct {
	FAR  float64
	Have int
	Need float64
}

func (e *TooFewImpostorsError) Error() string {
	return fmt.Sprintf("a false accept rate of %.3g cannot be supported by %d impostor pairs: it needs at least %.0f", e.FAR, e.Have, e.Need)
}
