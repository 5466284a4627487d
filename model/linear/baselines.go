package linear

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/crossview-ml/crossview/model"
)

// Method names a closed-form method.
type Method string

// The methods.
const (
	MethodPCA  Method = "pca"
	MethodLDA  Method = "lda"
	MethodMvDA Method = "mvda"
	MethodCCA  Method = "cca"
	MethodPLS  Method = "pls"
	// MethodWCCN is within-class whitening alone. Unlike LDA it keeps the
	// directions along which only unseen classes differ.
	MethodWCCN Method = "wccn"
)

var methods = []Method{MethodPCA, MethodLDA, MethodWCCN, MethodMvDA, MethodCCA, MethodPLS}

// Settings choose one baseline. A method ignores those that it has no use for.
type Settings struct {
	Method Method `json:"method"`
	// Components and Whitening are those of the Shape that the method works on.
	Components int     `json:"components,omitempty"`
	Whitening  float64 `json:"whitening,omitempty"`
	// ByClass pairs the rows of CCA and PLS by class even if positions agree.
	ByClass bool    `json:"by_class,omitempty"`
	Ridge   float64 `json:"ridge,omitempty"`
	// Tie is that of MvDA.Solve.
	Tie float64 `json:"tie,omitempty"`
	// Outputs and Emphasis are those of Projection.Stacks.
	Outputs  int     `json:"outputs,omitempty"`
	Emphasis float64 `json:"emphasis,omitempty"`
}

// Baselines fits closed-form methods to one training set. It keeps the last
// result of each stage, so a fit costs the less, the later in Settings its first
// difference from the one before lies. It is not safe for concurrent use.
type Baselines struct {
	// Preparation is the centring and PCA that all fits share.
	Preparation *Preparation

	views, plain []model.Samples
	options      Options

	solver     cache[solver]
	projection cache[*Projection]
}

// solver finishes a method whose scatter matrices have been gathered.
type solver func(s Settings) (*Projection, error)

// cache remembers the value made for the latest settings.
type cache[T any] struct {
	key   Settings
	value T
}

func (c *cache[T]) get(key Settings, create func() (T, error)) (T, error) {
	if c.key != key {
		value, err := create()
		if err != nil {
			return value, err
		}
		c.key, c.value = key, value
	}
	return c.value, nil
}

// NewBaselines prepares the views, which must not change while it is in use.
func NewBaselines(ctx context.Context, views []model.Samples, o Options) (*Baselines, error) {
	p, err := Prepare(ctx, views, o)
	if err != nil {
		return nil, err
	}
	return &Baselines{Preparation: p, views: views, options: o}, nil
}

// Fit returns the network of one baseline.
func (b *Baselines) Fit(ctx context.Context, s Settings) (*model.Network, error) {
	head, err := b.Head(ctx, s)
	if err != nil {
		return nil, err
	}
	return Network(b.views, b.Preparation.Stacks(s.Shape()), head), nil
}

// Shape returns the shape of the rows that the method works on.
func (s Settings) Shape() Shape {
	return Shape{Components: s.Components, Whitening: s.Whitening, RMS: 1}
}

// Head returns what follows the preparation in the network of Fit: a stack for
// each view, or one for all. With Preparation.Reshape it lets a tuner embed its
// validation rows without projecting them again.
func (b *Baselines) Head(ctx context.Context, s Settings) ([]model.Stack, error) {
	if err := cmp.Or(ctx.Err(), b.check(s)); err != nil {
		return nil, err
	}
	if s.Method == MethodPCA {
		return []model.Stack{nil}, nil
	}
	key := Settings{Method: s.Method, Components: s.Components, Whitening: s.Whitening, ByClass: s.ByClass}
	solve, err := b.solver.get(key, func() (solver, error) { return b.newSolver(ctx, s) })
	if err != nil {
		return nil, err
	}
	key.Ridge, key.Tie = s.Ridge, s.Tie
	p, err := b.projection.get(key, func() (*Projection, error) { return solve(s) })
	if err != nil {
		return nil, err
	}
	if s.Method == MethodWCCN {
		s.Outputs = 0
	}
	return p.Stacks(s.Outputs, s.Emphasis), nil
}

func (b *Baselines) check(s Settings) error {
	if !slices.Contains(methods, s.Method) {
		return fmt.Errorf("unknown linear method %q; there are %q", s.Method, methods)
	}
	if !(s.Ridge >= 0 && s.Tie >= 0 && s.Emphasis >= 0 && s.Whitening >= 0 && s.Whitening <= 1) || s.Components < 0 || s.Outputs < 0 {
		return errors.New("no setting of a linear method may be negative, nor whitening above 1")
	}
	if b.separate() && (s.Method == MethodPCA || s.Method == MethodWCCN || s.Method == MethodMvDA && s.Tie > 0) {
		return fmt.Errorf("with these settings %s needs views that share a feature space", s.Method)
	}
	if width := b.views[0].X.Cols; s.Method != MethodPCA && b.options.Components == 0 && width > maxJointWidth {
		return fmt.Errorf("without PCA, %s takes up to %d features, and the rows have %d", s.Method, maxJointWidth, width)
	}
	return nil
}

func (b *Baselines) separate() bool { return b.options.Separate && len(b.views) > 1 }

func (b *Baselines) newSolver(ctx context.Context, s Settings) (solver, error) {
	if b.plain == nil {
		b.plain = Apply(b.Preparation.Stacks(Shape{}), b.views)
	}
	views := b.Preparation.Reshape(b.plain, s.Shape())
	switch {
	case s.Method == MethodLDA && !b.separate():
		scatter, err := ScatterOf(ctx, views...)
		return func(s Settings) (*Projection, error) { return scatter.LDA(s.Ridge, 0) }, err
	case s.Method == MethodWCCN:
		scatter, err := ScatterOf(ctx, views...)
		return func(s Settings) (*Projection, error) { return scatter.whitening(s.Ridge) }, err
	case s.Method == MethodLDA:
		// Across feature spaces, LDA is MvDA.
		m, err := NewMvDA(ctx, views)
		return func(s Settings) (*Projection, error) { return m.Solve(s.Ridge, 0, 0) }, err
	case s.Method == MethodMvDA:
		m, err := NewMvDA(ctx, views)
		return func(s Settings) (*Projection, error) { return m.Solve(s.Ridge, s.Tie, 0) }, err
	}
	c, err := NewCorrelation(ctx, views, s.ByClass)
	if s.Method == MethodPLS {
		return func(Settings) (*Projection, error) { return c.PLS(0) }, err
	}
	return func(s Settings) (*Projection, error) { return c.CCA(s.Ridge, 0) }, err
}
