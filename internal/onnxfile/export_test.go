package onnxfile_test

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/face/onnx"
	"github.com/crossview-ml/crossview/internal/modeltest"
	"github.com/crossview-ml/crossview/internal/onnxfile"
	"github.com/crossview-ml/crossview/model"
)

func export(t *testing.T, n *model.Network, view int) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := onnxfile.Export(&file, n, view, map[string]string{"views": `["a","b"]`}); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func checkOnRuntime(t *testing.T, n *model.Network, x blas.Matrix, view int) {
	t.Helper()
	file := export(t, n, view)
	if err := onnx.Available(); err != nil && os.Getenv("CROSSVIEW_ONNXRUNTIME") == "" {
		t.Skip(err)
	}
	session, err := onnx.Load(file)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	// A single row leaves all paths but one without rows.
	for _, rows := range []int{1, x.Rows} {
		outputs, err := session.Run(onnx.Tensor{Shape: []int{rows, x.Cols}, Data: x.RowRange(0, rows).Data})
		if err != nil || !slices.Equal(outputs["embedding"].Shape, []int{rows, n.Width()}) {
			t.Fatal(outputs["embedding"].Shape, err)
		}
		got := blas.Wrap(rows, n.Width(), outputs["embedding"].Data)
		modeltest.CheckRows(t, got, func(i int) []float64 { return modeltest.Embed(n, x.Row(i), view) })
	}
}

func TestRuntimeAgreesOnRandomNetworks(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for trial := range 24 {
		paths, mean := 1+trial%3, float64(trial%2*10000)
		n, x := modeltest.Network(r, paths, 19, mean), modeltest.Gaussian(r, 20, 19, mean, 1)
		checkOnRuntime(t, n, x, paths-1)
		checkOnRuntime(t, n, x, model.UnknownView)
	}
}

func TestRuntimeAgreesOnZerosAndSmallActivations(t *testing.T) {
	x := blas.Wrap(3, 3, []float32{0, 0, 0, -12, -13, -20, -200, 200, 1})
	for _, activation := range []model.Activation{model.Linear, model.Sigmoid, model.Tanh, model.Root} {
		checkOnRuntime(t, &model.Network{Paths: []model.Path{{Width: 3, Trunk: model.Stack{{Activation: activation}}}}}, x, 0)
	}
}

func TestSharedWeightsAreWrittenOnce(t *testing.T) {
	n := modeltest.Network(rand.New(rand.NewPCG(2, 2)), 3, 5000, 0)
	if one, all := len(export(t, n, 0)), len(export(t, n, model.UnknownView)); all > 2*one {
		t.Errorf("%d bytes for one path and %d for three", one, all)
	}
}

func TestExportRefusesWhatItCannotEncode(t *testing.T) {
	n := &model.Network{Paths: []model.Path{{Width: 2}, {Width: 2}}}
	if err := onnxfile.Export(io.Discard, n, model.UnknownView, nil); !errors.Is(err, model.ErrViewNeeded) {
		t.Errorf("got %v without a view", err)
	}
	if onnxfile.Export(io.Discard, n, 2, nil) == nil || onnxfile.Export(io.Discard, &model.Network{}, 0, nil) == nil {
		t.Error("a missing path passed")
	}
}
