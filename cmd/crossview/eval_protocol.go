package main

import (
	"context"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/crossview-ml/crossview"
	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/face"
	"github.com/crossview-ml/crossview/internal/evaluate"
	"github.com/crossview-ml/crossview/match"
)

// protocolFlags are the flags that eval and compare share.
type protocolFlags struct {
	command *cobra.Command
	gallery evaluate.Gallery
	pairs   string
	options match.ProtocolOptions
	fuse    bool
	report  string
}

func addProtocolFlags(command *cobra.Command) *protocolFlags {
	p, flags := &protocolFlags{command: command}, command.Flags()
	flags.StringVar(&p.gallery.View, "gallery-view", "", "`VIEW` that the others are matched against")
	flags.IntVar(&p.gallery.Trials, "random-galleries", 0, "match against one random row of each class, in `N` trials; the paper has "+strconv.Itoa(match.PaperTrials))
	flags.StringVar(&p.pairs, "pairs", "", "verify the pairs in `FILE`, which is like LFW's pairs.txt or YouTube Faces' splits.txt")
	flags.IntVar(&p.options.Fold, "fold", 0, "test only fold `K` of the pairs, counted from 1")
	flags.BoolVar(&p.fuse, "fuse", false, "score pairs by a classifier on each encoder's cosine")
	flags.StringVar(&p.report, "report", "", "HTML `FILE` for a report with plots")
	return p
}

// check refuses counts below 1, and the flags of pairs without a list of them.
func (p *protocolFlags) check() error {
	flags := p.command.Flags()
	for _, name := range []string{"random-galleries", "fold", "splits", "min-images"} {
		if value, _ := flags.GetInt(name); flags.Changed(name) && (value < 1 || value > mostRepeats) {
			return usagef("--%s must be from 1 to %d", name, mostRepeats)
		}
	}
	for _, name := range []string{"fold", "fuse", "restricted", "min-images"} {
		if flags.Changed(name) && p.pairs == "" {
			return usagef("--%s needs --pairs", name)
		}
	}
	return nil
}

const mostRepeats = 1000

// readPairs returns nil without --pairs.
func (p *protocolFlags) readPairs() (*match.PairList, error) {
	if p.pairs == "" {
		return nil, nil
	}
	return evaluate.ReadPairs(p.pairs)
}

// readSecond reads a gallery or test set with the columns of the first set, or returns
// nil if there are no paths. The file of --labels belongs to the first set alone.
func (d *dataFlags) readSecond(ctx context.Context, paths, firstPaths []string, first *dataset.Set) (*dataset.Set, error) {
	if paths == nil {
		return nil, nil
	}
	own := *d
	own.options.Expected = first.Columns
	if !slices.Equal(paths, firstPaths) {
		own.options.Labels = ""
	}
	return own.read(ctx, paths...)
}

// describeOnce is evaluate.Describe with progress, and warnings about faces.
func (d *dataFlags) describeOnce(ctx context.Context, training crossview.Options, options face.Options, sets ...*dataset.Set) ([]*evaluate.Data, error) {
	options.SkipFaceless, options.Progress = d.skipFaceless, d.counter("describing images")
	described, err := evaluate.Describe(ctx, training, options, sets...)
	for _, data := range described {
		if data != nil {
			crossview.NoteFaces(data.Result, d.warn)
		}
	}
	return described, err
}
