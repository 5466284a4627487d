package recipe

import (
	"context"
	"math"
	"slices"

	"github.com/crossview-ml/crossview/model"
	"github.com/crossview-ml/crossview/model/fit"
	"github.com/crossview-ml/crossview/model/linear"
)

const (
	// maxWidth is the widest embedding that a default gives.
	maxWidth = 512
	// lifts is the room that the lifts of a join's two branches take, and the cohort's.
	lifts = 3
	// The closed-form parts of a neural method see at most this many rows, which
	// is plenty for their width, and keeps their copies small.
	sampleRows, headRows = 60_000, 20_000
)

// fitter fits settings to one training set. It keeps the preparations and the
// latest learned layers, which a search asks for again and again.
type fitter struct {
	data Data
	// components, if above a fit's PCA, is how many axes to find, so that one
	// decomposition serves a whole search.
	components int
	spaces     map[linear.Options]*space
	latest     *learned
	latestKey  string
}

// learned is the result of a neural method.
type learned struct {
	// feed leads from the prepared rows to the network's input.
	feed    stages
	network *model.Network
	// layers has the network cut after each layer, if it is deep.
	layers []*model.Network
	// heads holds what heads are fitted with.
	heads map[linear.Options]*linear.Baselines
}

// fitWhole returns the network from raw rows to embeddings.
func (f *fitter) fitWhole(ctx context.Context, s Settings, run *fit.Run) (*Result, error) {
	sp, err := f.space(ctx, s)
	if err != nil {
		return nil, err
	}
	prepare := stages(sp.Preparation.Stacks(s.shape()))
	result := &Result{Settings: s}
	if result.Network, err = f.fit(ctx, s, sp, f.data.Views, prepare, run); err != nil {
		return nil, err
	}
	if s.Cohort > 0 {
		if err := liftByCohort(ctx, result.Network, f.data.cohortRows(), s.Cohort); err != nil {
			return nil, err
		}
	}
	for v := range f.data.Views {
		result.Components = append(result.Components, sp.Preparation.Components(v))
	}
	if f.latest != nil {
		for _, layer := range f.latest.layers {
			result.Layers = append(result.Layers, linear.Network(f.data.Views, prepare.then(f.latest.feed), trunks(layer)))
		}
	}
	return result, nil
}

// fit returns a network for rows like the inputs, which prepare turns into the
// settings' prepared rows.
func (f *fitter) fit(ctx context.Context, s Settings, sp *space, inputs []model.Samples, prepare stages, run *fit.Run) (*model.Network, error) {
	var projection stages
	if s.projects() {
		var err error
		if projection, err = sp.Head(ctx, s.Projection.linear(s.shape())); err != nil {
			return nil, err
		}
	}
	if !s.Method.neural() {
		return linear.Network(inputs, prepare.then(sp.lifted(s, nil, projection))), nil
	}
	projection = narrow(projection, maxWidth-leastHead-lifts)
	l, err := f.learn(ctx, s, sp, projection, run)
	if err != nil {
		return nil, err
	}
	room := mostHead
	if s.Join > 0 {
		room = max(leastHead, min(room, maxWidth-lifts-sp.width(s, projection)))
	}
	head, err := f.head(ctx, s, sp, l, room)
	if err != nil {
		return nil, err
	}
	toHidden := l.feed.then(trunks(l.network))
	if head, err = f.sharpen(s, sp, l, sp.lifted(s, toHidden, head)); err != nil {
		return nil, err
	}
	if s.Join == 0 {
		network := linear.Network(inputs, prepare.then(toHidden))
		if network.Decoder = l.network.Decoder; head == nil {
			network.Parts = l.network.Parts
			return network, nil
		}
		for v := range network.Paths {
			network.Paths[v].Branches = []model.Stack{head.of(v)} // the decoder reads the trunk
		}
		return network, nil
	}
	var shared stages
	if s.Feed == FeedLinear {
		shared, toHidden, projection = l.feed, trunks(l.network), nil
	}
	own := toHidden.then(head).then(toLength(math.Sqrt(1 - s.Join)))
	projection = sp.lifted(s, shared, projection).then(toLength(math.Sqrt(s.Join)))
	network := linear.Network(inputs, prepare.then(shared))
	if len(network.Paths) < max(len(own), len(projection)) {
		network.Paths = slices.Repeat(network.Paths, len(inputs))
	}
	for v := range network.Paths {
		network.Paths[v].Branches = []model.Stack{own.of(v), projection.of(v)}
	}
	return network, nil
}

// learn trains the neural part, unless the last fit differed only in what follows it.
func (f *fitter) learn(ctx context.Context, s Settings, sp *space, projection stages, run *fit.Run) (*learned, error) {
	s.Head, s.Sharpen, s.Join, s.Lift, s.Cohort = Projection{}, 0, 0, 0, 0
	if s.tidy(); s.key() == f.latestKey {
		return f.latest, nil
	}
	f.latest, f.latestKey = nil, ""
	l, prepare := &learned{heads: map[linear.Options]*linear.Baselines{}}, stages(sp.Preparation.Stacks(s.shape()))
	var err error
	switch s.Feed {
	case FeedLinear:
		l.feed = sp.toUnitRMS(s, projection, false)
	case FeedWhitened:
		if l.feed, err = sp.whitening(ctx, s); err != nil {
			return nil, err
		}
	default:
	}
	views := linear.Apply(prepare.then(l.feed), f.data.Views)
	separate := f.data.Separate && s.Feed != FeedLinear
	if s.Method == DCAN {
		l.network, l.layers, err = trainDCAN(ctx, views, separate, s, run)
	} else {
		l.network, err = trainSME(ctx, views, separate, f.data.Frontal, s, run)
	}
	if err == nil {
		f.latest, f.latestKey = l, s.key()
	}
	return l, err
}
