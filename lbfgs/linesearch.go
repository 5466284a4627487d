package lbfgs

import "math"

// The constants of the strong Wolfe conditions.
const (
	decreaseFactor  = 1e-4
	curvatureFactor = 0.9
)

const (
	maxTrials = 40
	// resolution is the smallest relative gain that is worth searching for.
	// A float32 objective's rounding hides anything finer.
	resolution = 1e-9
)

// trial is a point on the line. Its slope is that of the smooth loss.
type trial struct{ step, loss, slope float64 }

func (t trial) finite() bool { return math.Abs(t.loss)+math.Abs(t.slope) < math.Inf(1) }

// search looks along the direction, whose slope at the start is given, for a
// step that meets the strong Wolfe conditions (Nocedal and Wright, algorithms
// 3.5 and 3.6). An L1 term has kinks, so OWL-QN asks for the decrease alone.
// On success, x and grad are those of the returned trial.
func (s *solver) search(step, slope float64) (trial, Stop) {
	if !(slope < 0) {
		return trial{}, PrecisionLimit
	}
	origin := trial{loss: s.status.Loss, slope: slope}
	// best has the lowest loss so far. Once bounded, a minimum lies between it and other.
	best, other, bounded := origin, origin, false
	var last trial
	for range maxTrials {
		if s.ctx.Err() != nil {
			return trial{}, Canceled
		}
		last = s.try(step)
		switch {
		case !last.finite() || last.loss >= best.loss || last.loss > origin.loss+decreaseFactor*step*slope:
			other, bounded = last, true
		case s.l1 != nil || math.Abs(last.slope) <= -curvatureFactor*slope:
			return last, ""
		case last.slope*(last.step-best.step) >= 0:
			best, other, bounded = last, best, true
		case bounded:
			best = last
		default:
			best, other = last, best
		}
		if !bounded {
			step = extrapolate(other, best)
			continue
		}
		if math.Abs((other.step-best.step)*slope) < resolution*math.Abs(origin.loss) {
			break
		}
		step = interpolate(best, other, s.l1 == nil)
	}
	switch {
	case best != origin && best == last:
		return best, ""
	case best != origin:
		return s.try(best.step), ""
	case !last.finite():
		return trial{}, NotFinite
	}
	return trial{}, PrecisionLimit
}

// extrapolate returns a step beyond far, where the loss is still falling steeply.
func extrapolate(near, far trial) float64 {
	const least, most = 1.1, 10
	gap := far.step - near.step
	if share := (cubicMinimum(near, far) - far.step) / gap; share > 0 {
		return far.step + gap*max(least, min(share, most))
	}
	return far.step + gap*most
}

// interpolate returns a step between best and other that keeps clear of both.
func interpolate(best, other trial, smooth bool) float64 {
	const margin = 0.1
	gap := other.step - best.step
	// The minimum of the parabola through both losses and best's slope.
	share := best.slope * gap / (2 * (best.slope*gap - (other.loss - best.loss)))
	if smooth {
		share = (cubicMinimum(best, other) - best.step) / gap
	}
	if !other.finite() {
		share = margin
	} else if math.IsNaN(share) {
		share = 0.5
	}
	return best.step + gap*max(margin, min(share, 1-margin))
}

// cubicMinimum returns the minimum of the cubic with the losses and slopes of
// a and b (Nocedal and Wright, Eq. 3.59), or NaN if it has none.
func cubicMinimum(a, b trial) float64 {
	d1 := a.slope + b.slope - 3*(a.loss-b.loss)/(a.step-b.step)
	d2 := math.Copysign(math.Sqrt(d1*d1-a.slope*b.slope), b.step-a.step)
	return b.step - (b.step-a.step)*(b.slope+d2-d1)/(b.slope-a.slope+2*d2)
}
