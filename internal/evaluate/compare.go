package evaluate

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/crossview-ml/crossview"
	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/match"
)

// Comparison is the outcome of an Experiment.
type Comparison struct {
	// Protocol says how training and test were chosen, and Matching, unless pairs
	// were verified, what was matched against what.
	Protocol  string `json:"protocol"`
	Matching  string `json:"matching,omitempty"`
	ClosedSet bool   `json:"closed_set"`
	Metric    Metric `json:"metric"`
	Rounds    int    `json:"rounds"`
	// Spread says what the standard errors are taken over.
	Spread string `json:"standard_error_over"`
	// Baseline names the best of the contenders that are not neural, if there is one.
	Baseline  string      `json:"baseline,omitempty"`
	Standings []*Standing `json:"methods"`
	Notes     []string    `json:"notes,omitempty"`
	// Tested has the rows of the first round's test as they were read, which the
	// standings' details refer to. With pairs it has all rows.
	Tested *dataset.Set `json:"-"`

	oneTest bool
}

// Standing is one contender's result.
type Standing struct {
	Name  string         `json:"name"`
	Score match.Estimate `json:"score"`
	// Difference is from the baseline, with a standard error that is paired.
	Difference *match.Estimate `json:"difference,omitempty"`
	// Means has the mean of each figure: rank-1 and mAP, or accuracy, AUC and EER.
	Means  map[Metric]float64 `json:"means"`
	Rounds []float64          `json:"rounds"`
	// Layers has DCAN's score after each layer, as far as every round had one.
	Layers []match.Estimate `json:"layers,omitempty"`
	// Seconds is the mean time of a training, with its choice of settings.
	Seconds float64 `json:"fit_seconds"`

	// Identification is the first round's, and Verification that of all folds.
	Identification *Identification     `json:"-"`
	Verification   *match.Verification `json:"-"`
	// Losses and Embeddings, by layer, are the first round's in a detailed experiment.
	Losses     []Loss      `json:"-"`
	Embeddings []match.Set `json:"-"`

	marks  series
	layers []series
	folds  []match.FoldResult
}

// Loss is the loss at each step of one stage of training.
type Loss struct {
	Name   string
	Values []float64
}

// Compare trains and tests each contender in each round of the experiment.
func Compare(ctx context.Context, e *Experiment, contenders []Contender) (*Comparison, error) {
	c, err := e.describe()
	if err != nil || len(contenders) == 0 {
		return c, err
	}
	for _, contender := range contenders {
		if err := contender.Applies(e.Data); err != nil {
			return nil, fmt.Errorf("%s does not apply: %w", contender.Name, err)
		}
		c.Standings = append(c.Standings, &Standing{Name: contender.Name, Means: map[Metric]float64{}})
	}
	for i := range c.Rounds {
		r, err := e.round(i)
		if err != nil {
			return nil, err
		}
		if i == 0 {
			c.Tested = r.source
		}
		for j, contender := range contenders {
			if err := c.play(ctx, e, r, contender, c.Standings[j]); err != nil {
				return nil, fmt.Errorf("%s, %s: %w", contender.Name, r.name, err)
			}
		}
	}
	return c, c.rank(contenders)
}

// play adds one round to a contender's standing.
func (c *Comparison) play(ctx context.Context, e *Experiment, r round, contender Contender, s *Standing) error {
	detailed := e.Detailed && len(s.marks) == 0
	trained, err := c.train(ctx, e, r, contender, s)
	if err != nil {
		return err
	}
	for layer, embed := range trained.layers {
		t, err := c.test(ctx, e, r, embed, 0)
		if err != nil {
			return err
		}
		if layer == len(s.layers) {
			s.layers = append(s.layers, nil)
		}
		s.layers[layer] = append(s.layers[layer], t.mark)
		if detailed && t.identification != nil {
			s.Embeddings = append(s.Embeddings, t.identification.Embeddings())
		}
	}
	t, err := c.test(ctx, e, r, trained.embed, trained.parts)
	if err != nil {
		return err
	}
	s.marks, s.Rounds = append(s.marks, t.mark), append(s.Rounds, t.mark.value)
	for metric, value := range t.figures {
		s.Means[metric] += value / float64(c.Rounds)
	}
	if r.fold != nil {
		s.folds = append(s.folds, t.fold)
	} else if s.Identification == nil {
		s.Identification, c.Matching = t.identification, t.identification.Protocol
	}
	return nil
}

func (c *Comparison) train(ctx context.Context, e *Experiment, r round, contender Contender, s *Standing) (*trained, error) {
	if contender.is(Input) {
		return &trained{embed: plain}, nil
	}
	if r.train == nil {
		return nil, errors.New("nobody outside the fold has enough images to train on; see --min-images")
	}
	progress := func(p crossview.Progress) {
		if e.Detailed && len(s.marks) == 0 {
			s.recordLoss(p)
		}
		if e.Progress != nil {
			p.Stage = fmt.Sprintf("%d/%d %s: %s", len(s.marks)+1, c.Rounds, contender.Name, p.Stage)
			e.Progress(p)
		}
	}
	start := time.Now()
	defer func() { s.Seconds += time.Since(start).Seconds() / float64(c.Rounds) }()
	return contender.train(ctx, r.train, len(s.marks), e.ClosedSet, progress)
}

func (s *Standing) recordLoss(p crossview.Progress) {
	if p.Stage == triedStage { // the losses so far were not those of the final fit
		s.Losses = nil
		return
	}
	if len(s.Losses) == 0 || s.Losses[len(s.Losses)-1].Name != p.Stage {
		s.Losses = append(s.Losses, Loss{Name: p.Stage})
	}
	last := &s.Losses[len(s.Losses)-1]
	last.Values = append(last.Values, p.Loss)
}

// testResult is how one embedding did in one round.
type testResult struct {
	mark           mark
	figures        map[Metric]float64
	identification *Identification
	fold           match.FoldResult
}

func (c *Comparison) test(ctx context.Context, e *Experiment, r round, embed embedder, parts int) (t testResult, err error) {
	if r.fold != nil {
		encoder := match.Encoder{Embed: func(_ context.Context, rows []int) (blas.Matrix, error) {
			embedded, err := embed(e.Data.Set.Subset(rows))
			if err != nil {
				return blas.Matrix{}, err
			}
			return embedded.X[0], nil
		}}
		if e.Fuse {
			encoder.Parts = parts
		}
		t.fold, err = r.fold.Evaluate(ctx, encoder)
		t.mark, t.figures = markPairs(t.fold), map[Metric]float64{Accuracy: t.fold.Accuracy, AUC: t.fold.AUC, EER: t.fold.EER}
		return t, err
	}
	embedded, err := embed(r.test)
	if err != nil {
		return t, err
	}
	// The test has the data's own views, not the yaw bins that a model may use.
	id, err := Identify(ctx, r.source.WithFeatures(embedded.X[0]), e.Gallery)
	if err != nil {
		return t, err
	}
	return testResult{mark: markProbes(id, c.Metric, c.ClosedSet), figures: map[Metric]float64{Rank1: id.Rank1, MAP: id.MAP}, identification: id}, nil
}

// rank sums up the rounds, and sets each contender beside the best baseline.
func (c *Comparison) rank(contenders []Contender) (err error) {
	var best *Standing
	for i, s := range c.Standings {
		s.Score = s.marks.estimate(c.oneTest)
		for _, layer := range s.layers {
			if len(layer) == c.Rounds {
				s.Layers = append(s.Layers, layer.estimate(c.oneTest))
			}
		}
		if s.folds != nil {
			if s.Verification, err = match.Summarize(s.folds); err != nil {
				return err
			}
		}
		if !contenders[i].neural() && (best == nil || s.Score.Mean > best.Score.Mean) {
			best = s
		}
	}
	if best != nil {
		c.Baseline = best.Name
		for _, s := range c.Standings {
			if s != best {
				s.Difference = new(c.Difference(s, best))
			}
		}
	}
	if v := c.Standings[0].Verification; v != nil {
		c.Notes = append(c.Notes, ThresholdNotes(v)...)
	}
	return nil
}

// Difference returns by how much one standing is above another, with the standard
// error of the differences on the same tests.
func (c *Comparison) Difference(s, from *Standing) match.Estimate {
	return s.marks.minus(from.marks).estimate(c.oneTest)
}
