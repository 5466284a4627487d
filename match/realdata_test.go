package match

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/internal/lists"
	"github.com/crossview-ml/crossview/internal/simdtest"
	"github.com/crossview-ml/crossview/kernels"
)

func dataPath(t *testing.T, name string) string {
	t.Helper()
	folder := os.Getenv("CROSSVIEW_DATA")
	if folder == "" {
		t.Skip("CROSSVIEW_DATA is not set")
	}
	return filepath.Join(folder, name)
}

func publishedPairs(t *testing.T, name string) *PairList {
	t.Helper()
	return must(readPairs(string(must(os.ReadFile(dataPath(t, name))))))
}

// descriptors returns LFW's CNN descriptors at unit length.
func descriptors(t *testing.T) (*dataset.Set, Set) {
	t.Helper()
	data := must(dataset.Read(dataset.Options{}, dataPath(t, "lfw/dlib128.npz")))
	for i := range data.X[0].Rows {
		kernels.Normalize(data.X[0].Row(i), 1)
	}
	return data, Set{X: data.X[0], Label: data.Label}
}

func TestLFWTenFolds(t *testing.T) {
	data, set := descriptors(t)
	list := publishedPairs(t, "lfw/pairs.txt")
	p := must(NewProtocol(list, data.Name, lists.Pick(data.Classes, data.Label), ProtocolOptions{}))
	for _, fold := range p.Folds {
		checkApart(t, fold)
	}
	v := must(p.Score(t.Context(), set.X))
	t.Logf("accuracy %+v, AUC %+v, EER %+v, %+v", v.Accuracy, v.AUC, v.EER, must(v.ROC.AtFAR(1e-3)))
	near(t, "accuracy", v.Accuracy.Mean, 0.978, 0.003)

	data = must(dataset.Read(dataset.Options{}, dataPath(t, "lfw/grey64.npz")))
	first := must(NewProtocol(list, data.Name, lists.Pick(data.Classes, data.Label), ProtocolOptions{})).Folds[0]
	t.Logf("on all images, fold 1 trains on %d of %d people and tunes on %d pairs", len(first.Train), slices.Max(first.Label)+1, len(first.tuning))
	checkApart(t, first)
}

func TestLFWFolderOfOneFold(t *testing.T) {
	data := must(dataset.Read(dataset.Options{}, dataPath(t, "lfw/fold1")))
	p := must(NewProtocol(publishedPairs(t, "lfw/pairs.txt"), data.Name, lists.Pick(data.Classes, data.Label), ProtocolOptions{Fold: 1}))
	if fold := must(p.Score(t.Context(), unitRows(1, data.Len(), 8))).Folds[0]; !fold.WithinFold || len(fold.Pairs) != 600 {
		t.Errorf("got %+v", fold)
	}
}

// The frames are generated; only their names follow the published list.
func TestYouTubeFacesSplits(t *testing.T) {
	list := publishedPairs(t, "ytf/splits.txt")
	if list.Folds != 10 || len(list.Pairs) != 5000 {
		t.Fatalf("read %d pairs in %d folds", len(list.Pairs), list.Folds)
	}
	if got := runVideo(t, list, film(list, func(item Item) int { return 20 + 6*item.Number })); slices.Min(got) < 0.95 {
		t.Errorf("accuracies are %v", got)
	}
}

func TestCalibrationHoldsOnOtherLFWPeople(t *testing.T) {
	_, set := descriptors(t)
	rowsOf, _ := groups(set.Label)
	random := rand.New(rand.NewPCG(1, 2))
	var pairRates, galleryRates []float64
	for range 20 {
		random.Shuffle(len(rowsOf), func(i, j int) { rowsOf[i], rowsOf[j] = rowsOf[j], rowsOf[i] })
		first, second := rowsOf[:len(rowsOf)/2], rowsOf[len(rowsOf)/2:]
		known, others := set.Select(slices.Concat(first...)), set.Select(slices.Concat(second...))
		c := must(Calibrate(t.Context(), known, known, 1e-2))
		pairRates = append(pairRates, must(Verify(t.Context(), others, others)).At(c.Threshold).FAR)

		enrolled := set.Select(slices.Concat(second[:50]...))
		open := must(must(Identify(t.Context(), others, enrolled)).OpenSet())
		galleryRates = append(galleryRates, open.At(must(c.ForGallery(enrolled.X.Rows))).FAR)
	}
	pairs, galleries := MeanOf(pairRates), MeanOf(galleryRates)
	t.Logf("pairs %+v, from %.4f to %.4f; galleries %+v", pairs, slices.Min(pairRates), slices.Max(pairRates), galleries)
	if math.Abs(pairs.Mean-1e-2) > 3*pairs.StandardError || galleries.Mean > 1e-2+3*galleries.StandardError {
		t.Error("the rate does not hold")
	}
}

func TestSearchEqualsAScanOnLFW(t *testing.T) {
	_, set := descriptors(t)
	simdtest.EachTier(t, func(t *testing.T) {
		checkSearch(t, set.X, nil, set.X.RowRange(0, 200), 10)
	})
}
