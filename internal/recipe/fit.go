package recipe

import (
	"context"
	"math"
	"slices"

	"github.com/crossview-ml/crossview/kernels"
	"github.com/crossview-ml/crossview/model"
	"github.com/crossview-ml/crossview/model/fit"
	"github.com/crossview-ml/crossview/model/linear"
)

const (
	// maxWidth is the widest embedding that a default gives.
	maxWidth = 512
	// A head gets the room that the joined projection leaves, within these bounds.
	leastHead, mostHead = 128, 256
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

// space is the training rows under one preparation.
type space struct {
	*linear.Baselines
	// sample is the rows that the preparation was fitted to.
	sample Data
}

// stages has a stack for each view, or one for all.
type stages []model.Stack

func (s stages) of(view int) model.Stack {
	if len(s) == 0 {
		return nil
	}
	return s[min(view, len(s)-1)]
}

// then returns the stages that apply s and then next.
func (s stages) then(next stages) stages {
	joined := make(stages, max(len(s), len(next), 1))
	for v := range joined {
		joined[v] = slices.Concat(s.of(v), next.of(v))
	}
	return joined
}

// learned is the result of a neural method.
type learned struct {
	// feed leads from the prepared rows to the network's input.
	feed    stages
	network *model.Network
	// layers has the network cut after each layer, if it is deep.
	layers []*model.Network
	// heads holds what heads are fitted with, by method.
	heads map[Method]*linear.Baselines
}

func trunks(network *model.Network) stages {
	var s stages
	for _, path := range network.Paths {
		s = append(s, path.Trunk)
	}
	return s
}

func (f *fitter) space(ctx context.Context, s Settings) (*space, error) {
	options := linear.Options{Separate: f.data.Separate, CommonMean: !s.CenterViews, Standardize: s.Standardize}
	if s.PCA > 0 {
		options.Components = max(s.PCA, f.components)
	}
	if known := f.spaces[options]; known != nil {
		return known, nil
	}
	made := &space{sample: f.data}
	if s.Method.neural() && (s.projects() || s.Feed != FeedPrepared) {
		made.sample = f.data.sample(sampleRows, 0)
	}
	var err error
	if made.Baselines, err = linear.NewBaselines(ctx, made.sample.Views, options); err != nil {
		return nil, err
	}
	if f.spaces == nil {
		f.spaces = map[linear.Options]*space{}
	}
	f.spaces[options] = made
	return made, nil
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
		return linear.Network(inputs, prepare.then(projection)), nil
	}
	projection = narrow(projection, maxWidth-leastHead)
	l, err := f.learn(ctx, s, sp, projection, run)
	if err != nil {
		return nil, err
	}
	room := mostHead
	if s.Join > 0 {
		room = max(leastHead, min(room, maxWidth-sp.width(s, projection)))
	}
	head, err := f.head(ctx, s, sp, l, room)
	if err != nil {
		return nil, err
	}
	if s.Join == 0 {
		network := linear.Network(inputs, prepare.then(l.feed), trunks(l.network))
		if network.Decoder = l.network.Decoder; head == nil {
			network.Parts = l.network.Parts
			return network, nil
		}
		for v := range network.Paths {
			network.Paths[v].Branches = []model.Stack{head.of(v)} // the decoder reads the trunk
		}
		return network, nil
	}
	shared, own := stages(nil), l.feed.then(trunks(l.network)).then(head)
	if s.Feed == FeedLinear {
		shared, own, projection = l.feed, trunks(l.network).then(head), nil
	}
	own, projection = own.then(toLength(math.Sqrt(1-s.Join))), projection.then(toLength(math.Sqrt(s.Join)))
	network := linear.Network(inputs, prepare.then(shared))
	if len(network.Paths) < max(len(own), len(projection)) {
		network.Paths = slices.Repeat(network.Paths, len(inputs))
	}
	for v := range network.Paths {
		network.Paths[v].Branches = []model.Stack{own.of(v), projection.of(v)}
	}
	return network, nil
}

func toLength(length float64) stages { return stages{{{Length: float32(length)}}} }

// narrow cuts a projection, whose outputs come best first, to at most limit of them.
func narrow(projection stages, limit int) stages {
	projection = projection.then(nil)
	for _, stack := range projection {
		if len(stack) > 0 {
			last := &stack[len(stack)-1]
			last.Weights = last.Weights.RowRange(0, min(limit, last.Weights.Rows))
		}
	}
	return projection
}

// width returns the number of values that next makes of a prepared row.
func (sp *space) width(s Settings, next stages) int {
	return stages(sp.Preparation.Stacks(s.shape())).then(next).of(0).Width(sp.sample.Views[0].X.Cols)
}

// learn trains the neural part, unless the last fit differed only in what follows it.
func (f *fitter) learn(ctx context.Context, s Settings, sp *space, projection stages, run *fit.Run) (*learned, error) {
	s.Head, s.Join = Projection{}, 0
	if s.tidy(); s.key() == f.latestKey {
		return f.latest, nil
	}
	f.latest, f.latestKey = nil, ""
	l, prepare := &learned{heads: map[Method]*linear.Baselines{}}, stages(sp.Preparation.Stacks(s.shape()))
	var err error
	switch s.Feed {
	case FeedLinear:
		l.feed = projection.then(toLength(math.Sqrt(float64(sp.width(s, projection)))))
	case FeedWhitened:
		if l.feed, err = whiten(ctx, linear.Apply(prepare, sp.sample.Views), f.data.Separate); err != nil {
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

// whiten returns the map that evens out the spread within classes, as far as a
// ridge of its mean eigenvalue lets it, and restores an RMS of 1.
func whiten(ctx context.Context, views []model.Samples, separate bool) (stages, error) {
	spaceViews := len(views)
	if separate {
		spaceViews = 1
	}
	var all stages
	for group := range slices.Chunk(views, spaceViews) {
		scatter, err := linear.ScatterOf(ctx, group...)
		if err != nil {
			return nil, err
		}
		stack, err := scatter.Whitening(1)
		if err != nil {
			return nil, err
		}
		var squares, count float64
		for _, view := range linear.Apply(stages{stack}, group) {
			squares, count = squares+kernels.Dot(view.X.Data, view.X.Data), count+float64(len(view.X.Data))
		}
		if weights := stack[0].Weights.Data; squares > 0 {
			kernels.Scale(weights, float32(math.Sqrt(count/squares)), weights)
		}
		all = append(all, stack)
	}
	return all, nil
}

// head fits the closed-form map that follows the learned layers, if there is one.
func (f *fitter) head(ctx context.Context, s Settings, sp *space, l *learned, room int) (stages, error) {
	p := s.Head
	if p.Method == "" {
		return nil, nil
	}
	if p.Outputs == 0 {
		p.Outputs = room
	}
	options, shape := linear.Options{CommonMean: true}, linear.Shape{RMS: 1}
	if p.Method == PCA {
		options.Components, shape.Components = max(mostHead, p.Outputs), p.Outputs
	}
	if l.heads[p.Method] == nil {
		toHidden := stages(sp.Preparation.Stacks(s.shape())).then(l.feed).then(trunks(l.network))
		baselines, err := linear.NewBaselines(ctx, linear.Apply(toHidden, f.data.sample(headRows, 0).Views), options)
		if err != nil {
			return nil, err
		}
		l.heads[p.Method] = baselines
	}
	baselines := l.heads[p.Method]
	projection, err := baselines.Head(ctx, p.linear(shape))
	return stages(baselines.Preparation.Stacks(shape)[:1]).then(projection), err
}
