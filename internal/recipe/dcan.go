package recipe

import (
	"context"

	"github.com/crossview-ml/crossview/model"
	"github.com/crossview-ml/crossview/model/dcan"
	"github.com/crossview-ml/crossview/model/fit"
)

func (p profile) guessDCAN(paper bool) Settings {
	s := p.guessLinear(p.linearMethods()[0])
	s.Method, s.PCA, s.Feed, s.DCAN = DCAN, 150, FeedWhitened, dcan.Default(p.separate)
	if paper {
		s.PCA, s.Feed, s.DCAN = 100, FeedPrepared, dcan.Paper()
	}
	return s
}

func (s *search) chooseDCAN(candidate) candidate { return s.try(s.guessDCAN(false), candidate{}) }

// dcanAxes are the settings that Tune varies.
func (p profile) dcanAxes() []axis {
	return []axis{joinAxis, times(func(s *Settings) *float64 { return &s.DCAN.Anchor }, 0.3, 3)}
}

func trainDCAN(ctx context.Context, views []model.Samples, separate bool, s Settings, run *fit.Run) (*model.Network, []*model.Network, error) {
	s.DCAN.Separate = separate
	network, err := dcan.Train(ctx, views, s.DCAN, run)
	if err != nil {
		return nil, nil, err
	}
	return network, dcan.ByLayer(network), nil
}
