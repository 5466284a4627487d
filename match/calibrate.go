package match

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// Calibration is a threshold for a target false accept rate, with the counts
// behind it. It is a few kilobytes of JSON.
type Calibration struct {
	TargetFAR float64 `json:"target_far"`
	// Point has the threshold, and what it accepted of the pairs below.
	Point
	People    int `json:"people"`
	Genuine   int `json:"genuine_pairs"`
	Impostors int `json:"impostor_pairs"`
	// Stricter has points from no false accepts up to the target, a tenth
	// apart, from which thresholds for galleries are taken.
	Stricter []Point `json:"stricter"`
}

// Calibrate finds the threshold that accepts at most the share far of all
// impostor pairs of a probe and a gallery row, in bounded memory. Pass one set
// twice to use each of its pairs once. The people must be ones that training did
// not see. The error is a [*TooFewImpostorsError] if they are too few.
func Calibrate(ctx context.Context, probes, gallery Set, far float64) (*Calibration, error) {
	if err := checkFAR(far); err != nil {
		return nil, err
	}
	curve, err := allPairs(ctx, probes, gallery, false, far)
	if err != nil {
		return nil, err
	}
	allowed, err := allowance(far, curve.Impostors)
	if err != nil {
		return nil, err
	}
	people, _ := groups(slices.Concat(probes.Label, gallery.Label))
	c := &Calibration{TargetFAR: far, People: len(people), Genuine: curve.Genuine, Impostors: curve.Impostors}
	for n := 0; n < allowed; n += 1 + n/10 {
		c.Stricter = append(c.Stricter, lastWithin(curve.Points, n))
	}
	c.Point = lastWithin(curve.Points, allowed)
	c.Stricter = slices.Compact(append(c.Stricter, c.Point))
	return c, nil
}

// Validate checks a calibration that was read from a file.
func (c *Calibration) Validate() error {
	ordered := slices.IsSortedFunc(c.Stricter, func(a, b Point) int { return a.FalseAccepts - b.FalseAccepts })
	if checkFAR(c.TargetFAR) != nil || c.Impostors < 1 || len(c.Stricter) == 0 || c.Stricter[0].FalseAccepts != 0 || !ordered {
		return errors.New("the calibration is damaged; calibrate again")
	}
	return nil
}

// ForGallery returns the threshold at which a stranger is taken for someone in a
// gallery of that many rows with a chance of at most TargetFAR. Each row gets an
// equal share of the rate, which holds however the rows resemble each other.
//
// Where calibration had too few impostor pairs to measure that share, it
// returns the strictest threshold it knows, one that accepted none of them,
// together with an error that wraps a [*TooFewImpostorsError]. That threshold
// can be used, but the rate is then not promised.
func (c *Calibration) ForGallery(rows int) (float32, error) {
	allowed, err := allowance(c.TargetFAR/float64(max(rows, 1)), c.Impostors)
	if err != nil {
		err = fmt.Errorf("a gallery of %d rows divides the rate of %.3g among them, and %w", rows, c.TargetFAR, err)
	}
	return lastWithin(c.Stricter, allowed).Threshold, err
}

// OpenSet is the result of an identification that may answer "unknown".
type OpenSet struct {
	// In the curve, a true accept is an enrolled probe whose own person comes
	// first and passes the threshold, so TAR is the detection and
	// identification rate. A false accept is a stranger who passes it with
	// anyone, so FAR is the false positive identification rate.
	*ROC
	// Simulated says that every probe was enrolled, so that each also served as
	// a stranger, with its own person taken out of the gallery.
	Simulated bool `json:"simulated_strangers"`
}

// OpenSet treats the probes that have no mate as strangers.
func (outcomes Outcomes) OpenSet() (OpenSet, error) {
	simulated := outcomes.mated() == len(outcomes)
	var steps []step
	for _, o := range outcomes {
		if o.Rank == 1 {
			steps = append(steps, stepOf(o.MateScore, true))
		}
		if o.Rival >= 0 && (o.Rank == 0 || simulated) {
			steps = append(steps, stepOf(o.RivalScore, false))
		}
	}
	// A misidentified probe is lost at every threshold, so the curve ends at rank-1.
	curve := curveOf(steps)
	curve.Genuine = outcomes.mated()
	if curve.Genuine == 0 || curve.Impostors == 0 {
		return OpenSet{}, errors.New("open-set identification needs an enrolled probe and a second person")
	}
	curve.setRates()
	return OpenSet{ROC: curve, Simulated: simulated}, nil
}
