package evaluate

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strconv"

	"github.com/crossview-ml/crossview"
	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/face"
	"github.com/crossview-ml/crossview/internal/lists"
	"github.com/crossview-ml/crossview/match"
)

// Data is a set as it was read, and the rows that stand for it.
type Data struct {
	Source *dataset.Set
	// Result has the descriptors of Source's images, or Source itself.
	*face.Result
}

// Describe turns sets of images into rows as training would, but once for all methods
// and rounds. It takes sets of rows as they are. The first set settles what is left
// open, and only it gets mirror images and grey levels. A nil set gives no Data.
func Describe(ctx context.Context, training crossview.Options, options face.Options, sets ...*dataset.Set) ([]*Data, error) {
	var extractor *face.Extractor
	if sets[0].Images != nil {
		var err error
		if extractor, err = face.New(ctx, training.FeaturesFor(sets[0]), sets[0]); err != nil {
			return nil, err
		}
		defer extractor.Close()
	} else if !reflect.ValueOf(training.Features).IsZero() {
		return nil, errors.New("descriptors or other image settings were given, but the data holds rows of numbers, not images")
	}
	described := make([]*Data, len(sets))
	for i, set := range sets {
		switch {
		case set == nil:
		case (set.Images == nil) != (extractor == nil):
			return nil, errors.New("one data set holds images and another rows of numbers, so they cannot be compared")
		case extractor == nil:
			described[i] = &Data{set, &face.Result{Set: set, Rows: lists.Span(0, set.Len())}}
		default:
			result, err := extractor.Describe(ctx, set, options)
			if err != nil {
				return nil, err
			}
			described[i] = &Data{set, result}
		}
		options.Training, options.Grey = false, false
	}
	return described, nil
}

// Originals returns the rows that are not mirror images, without copying their features.
func (d *Data) Originals() *dataset.Set { return d.Set.Subset(lists.Span(0, d.Set.Len()-d.Mirrored)) }

// AsRead is Originals with the rows as they were read: with their images, and with
// their own views instead of any yaw bins.
func (d *Data) AsRead() *dataset.Set { return d.Source.Subset(d.Rows[:len(d.Rows)-d.Mirrored]) }

// training returns some original rows, then the mirror images of those alone.
// Labels, unless nil, replace the rows' own.
func (d *Data) training(rows, labels []int) *face.Result {
	result := &face.Result{}
	if d.Mirrored > 0 {
		result.Mirrored, rows = len(rows), slices.Repeat(rows, 2)
		for i := range result.Mirrored {
			rows[result.Mirrored+i] += d.Set.Len() - d.Mirrored
		}
	}
	result.Set, result.Rows = d.Set.Subset(rows), lists.Pick(d.Rows, rows)
	if d.Grey.Rows > 0 {
		result.Grey = d.Grey.Gather(rows)
	}
	if labels != nil {
		result.Set.Label, result.Set.Classes = slices.Repeat(labels, len(rows)/len(labels)), nil
		for class := range slices.Max(labels) + 1 {
			result.Set.Classes = append(result.Set.Classes, strconv.Itoa(class+1))
		}
	}
	return result
}

// Protocol lays a list of pairs over the original rows.
func (d *Data) Protocol(list *match.PairList, options match.ProtocolOptions) (*match.Protocol, error) {
	set := d.Originals()
	return match.NewProtocol(list, set.Name, lists.Pick(set.Classes, set.Label), options)
}
