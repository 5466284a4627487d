package crossview_test

import (
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/crossview-ml/crossview"
	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/face"
	"github.com/crossview-ml/crossview/internal/heads"
	"github.com/crossview-ml/crossview/internal/lists"
	"github.com/crossview-ml/crossview/kernels"
)

func TestViewsAreMatchedByName(t *testing.T) {
	m, test := train(t, people(0, 30), perView()), people(100, 5)
	want := embed(t, m, test)
	sideOnly := must(dataset.New(test.X[0].RowRange(2, 4), nil, []string{"side", "side"}))
	wantClose(t, embed(t, m, sideOnly).Data, want.RowRange(2, 4).Data)

	unnamed := must(m.Encode(blas.Matrix{}, test.X[0], ""))
	wantClose(t, unnamed.Data, want.Data)

	sideOnly.Views[0] = "top"
	_, err := m.EncodeSet(t.Context(), sideOnly)
	wantError(t, err, `"top"`, `"front", "side"`)
	_, err = m.EncodeRow(nil, make([]float32, 7), "side")
	wantError(t, err, "7 values", "12 values")

	anyView := train(t, people(0, 30), tiny(crossview.CRFSME))
	wantClose(t, embed(t, anyView, sideOnly).Row(0), must(anyView.EncodeRow(nil, test.Row(2), "")))
}

func TestViewsInSeparateSpaces(t *testing.T) {
	m, test := train(t, apart(people(0, 30), 9), tiny(crossview.MvDA)), apart(people(100, 10), 9)
	if got := rank1(t, m, test); got < 0.9 {
		t.Errorf("rank-1 is %g", got)
	}
	// The width alone tells these views apart.
	wantClose(t, must(m.EncodeRow(nil, test.X[1].Row(0), "")), must(m.EncodeRow(nil, test.X[1].Row(0), "side")))
	_, err := m.EncodeRow(nil, test.X[1].Row(0), "front")
	wantError(t, err, `12 values in the view "front"`, `9 values in the view "side"`)
	wantError(t, m.Export(io.Discard, ""), `"front", "side"`)
	wantError(t, m.Export(io.Discard, "top"), `"top"`)

	m = train(t, apart(people(0, 30), 12), tiny(crossview.MvDA))
	_, err = m.EncodeRow(nil, test.Row(0), "")
	wantError(t, err, "needs to be told", `"front", "side"`)
}

func TestColumnsAreMatchedByName(t *testing.T) {
	set := people(0, 30)
	set.Columns = strings.Split("a b c d e f g h i j k l", " ")
	m := train(t, set, tiny(crossview.LDA))
	want := embed(t, m, set)

	other := people(0, 30)
	other.Columns = strings.Split("L K J I H G F E D C B A", " ")
	for i := range other.Len() {
		slices.Reverse(other.Row(i))
	}
	wantClose(t, embed(t, m, other).Data, want.Data)
	other.Columns[0] = "z"
	_, err := m.EncodeSet(t.Context(), other)
	wantError(t, err, `lacks "l"`)

	set.Columns = strings.Split("1 2 3 4 5 6 7 8 9 10 11 12", " ")
	wantClose(t, embed(t, m, set).Data, want.Data)
}

func TestEncodeAllocatesNothing(t *testing.T) {
	m, x := train(t, people(0, 30), perView()), people(100, 5).X[0]
	dst := blas.New(x.Rows, m.Width())
	if n := testing.AllocsPerRun(50, func() {
		must(m.Encode(dst, x, "side"))
		must(m.EncodeRow(dst.Row(0), x.Row(0), ""))
	}); n > 0 {
		t.Errorf("%g allocations", n)
	}
}

func TestThousandGoroutinesShareAModel(t *testing.T) {
	m, test := train(t, people(0, 30), perView()), people(100, 250)
	got := blas.New(test.Len(), m.Width())
	var callers sync.WaitGroup
	for i := range test.Len() {
		callers.Go(func() { must(m.EncodeRow(got.Row(i), test.Row(i), test.Views[test.View[i]])) })
	}
	callers.Wait()
	wantClose(t, got.Data, embed(t, m, test).Data)
}

func TestImagesAreTreatedAsInTraining(t *testing.T) {
	set := heads.Render(heads.Options{Identities: 12, Yaws: []int{-30, 0, 30}, Size: 24})
	options := crossview.Options{Method: crossview.LDA, Features: must(face.Parse("hog+pixels"))}
	options.Features.Mirror, options.Validation = true, heads.Render(heads.Options{Identities: 5, Yaws: []int{0, 30}, Size: 24, Seed: 1})
	trained := train(t, set, options)
	path, _ := save(t, trained)
	m := must(crossview.Load(path))
	defer m.Close()
	if m.Info().Rows != 2*set.Len() {
		t.Errorf("trained on %d rows of %d images and their mirror images", m.Info().Rows, set.Len())
	}
	want := embed(t, trained, set)
	img := &image.Gray{Pix: set.Images.Pixels[3], Stride: 24, Rect: image.Rect(0, 0, 24, 24)}
	wantClose(t, must(m.EncodeImage(img, nil, set.Views[set.View[3]])), want.Row(3))
	wantClose(t, embed(t, m, must(m.Describe(t.Context(), set, face.Options{})).Set).Data, want.Data)

	_, err := m.EncodeRow(nil, make([]float32, 3), "")
	wantError(t, err, "expects images", "hog")
	_, err = train(t, people(0, 5), tiny(crossview.PCA)).EncodeImage(img, nil, "")
	wantError(t, err, "cannot take images")
}

func TestTrainDescribedLearnsWhatTrainDoes(t *testing.T) {
	set, options := heads.Render(heads.Options{Identities: 6, Yaws: []int{-30, 0, 30}, Size: 12}), tiny(crossview.SME)
	options.Features = must(face.Parse("pixels"))
	options.Features.Mirror = true
	described := must(must(face.New(t.Context(), options.Features, set)).Describe(t.Context(), set, face.Options{Training: true, Grey: true}))
	if m := must(crossview.TrainDescribed(t.Context(), described, options)); m.Network().Fingerprint() != train(t, set, options).Network().Fingerprint() {
		t.Error("the networks differ")
	}
}

func TestFrontalFacesResembleTheTrueOnes(t *testing.T) {
	set, options := heads.Render(heads.Options{Identities: 12, Yaws: []int{0, 50}, Size: 12}), tiny(crossview.SME)
	faces := must(train(t, set, options).Frontalize(t.Context(), set))
	var before, after float64
	for _, i := range set.ViewRows()[1] {
		before += kernels.SquaredDistance(faces.Input.Row(i), faces.Frontal.Row(i))
		after += kernels.SquaredDistance(faces.Row(i), faces.Frontal.Row(i))
	}
	if !(after < before/2) || faces.Width != 12 {
		t.Errorf("the distance to the frontal faces went from %g to %g, at a width of %d", before, after, faces.Width)
	}
}

func TestFrontalizeRows(t *testing.T) {
	set, options := people(0, 10).Subset(lists.Span(2, 40)), tiny(crossview.SME)
	var note string
	options.Note = func(message string) { note = message }
	faces := must(train(t, set, options).Frontalize(t.Context(), set))
	if !strings.Contains(note, `"p0"`) || !math.IsNaN(float64(faces.Frontal.Row(0)[0])) {
		t.Errorf("a person without a frontal row got the note %q and the face %v", note, faces.Frontal.Row(0))
	}
	if known := faces.Frontal.RowRange(2, set.Len()).Data; slices.Min(known) < 0 || slices.Max(known) > 1 {
		t.Errorf("the targets range from %g to %g", slices.Min(known), slices.Max(known))
	}
	_, err := train(t, set, tiny(crossview.PCA)).Frontalize(t.Context(), set)
	wantError(t, err, "sme", "pca")
}

// batches returns a Stream.Next that hands over a set some rows at a time.
func batches(set *dataset.Set, size int) func() (*dataset.Set, error) {
	start := 0
	return func() (*dataset.Set, error) {
		rows := lists.Span(start, min(start+size, set.Len()))
		if start += size; len(rows) == 0 {
			return nil, io.EOF
		}
		return set.Subset(rows), nil
	}
}

func TestStreamKeepsOrderAndFindsBadRows(t *testing.T) {
	m, set := train(t, people(0, 30), perView()), people(100, 25)
	want := embed(t, m, set)
	set.Views, set.View[40] = append(set.Views, "top"), 2
	set.Row(77)[0] = float32(math.Inf(1))
	var got []float32
	stream := crossview.Stream{Next: batches(set, 7), Emit: func(s *dataset.Set) error {
		got = append(got, s.X[0].Data...)
		return nil
	}}
	wantError(t, m.EncodeStream(t.Context(), stream), "row 41", `"top"`)
	wantClose(t, got, want.RowRange(0, 40).Data)

	var rejected []int
	got, stream.Next = nil, batches(set, 7)
	stream.Reject = func(bad *dataset.RowError) error {
		rejected = append(rejected, bad.Row)
		return nil
	}
	if err := m.EncodeStream(t.Context(), stream); err != nil || !slices.Equal(rejected, []int{41, 78}) {
		t.Errorf("rejected the rows %v: %v", rejected, err)
	}
	wantClose(t, got, want.Gather(slices.Concat(lists.Span(0, 40), lists.Span(41, 77), lists.Span(78, 100))).Data)

	stream.Next = batches(must(dataset.New(blas.New(3, 5), nil, nil)), 7)
	wantError(t, m.EncodeStream(t.Context(), stream), "5 values") // no one row's fault
}

func TestStreamRecyclesOnlyWhatItHasFinishedWith(t *testing.T) {
	m, set := train(t, people(0, 30), tiny(crossview.PCA)), people(100, 25)
	want, recycled := embed(t, m, set), 0
	var got []float32
	err := m.EncodeStream(t.Context(), crossview.Stream{
		Next: batches(set, 9),
		Recycle: func(batch *dataset.Set) {
			recycled += batch.Len()
			clear(batch.X[0].Data)
		},
		Emit: func(s *dataset.Set) error {
			got = append(got, s.X[0].Data...)
			return nil
		},
	})
	if wantClose(t, got, want.Data); err != nil || recycled != set.Len() {
		t.Errorf("recycled %d rows: %v", recycled, err)
	}
}

func TestStreamEndsWhileItsSourceWaits(t *testing.T) {
	m, full := train(t, people(0, 10), tiny(crossview.PCA)), errors.New("the disk is full")
	for _, want := range []error{full, context.Canceled} {
		ctx, cancel := context.WithCancel(t.Context())
		source := make(chan *dataset.Set, 1)
		source <- people(0, 1)
		err := m.EncodeStream(ctx, crossview.Stream{
			Next: func() (*dataset.Set, error) {
				if batch := <-source; batch != nil {
					return batch, nil
				}
				return nil, io.EOF
			},
			Emit: func(*dataset.Set) error {
				if errors.Is(want, full) {
					return full
				}
				cancel()
				return nil
			},
		})
		cancel()
		if close(source); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func TestLoadRefusesDamage(t *testing.T) {
	path, content := save(t, train(t, people(0, 10), tiny(crossview.LDA)))
	for i, damaged := range []string{"", content[:len(content)/2], content[:len(content)-1] + "!", strings.Replace(content, "front", "frint", 1)} {
		name := fmt.Sprint(path, i)
		if err := os.WriteFile(name, []byte(damaged), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := crossview.Load(name)
		wantError(t, err, name)
	}
}
