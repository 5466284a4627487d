package recipe

import (
	"context"
	"errors"
	"math"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/model"
	"github.com/crossview-ml/crossview/model/fit"
	"github.com/crossview-ml/crossview/model/sme"
)

func (p profile) paperSME(method Method) Settings {
	s := Settings{Method: method, PCA: 400, Whitening: 1, Standardize: p.separate, Feed: FeedPrepared, SME: sme.Paper()}
	s.Projection = p.guessLinear(p.linearMethods()[0]).Projection // in case a flag asks for it
	if p.separate {
		s.SME.FirstLayer = sme.PerView
	}
	return s
}

// With fewer classes than this, encoders cannot learn from the input what tells new
// people apart, and held-out classes are too few to show which head or join is best.
const fewClasses = 50

// headEmphasis is that of an LDA head.
const headEmphasis = 0.25

// smeStarts returns the encoders that are worth a try, likeliest first, on the
// preparation and projection of a closed-form method.
func (p profile) smeStarts(method Method, base Settings, split Split) []Settings {
	base.Method, base.Head = method, Projection{Method: LDA, Ridge: 1, Emphasis: headEmphasis}
	base.SME = sme.Config{
		Encoders: 6, Hidden: 100, Outputs: 80, FirstLayer: sme.Shared,
		Decay: 1e-3, Tie: 1e-3, Omega1: 0.01, Omega2: 1e-3, Rate: 0.01, Iterations: 5,
	}
	base.Cohort = p.startingCohort(split)
	if method != SME {
		base.Join = 0.5
	}
	epochs := func(steps int) int { return sme.Epochs(steps, min(p.rows, searchRows)) }

	// New identities reward caution: mild encoders that refine the linear embedding.
	refine := base
	refine.Feed, refine.SME.Noise, refine.SME.Warmup = FeedLinear, 1.5, epochs(100)
	refine.Head, refine.Join = Projection{Method: WCCN, Ridge: 2}, base.Join*1.5

	// Or, under heavy noise, they keep the directions that the linear embedding drops,
	// and so err on other rows than it does.
	broad := base
	broad.Feed, broad.SME.Noise, broad.SME.Warmup = FeedPrepared, 2, epochs(100)
	broad.Head = Projection{Method: WCCN, Ridge: 0.5}
	if p.classes >= fewClasses { // the search can tell whether they earn a larger share
		broad.Join = refine.Join
	}

	// Or they see all of the input, with a little of their own for each view.
	direct := base
	direct.Feed, direct.SME.Noise, direct.SME.Warmup = FeedWhitened, 0.5, epochs(300)
	if p.views > 1 && p.views <= 16 {
		direct.SME.FirstLayer = sme.Residual
	}

	// Known classes reward wide, far from linear encoders, kept smooth by noise.
	bold := base
	bold.Feed, bold.Head.Ridge, bold.Join = FeedPrepared, 0.03, base.Join/2
	bold.SME.Encoders, bold.SME.Decay, bold.SME.Noise, bold.SME.Rate, bold.SME.Warmup = 12, 5e-4, 0.8, 0.05, epochs(800)
	if p.separate {
		direct.SME.FirstLayer, bold.SME.FirstLayer = sme.PerView, sme.PerView
	}

	switch {
	case method == SME: // its outputs are whole images, so a fit is dear
		return []Settings{direct}
	case split == SplitRows:
		return []Settings{bold, refine}
	case p.separate:
		return []Settings{refine, direct, bold}
	case split == "":
		return []Settings{broad, refine, direct, bold}
	case p.classes < fewClasses:
		return []Settings{broad, refine}
	}
	return []Settings{broad, refine, direct}
}

// onAllRows shortens a warm-up that was sized for a sample. More rows still get
// more steps, but need fewer passes.
func (p profile) onAllRows(s Settings) Settings {
	if epochs := float64(s.SME.Warmup); p.rows > searchRows && epochs > 0 {
		s.SME.Warmup = max(2, int(math.Ceil(epochs*math.Sqrt(searchRows/float64(p.rows)))))
	}
	return s
}

// judgesFinish reports whether validation can show what should follow the learned layers.
func (p profile) judgesFinish(split Split) bool {
	return split != SplitClasses || p.classes >= fewClasses
}

// finishingAxes change only what follows the learned layers, so they cost little.
func (s *search) finishingAxes(method Method) []axis {
	heads := axis{func(s *Settings) { s.Head.Method, s.Head.Ridge = WCCN, 2 }}
	for _, ridge := range []float64{0.03, 0.2, 1} {
		heads = append(heads, func(s *Settings) { s.Head = Projection{Method: LDA, Ridge: ridge, Emphasis: headEmphasis} })
	}
	axes := []axis{heads}
	if method != SME {
		axes = append(axes, joinAxis)
	}
	axes = append(axes, liftAxis)
	// Among many rows of each class, a doubtful row finds one that is doubtful in
	// the same way, and sharpening then costs more in rank-1 than it gains.
	const fewRowsEach = 30
	if s.Split != SplitClasses && s.classes <= leastHead && s.rows <= fewRowsEach*s.classes*s.views {
		axes = append(axes, along(func(s *Settings) *float64 { return &s.Sharpen }, 0, 3, 8))
	}
	return axes
}

var joinAxis = along(func(s *Settings) *float64 { return &s.Join }, 0, 0.25, 0.5, 0.75)

func (s *search) chooseSME(baseline candidate) candidate {
	var best candidate
	for _, start := range s.smeStarts(s.Method, baseline.proposal, s.Split) {
		c := s.try(start, best)
		if s.judgesFinish(s.Split) || c.err != nil {
			c = s.climb(c, s.finishingAxes(s.Method)...)
		}
		best = better(best, c)
	}
	return best
}

// smeAxes are the settings that Tune varies.
func (s *search) smeAxes(method Method) []axis {
	return append(s.finishingAxes(method),
		along(func(s *Settings) *Feed { return &s.Feed }, FeedPrepared, FeedWhitened, FeedLinear),
		along(func(s *Settings) *int { return &s.SME.Encoders }, 6, 12, 20),
		along(func(s *Settings) *int { return &s.SME.Outputs }, 40, 80, 160),
		along(func(s *Settings) *int { return &s.SME.Iterations }, 5, 20, 50),
		times(func(s *Settings) *float64 { return &s.SME.Noise }, 0.5, 1.5),
		times(func(s *Settings) *float64 { return &s.SME.Rate }, 0.3, 2),
		times(func(s *Settings) *float64 { return &s.SME.Decay }, 0.1, 3),
		times(func(s *Settings) *float64 { return &s.SME.Omega1 }, 0.1, 3),
		axis{func(s *Settings) { s.SME.Warmup *= 2 }, func(s *Settings) { s.SME.Warmup /= 2 }},
	)
}

func trainSME(ctx context.Context, views []model.Samples, separate bool, frontal blas.Matrix, s Settings, run *fit.Run) (*model.Network, error) {
	if separate && len(views) > 1 && s.SME.FirstLayer != sme.PerView {
		return nil, errors.New("views in different feature spaces need a first layer per view")
	}
	if s.Method == SME {
		return sme.TrainFrontal(ctx, views, frontal, s.SME, run)
	}
	return sme.Train(ctx, views, s.SME, run)
}
