package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/crossview-ml/crossview"
	"github.com/crossview-ml/crossview/face"
	"github.com/crossview-ml/crossview/internal/atomicfile"
	"github.com/crossview-ml/crossview/internal/evaluate"
	"github.com/crossview-ml/crossview/internal/heads"
	"github.com/crossview-ml/crossview/internal/report"
)

type demoCall struct {
	*app
	heads  heads.Options
	report string
}

func demoCommand(a *app) *cobra.Command {
	c := &demoCall{app: a}
	command := &cobra.Command{
		Use:   "demo",
		Short: "Train and match on synthetic heads; needs no data",
		Long: `Render synthetic 3-D heads in several poses, train the default method on some of
them, and identify the others from their frontal images. Raw pixels, PCA and the
best linear method take the same test.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return c.run(command.Context()) },
	}
	flags := command.Flags()
	flags.StringVar(&c.report, "report", "", "HTML `FILE` for the report (default a new file in the temporary folder)")
	flags.IntVar(&c.heads.Identities, "identities", 200, "`N` heads to render, of which a third are for the test")
	flags.Uint64Var(&c.heads.Seed, "seed", 0, "`N` that decides the heads and every other random choice")
	return command
}

func (c *demoCall) run(ctx context.Context) error {
	const fewest, most = 12, 10000
	switch {
	case c.heads.Identities < fewest || c.heads.Identities > most:
		return usagef("--identities must be from %d to %d", fewest, most)
	case isStdout(c.report):
		return usagef("the report cannot go to stdout, which has the result")
	case c.report != "":
		if err := atomicfile.Check(c.report); err != nil {
			return err
		}
	}
	comparison, err := c.train(ctx)
	if err != nil {
		return err
	}
	tested := len(evaluate.ClassesOf(comparison.Tested))
	about := []string{
		fmt.Sprintf("The data is synthetic: %d rendered heads in %d poses. Real faces are harder.", c.heads.Identities, len(comparison.Tested.Views)),
		fmt.Sprintf("Training saw %d of them. The other %d are identified from a gallery of their frontal images.", c.heads.Identities-tested, tested),
	}
	tables := []report.Table{poseTable(comparison)}
	byPose := map[string][]evaluate.ViewSummary{}
	for _, s := range comparison.Standings {
		byPose[s.Name] = s.Identification.ByView
	}
	result := struct {
		Synthetic bool `json:"synthetic"`
		*evaluate.Comparison
		ByPose map[string][]evaluate.ViewSummary `json:"by_pose"`
		Report string                            `json:"report,omitempty"`
	}{Synthetic: true, Comparison: comparison, ByPose: byPose}
	if err = c.chooseReport(); err == nil {
		err = writeComparison(ctx, c.report, "The crossview demo, on synthetic heads", comparison, tables, about)
	}
	if err == nil {
		result.Report = c.report
	}
	return errors.Join(err, c.result(result, func() {
		for _, line := range append(about, "") {
			c.printf("%s", line)
		}
		if c.printTables(tables); result.Report != "" {
			c.printf("")
			c.printf("For plots and the worst mistakes, open %s", result.Report)
		}
	}))
}

func (c *demoCall) train(ctx context.Context) (*evaluate.Comparison, error) {
	data, err := evaluate.Describe(ctx, crossview.Options{}, face.Options{Training: true}, heads.Render(c.heads))
	if err != nil {
		return nil, err
	}
	contender := func(name string, method crossview.Method) evaluate.Contender {
		return evaluate.Contender{Name: name, Options: crossview.Options{Method: method, Seed: c.heads.Seed}}
	}
	return evaluate.Compare(ctx, &evaluate.Experiment{
		Data: data[0], Splits: 1, TestShare: 1.0 / 3, Gallery: evaluate.Gallery{View: "0"},
		Seed: c.heads.Seed, Detailed: true, Progress: c.progress,
	}, []evaluate.Contender{
		contender("raw pixels", evaluate.Input), contender("PCA", crossview.PCA),
		contender("best linear", crossview.BestLinear), contender("CRF-SME", crossview.CRFSME),
	})
}

// chooseReport takes a name that no file has, unless the user gave one.
func (c *demoCall) chooseReport() error {
	if c.report != "" {
		return nil
	}
	file, err := os.CreateTemp("", "crossview-demo-*.html")
	if err != nil {
		return err
	}
	c.report = file.Name()
	return file.Close()
}

func poseTable(c *evaluate.Comparison) report.Table {
	t := report.Table{Title: "Rank-1 on unseen heads, by the probe's pose", Header: []string{"method", "all poses"}}
	for _, view := range c.Standings[0].Identification.ByView {
		t.Header = append(t.Header, view.View+"°")
	}
	t.Header = append(t.Header, "training")
	for _, s := range c.Standings {
		row := []string{s.Name, withError(s.Score)}
		for _, view := range s.Identification.ByView {
			row = append(row, percent(view.Rank1))
		}
		t.Rows = append(t.Rows, append(row, trainingTime(s)))
	}
	return t
}
