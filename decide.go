package crossview

import (
	"context"
	"fmt"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/kernels"
	"github.com/crossview-ml/crossview/match/gallery"
)

// Decision is what a score means under the model's threshold.
type Decision string

// The decisions. A model that has not been calibrated always gives Undecided.
const (
	Undecided Decision = ""
	// Same and Different answer whether two embeddings show one person.
	Same      Decision = "same"
	Different Decision = "different"
	// Known and Unknown answer whether a probe shows someone in a gallery.
	Known   Decision = "known"
	Unknown Decision = "unknown"
)

// Verdict is the comparison of two embeddings.
type Verdict struct {
	Score    float32  `json:"score"`
	Decision Decision `json:"decision,omitempty"`
}

// Verify compares two of the model's embeddings. It panics if they differ in length.
func (m *Model) Verify(a, b []float32) Verdict {
	verdict := Verdict{Score: float32(kernels.Dot(a, b))}
	if c := m.Calibration(); c != nil {
		if verdict.Decision = Different; verdict.Score >= c.Threshold {
			verdict.Decision = Same
		}
	}
	return verdict
}

// Identification is the answer for one probe.
type Identification struct {
	Decision Decision `json:"decision,omitempty"`
	// Person is the first candidate's, if the decision is Known.
	Person string `json:"person,omitempty"`
	// Candidates has the most similar people, best first, whatever the decision.
	Candidates []gallery.Candidate `json:"candidates"`
}

// Identify searches a gallery of this model's for each of the embeddings, and keeps
// the top candidates. A calibrated model decides with a threshold that allows for
// the gallery's size; [match.Calibration.ForGallery] gives that threshold, and says
// whether the calibration had enough pairs to promise the rate.
func (m *Model) Identify(ctx context.Context, g *gallery.Gallery, embeddings blas.Matrix, top int) ([]Identification, error) {
	if g.Model() != m.Fingerprint() {
		return nil, &gallery.WrongModelError{Path: "in memory", Enrolled: g.Model(), Given: m.Fingerprint()}
	}
	if top < 1 {
		return nil, fmt.Errorf("the number of candidates is %d, but must be at least 1", top)
	}
	found, err := g.Search(ctx, embeddings, top)
	if err != nil {
		return nil, err
	}
	answers := make([]Identification, len(found))
	for i, candidates := range found {
		answers[i].Candidates = candidates
	}
	if c := m.Calibration(); c != nil {
		threshold, _ := c.ForGallery(g.Rows()) // after an error it is the strictest one known
		for i, candidates := range found {
			if answers[i].Decision = Unknown; candidates[0].Score >= threshold {
				answers[i].Decision, answers[i].Person = Known, candidates[0].Person
			}
		}
	}
	return answers, nil
}
