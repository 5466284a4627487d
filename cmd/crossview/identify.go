package main

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/crossview-ml/crossview"
	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/internal/atomicfile"
	"github.com/crossview-ml/crossview/internal/table"
	"github.com/crossview-ml/crossview/match/gallery"
)

type identifyCall struct {
	*streamFlags
	top     int
	model   *crossview.Model
	gallery *gallery.Gallery

	file      *atomicfile.File
	jsonLines bool
	terminal  bool
	text      []byte // waits to be written
	answered  int
}

func identifyCommand(a *app) *cobra.Command {
	c := new(identifyCall)
	command := &cobra.Command{
		Use:   "identify MODEL GALLERY DATA... [--top K]",
		Short: "Find each row's most similar people in a gallery",
		Long: `Write CSV with a line for each of a row's best candidates or, with --json, a line of
JSON for each row. A calibrated model also decides: "known", with the person, or
"unknown". DATA may be - for stdin; a row is answered as soon as it arrives.`,
		Example: "  crossview identify model.safetensors staff.gallery visitor.jpg --top 3",
		Args:    arguments(3, 0),
		RunE:    func(command *cobra.Command, args []string) error { return c.run(command.Context(), args) },
	}
	command.Flags().IntVar(&c.top, "top", 1, "`K` candidates for each row")
	c.streamFlags = addStreamFlags(a, command, ".csv or .jsonl `FILE` for the answers; - is stdout")
	return command
}

func (c *identifyCall) run(ctx context.Context, args []string) (err error) {
	if c.top < 1 {
		return usagef("--top must be at least 1")
	}
	switch strings.ToLower(filepath.Ext(c.output)) {
	case "":
		c.jsonLines = c.json
	case ".jsonl", ".ndjson":
		c.jsonLines = true
	case ".csv":
	default:
		return usagef("the answers go to a .csv or .jsonl file, not to %s", c.output)
	}
	if c.model, err = c.load(args[0]); err != nil {
		return err
	}
	defer c.model.Close()
	if err := c.checkOutputs(c.model, args); err != nil {
		return err
	}
	if err := c.openGallery(args[1]); err != nil {
		return err
	}
	if c.file, err = atomicfile.Create(c.output); err != nil {
		return err
	}
	defer c.file.Discard()
	if c.terminal = c.isTerminal(c.output); !c.jsonLines {
		c.text = []byte("name,decision,person,rank,candidate,score\n")
	}
	emit := func(embeddings *dataset.Set) error { return c.answer(ctx, embeddings) }
	commit := func() error {
		_ = c.flush() // the file keeps its error for Commit
		return c.file.Commit()
	}
	if err := c.stream(ctx, c.model, args[2:], emit, commit); err != nil {
		return err
	}
	return c.printTotals(0, "Answered")
}

func (c *identifyCall) openGallery(path string) (err error) {
	if c.gallery, err = gallery.Open(path, c.model.Fingerprint()); err != nil {
		return err
	}
	if c.gallery.Rows() == 0 {
		return fmt.Errorf("the gallery %s is empty; enrol people with crossview gallery add", path)
	}
	if calibration := c.model.Calibration(); calibration == nil {
		c.warn(uncalibrated)
	} else if threshold, err := calibration.ForGallery(c.gallery.Rows()); err != nil {
		c.warn(fmt.Sprintf("%v; the strictest threshold measured, %.4f, is used", err, threshold))
	}
	return nil
}

// answer writes the answers for a batch, a bounded number of candidates at a time.
func (c *identifyCall) answer(ctx context.Context, embeddings *dataset.Set) error {
	const candidates = 1 << 16
	x, step := embeddings.X[0], max(1, candidates/min(c.top, c.gallery.Rows()))
	for start := 0; start < x.Rows; start += step {
		answers, err := c.model.Identify(ctx, c.gallery, x.RowRange(start, min(start+step, x.Rows)), c.top)
		if err != nil {
			return err
		}
		for i, answer := range answers {
			c.answered++
			name := strconv.Itoa(c.answered)
			if embeddings.Name != nil {
				name = embeddings.Name[start+i]
			}
			if !c.jsonLines {
				c.appendCSV(name, answer)
			} else if err := c.appendJSON(name, answer); err != nil {
				return err
			}
		}
		if err := c.flush(); err != nil {
			return err
		}
	}
	return nil
}

func (c *identifyCall) appendJSON(name string, answer crossview.Identification) error {
	line, err := json.Marshal(struct {
		Name string `json:"name"`
		crossview.Identification
	}{name, answer})
	c.text = append(append(c.text, line...), '\n')
	return err
}

func (c *identifyCall) appendCSV(name string, answer crossview.Identification) {
	for rank, candidate := range answer.Candidates {
		for _, cell := range [...]string{name, string(answer.Decision), answer.Person, strconv.Itoa(rank + 1), candidate.Person} {
			if c.terminal {
				cell = printable(cell)
			}
			c.text = append(table.AppendCell(c.text, cell), ',')
		}
		c.text = append(strconv.AppendFloat(c.text, float64(candidate.Score), 'g', -1, 32), '\n')
	}
}

func (c *identifyCall) flush() error {
	_, err := c.file.Write(c.text)
	c.text = c.text[:0]
	return err
}
