// Package checkpoint saves the state of a training run, so that another process
// can carry on from it.
package checkpoint

import (
	"encoding/json"
	"fmt"
	"io"
	"math"

	"github.com/crossview-ml/crossview/internal/atomicfile"
	"github.com/crossview-ml/crossview/internal/tensorfile"
	"github.com/crossview-ml/crossview/model/fit"
)

// Kind is the kind of file that holds a checkpoint.
const Kind tensorfile.Kind = "checkpoint"

// State is what a checkpoint holds.
type State struct {
	// Data and Settings are hashes of what the run was given. The stages serve
	// only a run that is given the same.
	Data     string                `json:"data"`
	Settings string                `json:"settings"`
	Stages   map[string]*fit.Stage `json:"stages"`
}

const stateKey = "state"

func vectorName(stage string, i int) string { return fmt.Sprintf("%s.%d", stage, i) }

// Write replaces the file at path with the state, whole or not at all.
func Write(path string, state State) error {
	file := &tensorfile.File{Kind: Kind, Tensors: map[string]tensorfile.Tensor{}}
	stages := map[string]*fit.Stage{}
	for name, stage := range state.Stages {
		for i, vector := range stage.Vectors {
			file.Tensors[vectorName(name, i)] = tensorfile.Tensor{Shape: []int{len(vector)}, Float32: vector}
		}
		saved := *stage
		if !(math.Abs(saved.Loss) <= math.MaxFloat64) {
			saved.Loss = 0 // a stage that has taken no step has no loss, and JSON has no NaN
		}
		stages[name] = &saved
	}
	state.Stages = stages
	text, err := json.Marshal(state)
	if err != nil {
		return err
	}
	file.Metadata = map[string]string{stateKey: string(text)}
	return atomicfile.Write(path, func(w io.Writer) error { return tensorfile.Write(w, file) })
}

// Read reads the checkpoint at path.
func Read(path string) (State, error) {
	var state State
	file, err := tensorfile.Open(path, Kind)
	if err != nil {
		return state, err
	}
	if err := json.Unmarshal([]byte(file.Metadata[stateKey]), &state); err != nil {
		return state, fmt.Errorf("%s: the checkpoint is damaged: %w", path, err)
	}
	for name, stage := range state.Stages {
		if stage == nil || stage.Step < 0 {
			return state, fmt.Errorf("%s: the checkpoint's stage %q is damaged", path, name)
		}
		for i := 0; ; i++ {
			tensor, found := file.Tensors[vectorName(name, i)]
			if !found {
				break
			}
			stage.Vectors = append(stage.Vectors, tensor.Float32)
		}
	}
	return state, nil
}
