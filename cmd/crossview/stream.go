package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/crossview-ml/crossview"
	"github.com/crossview-ml/crossview/dataset"
)

// streamFlags are those of a command that answers its rows as they come.
type streamFlags struct {
	*dataFlags
	output, rejectsPath string
	// rows and rejected count what has gone through.
	rows, rejected int
}

func addStreamFlags(a *app, command *cobra.Command, output string) *streamFlags {
	s := new(streamFlags)
	flags := command.Flags()
	flags.StringVarP(&s.output, "output", "o", "-", output)
	flags.StringVar(&s.rejectsPath, "rejects", "", "CSV `FILE` for the bad rows, which otherwise stop the run")
	s.dataFlags = addDataFlags(a, command)
	flags.Var(&textFlag{kind: "I/N", set: s.options.Shard.Set}, "shard", "take only every N-th row, starting at row I, counted from 0")
	return s
}

// checkOutputs checks the outputs against the command's arguments and the model's networks.
func (s *streamFlags) checkOutputs(model *crossview.Model, args []string) error {
	inputs := slices.Concat(args, networkFiles(model.Info().Features))
	if s.output == "" {
		return usagef("--output is empty")
	}
	if err := s.checkOutput(s.output, inputs...); err != nil {
		return err
	}
	return s.checkOutput(s.rejectsPath, inputs...)
}

// stream passes the embeddings of the data to emit, in constant memory, and then calls commit.
func (s *streamFlags) stream(ctx context.Context, model *crossview.Model, paths []string, emit func(*dataset.Set) error, commit func() error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	rejects, err := s.openRejects()
	if err != nil {
		return err
	}
	defer rejects.discard()
	stream, err := s.open(ctx, paths)
	if err != nil {
		return err
	}
	stream.Reject, stream.Note = s.options.Reject, s.warn
	stream.Emit = func(batch *dataset.Set) error {
		if s.rows += batch.Len(); !s.isTerminal(s.output) {
			s.progress(crossview.Progress{Stage: "rows:", Step: s.rows})
		}
		return emit(s.shownOn(s.output, batch))
	}
	if err := model.EncodeStream(ctx, stream); err != nil {
		return err
	}
	if s.rejected, err = rejects.commit(); err != nil {
		return err
	}
	if s.rejected > 0 && s.rows == 0 {
		return fmt.Errorf("every row was rejected; %s has the reasons", s.rejectsPath)
	} else if s.rejected > 0 {
		s.warn(fmt.Sprintf("left out %s; %s has the reasons", count(s.rejected, "bad row"), s.rejectsPath))
	}
	return commit()
}

// open returns the source of batches, which lasts until ctx ends. One path is read
// bit by bit. Several are read whole, since their views are named from one another.
func (s *streamFlags) open(ctx context.Context, paths []string) (crossview.Stream, error) {
	if len(paths) > 1 {
		set, err := s.read(ctx, paths...)
		return crossview.Stream{Next: func() (batch *dataset.Set, _ error) {
			if batch, set = set, nil; batch == nil {
				return nil, io.EOF
			}
			return batch, nil
		}}, err
	}
	reader, err := dataset.Open(ctx, s.options, paths[0])
	if err != nil {
		return crossview.Stream{}, err
	}
	context.AfterFunc(ctx, reader.Close)
	return crossview.Stream{Recycle: reader.Recycle, Next: func() (*dataset.Set, error) {
		batch, err := reader.Next()
		if err != nil {
			return nil, err
		}
		return batch, s.accept(batch)
	}}, nil
}

// rejectsFile is the file of --rejects, if any, to which the reader and the encoder both write.
type rejectsFile struct {
	sync.Mutex
	file *dataset.Rejects
}

func (s *streamFlags) openRejects() (r *rejectsFile, err error) {
	if r = new(rejectsFile); s.rejectsPath == "" {
		return r, nil
	}
	s.options.Reject = func(bad *dataset.RowError) error {
		r.Lock()
		defer r.Unlock()
		return r.file.Add(bad)
	}
	r.file, err = dataset.CreateRejects(s.rejectsPath)
	return r, err
}

func (r *rejectsFile) commit() (rows int, err error) {
	if r.file == nil {
		return 0, nil
	}
	return r.file.Count, r.file.Commit()
}

func (r *rejectsFile) discard() {
	r.Lock()
	defer r.Unlock()
	if r.file != nil {
		r.file.Discard()
	}
}

// printTotals reports a finished stream, unless its rows went to stdout.
func (s *streamFlags) printTotals(width int, verb string) error {
	if isStdout(s.output) {
		return nil
	}
	return s.result(struct {
		Output   string `json:"output"`
		Rows     int    `json:"rows"`
		Width    int    `json:"width,omitempty"`
		Rejected int    `json:"rejected"`
	}{s.output, s.rows, width, s.rejected}, func() { s.printf("%s %s, and wrote %s.", verb, count(s.rows, "row"), s.output) })
}
