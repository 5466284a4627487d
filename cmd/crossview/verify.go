package main

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/crossview-ml/crossview"
	"github.com/crossview-ml/crossview/dataset"
)

func verifyCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "verify MODEL A B",
		Short: "Score two images or rows, and say whether they show one person",
		Long: `Print the score of A and B and, if the model is calibrated, the decision "same" or
"different". Files of many rows are compared row by row, or one row with all the
other's; --json then prints a line for each pair. Either decision exits with 0.`,
		Example: "  crossview verify model.safetensors passport.jpg visitor.jpg",
		Args:    arguments(3, 3),
	}
	data := addDataFlags(a, command)
	command.RunE = func(command *cobra.Command, args []string) error {
		model, err := data.load(args[0])
		if err != nil {
			return err
		}
		defer model.Close()
		pairs, err := verify(command.Context(), data, model, args[1], args[2])
		if err != nil {
			return err
		}
		if model.Calibration() == nil {
			a.warn(uncalibrated)
		}
		return a.printVerdicts(pairs)
	}
	return command
}

type verifiedPair struct {
	A string `json:"a"`
	B string `json:"b"`
	crossview.Verdict
	Threshold *float32 `json:"threshold,omitempty"`
}

func verify(ctx context.Context, data *dataFlags, model *crossview.Model, pathA, pathB string) ([]verifiedPair, error) {
	a, err := data.embed(ctx, model, pathA)
	if err != nil {
		return nil, err
	}
	b, err := data.embed(ctx, model, pathB)
	if err != nil {
		return nil, err
	}
	if a.Len() != b.Len() && min(a.Len(), b.Len()) > 1 {
		return nil, fmt.Errorf("%s has %d rows and %s has %d; they need as many each, or one of them a single row", pathA, a.Len(), pathB, b.Len())
	}
	name := func(set *dataset.Set, path string, row int) string {
		if set.Name != nil {
			return set.Name[row]
		}
		return fmt.Sprintf("%s:%d", path, row+1)
	}
	pairs := make([]verifiedPair, max(a.Len(), b.Len()))
	for pair := range pairs {
		i, j := pair%a.Len(), pair%b.Len()
		pairs[pair] = verifiedPair{A: name(a, pathA, i), B: name(b, pathB, j), Verdict: model.Verify(a.Row(i), b.Row(j))}
		if calibration := model.Calibration(); calibration != nil {
			pairs[pair].Threshold = &calibration.Threshold
		}
	}
	return pairs, nil
}

func (a *app) printVerdicts(pairs []verifiedPair) error {
	if a.clearProgress(); a.json {
		encoder := json.NewEncoder(a.stdout)
		for _, pair := range pairs {
			if err := encoder.Encode(pair); err != nil {
				return err
			}
		}
		return nil
	}
	rows := [][]string{{"a", "b", "score"}}
	if pairs[0].Threshold != nil {
		rows[0] = append(rows[0], "threshold", "decision")
	}
	for _, pair := range pairs {
		row := []string{pair.A, pair.B, fmt.Sprintf("%.4f", pair.Score)}
		if pair.Threshold != nil {
			row = append(row, fmt.Sprintf("%.4f", *pair.Threshold), string(pair.Decision))
		}
		rows = append(rows, row)
	}
	a.table(rows)
	return nil
}
