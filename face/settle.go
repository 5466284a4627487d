package face

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/internal/pool"
)

const (
	// largestSettledSide is the side of the paper's crops. More adds width, not accuracy.
	largestSettledSide = 128
	// settlingImages is how many training images New looks at.
	settlingImages = 64
)

// New settles what the settings leave open from the training images, and returns
// their extractor. Unless given, the working size is 112x112 with a detector, and
// otherwise that of the median image, shrunk to at most 128 pixels a side.
func New(ctx context.Context, settings Settings, training *dataset.Set) (*Extractor, error) {
	images, err := newSource(training)
	if err != nil {
		return nil, err
	}
	s := settings.clone()
	if len(training.Views) > 1 {
		s.YawBins = nil
	}
	if err := s.settleSize(images); err != nil {
		return nil, err
	}
	if err := s.settleLandmarks(images); err != nil {
		return nil, err
	}
	if err := s.checkMirrorViews(training.Views); err != nil {
		return nil, err
	}
	e, err := Open(s)
	if err != nil {
		return nil, err
	}
	if err := e.dropEmptyYawBins(ctx, images); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

// sample returns rows from all over the set. The golden ratio keeps them out of
// step with any order that repeats, such as that of the poses.
func (s source) sample() []int {
	rows := make([]int, min(s.count, settlingImages))
	for i := range rows {
		rows[i] = i
		if s.count > settlingImages {
			rows[i] = int(math.Mod(float64(i)*math.Phi, 1) * float64(s.count))
		}
	}
	return rows
}

func (s *Settings) settleSize(images source) error {
	if s.Width != 0 || s.Height != 0 {
		return nil
	}
	if s.detects() {
		s.Width, s.Height = arcFaceSide, arcFaceSide
		return nil
	}
	var sizes []image.Point
	for _, row := range images.sample() {
		size, err := images.size(row)
		if err != nil {
			return err
		}
		sizes = append(sizes, size)
	}
	slices.SortFunc(sizes, func(a, b image.Point) int { return cmp.Or(a.X*a.Y-b.X*b.Y, a.X-b.X) })
	median := sizes[len(sizes)/2]
	scale := min(1, largestSettledSide/float64(max(median.X, median.Y)))
	s.Width = max(1, int(math.Round(scale*float64(median.X))))
	s.Height = max(1, int(math.Round(scale*float64(median.Y))))
	return nil
}

// settleLandmarks asks later images for landmarks only if they have a use.
func (s *Settings) settleLandmarks(images source) error {
	all := images.Images.Landmarks
	s.Landmarks = 0
	if all == nil {
		return nil
	}
	count := len(slices.MaxFunc(all, func(a, b []float32) int { return len(a) - len(b) })) / 2
	giveKeyPoints := keyPointSources[count] != nil && !s.detects() && (s.uses(ONNX) || len(s.YawBins) > 0)
	if !giveKeyPoints && !s.uses(Patches, HLBP) {
		return nil
	}
	s.Landmarks = count
	for row, landmarks := range all {
		if len(landmarks) != 2*count || !finite(landmarks) {
			return fmt.Errorf("%s: the image lacks some of the %d landmarks that others have", images.name(row), count)
		}
	}
	if s.mirrorsLandmarks() && s.MirrorLandmarks == nil && count <= maxLandmarks {
		s.MirrorLandmarks = landmarkPartners(all)
	}
	return nil
}

func (s *Settings) checkMirrorViews(views []string) error {
	partners := make(map[string]string)
	for a, b := range s.MirrorViews {
		if !slices.Contains(views, a) && !slices.Contains(views, b) {
			return fmt.Errorf("neither of the mirror views %q and %q is among the data's views, %q", a, b, views)
		}
		if cmp.Or(partners[a], b) != b || cmp.Or(partners[b], a) != a {
			return fmt.Errorf("the view %q or %q is given two mirror images", a, b)
		}
		partners[a], partners[b] = b, a
	}
	return nil
}

// dropEmptyYawBins keeps the bins in which a sample of the training images falls.
// Otherwise a later image could land in a view that the model never saw.
func (e *Extractor) dropEmptyYawBins(ctx context.Context, images source) error {
	bins := slices.Compact(slices.Sorted(slices.Values(e.settings.YawBins)))
	if len(bins) == 0 {
		return nil
	}
	rows := images.sample()
	found := make([]*crops, len(rows))
	pool.Run(len(rows), func(i int) {
		if ctx.Err() == nil {
			found[i], _ = e.cropRow(images, rows[i]) // Describe reports the faults
		}
	})
	var filled []int
	for _, c := range found {
		if c != nil {
			filled = append(filled, bins[nearestBin(bins, c.yaw)])
		}
	}
	if filled != nil {
		bins = slices.Compact(slices.Sorted(slices.Values(filled)))
	}
	e.settings.YawBins = bins
	return ctx.Err()
}
