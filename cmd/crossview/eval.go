package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/crossview-ml/crossview"
	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/face"
	"github.com/crossview-ml/crossview/internal/atomicfile"
	"github.com/crossview-ml/crossview/internal/evaluate"
	"github.com/crossview-ml/crossview/internal/report"
	"github.com/crossview-ml/crossview/internal/tensorfile"
	"github.com/crossview-ml/crossview/match"
)

type evalCall struct {
	*dataFlags
	protocol     *protocolFlags
	galleryPaths []string
	fars         []float64
	scores       string
	features     face.Settings

	model  *crossview.Model // nil if the rows are scored as they are
	result evalResult
}

// evalResult has Identification or Pairs.
type evalResult struct {
	Identification *evaluate.Identification `json:"identification,omitempty"`
	Pairs          *match.Verification      `json:"pairs,omitempty"`
	Verification   *verificationResult      `json:"verification,omitempty"`
	OpenSet        *openSetResult           `json:"open_set,omitempty"`
	Warnings       []string                 `json:"warnings,omitempty"`

	curve *match.ROC
}

type verificationResult struct {
	AUC float64 `json:"auc"`
	EER float64 `json:"eer"`
	evaluate.Rates
}

type openSetResult struct {
	Simulated bool `json:"simulated_strangers"`
	evaluate.Rates
}

func evalCommand(a *app) *cobra.Command {
	c := &evalCall{}
	command := &cobra.Command{
		Use:   "eval [MODEL] DATA...",
		Short: "Measure how well a model, or ready embeddings, match labelled data",
		Long: `Measure how well a model matches labelled data. Without a model the rows, or the
descriptors of images, are scored by their cosine. Several DATA files are one view each.

By default each view is matched against each other view or, in data without
views, each row against all the others. A row never matches itself.`,
		Example: "  crossview eval model.safetensors test.csv --gallery-view photo --report report.html",
		Args:    arguments(1, 0),
		RunE:    func(command *cobra.Command, args []string) error { return c.run(command.Context(), args) },
	}
	flags := command.Flags()
	flags.StringArrayVar(&c.galleryPaths, "gallery", nil, "`DATA` to match against; repeat it for a file per view")
	c.protocol = addProtocolFlags(command)
	command.MarkFlagsMutuallyExclusive("gallery", "gallery-view", "random-galleries", "pairs")
	flags.Uint64Var(&c.protocol.gallery.Seed, "seed", 0, "`N` that decides the random galleries")
	flags.Float64SliceVar(&c.fars, "far", nil, "false accept `RATES` at which to report (default 0.01,0.001)")
	flags.StringVar(&c.scores, "scores", "", "CSV `FILE` for the scores of each probe or pair")
	c.dataFlags = addDataFlags(a, command)
	addFeatureFlags(command, &c.features)
	c.addSkipFaceless(command)
	return command
}

func (c *evalCall) run(ctx context.Context, args []string) error {
	paths, err := c.start(args)
	if c.model != nil {
		defer c.model.Close()
	}
	if err != nil {
		return err
	}
	list, err := c.protocol.readPairs()
	if err != nil {
		return err
	}
	probes, gallery, err := c.embedAll(ctx, paths)
	if err != nil {
		return err
	}
	writeScores := func(w io.Writer) error { return c.result.Identification.WriteScores(w) }
	if list != nil {
		writeScores = func(w io.Writer) error { return evaluate.WritePairScores(w, list, c.result.Pairs) }
		err = c.verify(ctx, list, probes)
	} else {
		err = blame(c.identify(ctx, probes, gallery), paths...)
	}
	if err != nil {
		return err
	}
	for _, warning := range c.result.Warnings {
		c.warn(warning)
	}
	tables := c.result.tables()
	if c.scores != "" {
		err = atomicfile.Write(c.scores, writeScores)
	}
	if c.protocol.report != "" {
		err = errors.Join(err, c.writeReport(args, tables, probes, gallery))
	}
	if isStdout(c.scores) || isStdout(c.protocol.report) {
		return err
	}
	return errors.Join(err, c.app.result(c.result, func() { c.printTables(tables) }))
}

// start checks the call, loads the model if the first argument is one, and returns the others.
func (c *evalCall) start(args []string) (paths []string, err error) {
	if c.fars == nil {
		c.fars = []float64{1e-2, 1e-3}
	}
	if slices.ContainsFunc(c.fars, func(far float64) bool { return !(far >= 1e-15 && far < 1) }) {
		return nil, usagef("--far takes rates from 1e-15 to below 1, such as 1e-3")
	}
	if err := c.protocol.check(); err != nil {
		return nil, err
	}
	features := &c.features
	if paths = args; isModelFile(args[0]) {
		if paths = args[1:]; len(paths) == 0 {
			return nil, usagef("give the data to score after %s", args[0])
		}
		if !reflect.ValueOf(c.features).IsZero() {
			return nil, usagef("a model treats images as it did in training, so it takes no --features or other image settings")
		}
		if c.model, err = c.load(args[0]); err != nil {
			return nil, err
		}
		features = c.model.Info().Features
	}
	if c.protocol.fuse && (c.model == nil || c.model.Network().Parts < 2) {
		return nil, usagef("--fuse needs a model whose embedding is several encoders side by side, such as crf-sme with --preset paper")
	}
	inputs := slices.Concat(args, c.galleryPaths, networkFiles(features), []string{c.protocol.pairs})
	return paths, errors.Join(c.checkOutput(c.scores, inputs...), c.checkOutput(c.protocol.report, inputs...))
}

// isModelFile goes by the name too, so that a missing or damaged model is reported as one.
func isModelFile(path string) bool {
	if strings.HasSuffix(path, ".safetensors") {
		return true
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() { // a pipe can be read only once
		return false
	}
	_, err := tensorfile.KindOf(path)
	return !errors.Is(err, tensorfile.ErrForeign)
}

// embedAll reads and embeds the probes, and the gallery unless there is none.
func (c *evalCall) embedAll(ctx context.Context, paths []string) (probes, gallery *evaluate.Embedded, err error) {
	sets := make([]*dataset.Set, 2)
	if sets[0], err = c.read(ctx, paths...); err != nil {
		return nil, nil, err
	}
	if sets[1], err = c.readSecond(ctx, c.galleryPaths, paths, sets[0]); err != nil {
		return nil, nil, err
	}
	data := make([]*evaluate.Data, 2)
	if c.model == nil {
		images := crossview.Options{Features: c.features, NoMirrorAverage: c.protocol.command.Flags().Changed("mirror-average")}
		if data, err = c.describeOnce(ctx, images, face.Options{}, sets...); err != nil {
			return nil, nil, err
		}
	}
	embedded := make([]*evaluate.Embedded, 2)
	for i, names := range [][]string{paths, c.galleryPaths} {
		if sets[i] == nil {
			continue
		}
		if c.model != nil {
			data[i] = &evaluate.Data{Source: sets[i]}
			if data[i].Result, err = c.describe(ctx, c.model, sets[i]); err != nil {
				return nil, nil, blame(err, names...)
			}
		}
		if embedded[i], err = evaluate.Embed(ctx, c.model, data[i]); err != nil {
			return nil, nil, blame(err, names...)
		}
	}
	return embedded[0], embedded[1], nil
}

func (c *evalCall) identify(ctx context.Context, probes, gallery *evaluate.Embedded) (err error) {
	r := &c.result
	if gallery != nil {
		r.Identification, err = evaluate.IdentifyIn(ctx, probes, gallery)
	} else {
		r.Identification, err = evaluate.Identify(ctx, probes.Embeddings, c.protocol.gallery)
	}
	if err != nil {
		return err
	}
	c.checkUnseen(evaluate.ClassesOf(probes.Embeddings))
	if r.curve, err = r.Identification.Curve(ctx); err != nil {
		r.Warnings = append(r.Warnings, "there is no verification: "+err.Error())
		return ctx.Err()
	}
	r.Verification = &verificationResult{r.curve.AUC(), r.curve.EER(), evaluate.RatesOf(r.curve, c.fars)}
	if open, err := r.Identification.Outcomes.OpenSet(); err == nil { // it fails only without a rival
		r.OpenSet = &openSetResult{open.Simulated, evaluate.RatesOf(open.ROC, c.fars)}
	}
	return nil
}

func (c *evalCall) verify(ctx context.Context, list *match.PairList, data *evaluate.Embedded) error {
	protocol, err := data.Protocol(list, c.protocol.options)
	if err != nil {
		return blame(err, c.protocol.pairs)
	}
	r, parts := &c.result, 0
	if c.protocol.fuse {
		parts = c.model.Network().Parts
	}
	if r.Pairs, err = evaluate.ScorePairs(ctx, protocol, data, parts); err != nil {
		return blame(err, c.protocol.pairs)
	}
	r.curve, r.Warnings = r.Pairs.ROC, evaluate.ThresholdNotes(r.Pairs)
	r.Verification = &verificationResult{r.curve.AUC(), r.curve.EER(), evaluate.RatesOf(r.curve, c.fars)}
	c.checkUnseen(evaluate.PeopleOf(r.Pairs))
	return nil
}

// checkUnseen warns if the model was trained on any of the tested classes.
func (c *evalCall) checkUnseen(tested []string) {
	if c.model == nil {
		return
	}
	seen := slices.DeleteFunc(slices.Clone(tested), func(label string) bool { return !c.model.TrainedOn(label) })
	if len(seen) > 0 {
		c.result.Warnings = append(c.result.Warnings, fmt.Sprintf(
			"the model was trained on %d of the %d labels here, such as %q; if they are the same people, the scores overstate those on new ones",
			len(seen), len(tested), seen[0]))
	}
}

func (c *evalCall) writeReport(args []string, tables []report.Table, probes, gallery *evaluate.Embedded) error {
	method := report.Method{Name: string(evaluate.Input), ROC: c.result.curve}
	if c.model != nil {
		method.Name = string(c.model.Info().Method)
	}
	if gallery == nil {
		gallery = probes
	}
	addEvidence(&method, c.result.Identification, c.result.Pairs, probes.AsRead(), gallery.AsRead())
	page := report.Report{
		Title: "Evaluation of " + baseNames(args), Notes: c.result.Warnings, Tables: tables,
		Views: probes.Embeddings.Views, Methods: []report.Method{method},
	}
	return atomicfile.Write(c.protocol.report, page.Write)
}
