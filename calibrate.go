package crossview

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sort"

	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/internal/lists"
	"github.com/crossview-ml/crossview/match"
)

// people holds a short hash of each training label, sorted. It answers whether a
// given label was seen, and lists none. Of unseen labels, about one in 2^32/classes
// is taken for seen, which only keeps that person out of a calibration.
type people []byte

const hashBytes = 4

func hashPerson(label string) uint32 {
	sum := sha256.Sum256([]byte(label))
	return binary.BigEndian.Uint32(sum[:])
}

func hashPeople(labels []string) (p people) {
	hashes := make([]uint32, len(labels))
	for i, label := range labels {
		hashes[i] = hashPerson(label)
	}
	slices.Sort(hashes)
	for _, hash := range hashes {
		p = binary.BigEndian.AppendUint32(p, hash)
	}
	return p
}

// TrainedOn reports whether training saw rows with this label.
func (m *Model) TrainedOn(label string) bool {
	want := int64(hashPerson(label))
	_, found := sort.Find(len(m.people)/hashBytes, func(i int) int {
		return int(want - int64(binary.BigEndian.Uint32(m.people[i*hashBytes:])))
	})
	return found
}

// CalibrateOptions control [Model.Calibrate].
type CalibrateOptions struct {
	// FAR is the share of pairs of different people that may be accepted.
	FAR float64
	// GalleryView, unless empty, keeps to pairs of a row in that view and a row in
	// another. Otherwise all pairs are used.
	GalleryView string
	// NewPeople vouches that nobody in the set was trained on, whatever their labels:
	// for sets that each number their people from the start.
	NewPeople bool
	// Note, unless nil, is told how many people were left out.
	Note func(message string)
}

// Calibrate gives the model the threshold for a false accept rate, measured on a
// labelled set. People whom training saw are left out, since they would make the
// threshold too lax. The fingerprint, and so every gallery, stays valid.
func (m *Model) Calibrate(ctx context.Context, set *dataset.Set, options CalibrateOptions) (*match.Calibration, error) {
	if err := checkLabelled(set); err != nil {
		return nil, err
	}
	set, err := m.withoutTrainingPeople(set, options)
	if err != nil {
		return nil, err
	}
	if set, err = m.EncodeSet(ctx, set); err != nil {
		return nil, err
	}
	probes := match.Set{X: set.X[0], Label: set.Label}
	enrolled := probes
	if view := options.GalleryView; view != "" {
		all := lists.Span(0, set.Len())
		inView := rowsInView(set, all, view)
		if len(inView) == 0 || len(inView) == len(all) {
			return nil, fmt.Errorf("there must be rows both in the gallery view %q and in another; the views are %s", view, quoted(set.Views))
		}
		others := slices.DeleteFunc(all, func(i int) bool { return set.Views[set.View[i]] == view })
		probes, enrolled = probes.Select(others), probes.Select(inView)
	}
	calibration, err := match.Calibrate(ctx, probes, enrolled, options.FAR)
	if err != nil {
		return nil, err
	}
	m.calibration.Store(calibration)
	return calibration, nil
}

// ErrTrainingPeople is returned for a calibration set with nobody new in it.
var ErrTrainingPeople = errors.New("training saw every label in the data, and a threshold must be measured on other people")

func (m *Model) withoutTrainingPeople(set *dataset.Set, options CalibrateOptions) (*dataset.Set, error) {
	if options.NewPeople {
		return set, nil
	}
	seen := make([]bool, len(set.Classes))
	for class, label := range set.Classes {
		seen[class] = m.TrainedOn(label)
	}
	leftOut := map[int]bool{}
	var kept []int
	for i, class := range set.Label {
		if seen[class] {
			leftOut[class] = true
		} else {
			kept = append(kept, i)
		}
	}
	if kept == nil {
		return nil, ErrTrainingPeople
	}
	if len(leftOut) > 0 && options.Note != nil {
		options.Note(fmt.Sprintf("left out %d rows of %d people whom training saw", set.Len()-len(kept), len(leftOut)))
	}
	return set.Subset(kept), nil
}

// Calibration returns the model's threshold and the counts behind it, or nil.
func (m *Model) Calibration() *match.Calibration { return m.calibration.Load() }
