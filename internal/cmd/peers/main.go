// Command peers times crossview and its peers on the same work, in turns, and
// prints a Markdown table of the median ratios. Run it from the repository's
// root, on an idle machine, with "make compare".
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/klauspost/cpuid/v2"

	"github.com/crossview-ml/crossview/kernels"
)

func main() {
	var b bench
	flag.StringVar(&b.tags, "tags", "openblas", "build tags of the programs to time")
	flag.StringVar(&b.data, "data", os.Getenv("CROSSVIEW_DATA"), "folder with bench/lfw400.npz and bench/twoview100.npz")
	flag.IntVar(&b.mostIterations, "iterations", 100, "most L-BFGS iterations on either side; the targets need 100")
	patterns := flag.String("rows", "*", "jobs to run, with commas between them; * matches any text")
	rounds := flag.Int("rounds", 3, "times to run each side")
	list := flag.Bool("list", false, "print the jobs' names")
	flag.Parse()

	chosen, err := choose(jobs(), *patterns)
	if err == nil && (min(*rounds, b.mostIterations) < 1 || flag.NArg() > 0) {
		err = errors.New("-rounds and -iterations must be at least 1, and there are no other arguments")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "peers:", err)
		os.Exit(2)
	}
	if *list {
		for _, j := range chosen {
			fmt.Println(j.name)
		}
		return
	}
	if err := b.run(chosen, *rounds); err != nil {
		fmt.Fprintln(os.Stderr, "peers:", err)
		os.Exit(1)
	}
}

// choose returns the jobs that match the patterns, in their usual order.
func choose(all []job, patterns string) ([]job, error) {
	wanted := map[string]bool{}
	for pattern := range strings.SplitSeq(patterns, ",") {
		found := false
		for _, j := range all {
			if matched, _ := path.Match(pattern, j.name); matched {
				wanted[j.name], found = true, true
			}
		}
		if !found {
			return nil, fmt.Errorf("no job matches %q; -list prints their names", pattern)
		}
	}
	return slices.DeleteFunc(all, func(j job) bool { return !wanted[j.name] }), nil
}

// run prints each job's rows as it finishes. A job that fails does not stop the others.
func (b *bench) run(chosen []job, rounds int) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if b.folder, err = os.MkdirTemp("", "crossview-peers"); err != nil {
		return err
	}
	defer os.RemoveAll(b.folder)

	fmt.Printf("%s, %d threads, %s kernels, build tags %q. Rounds: %d. Figures are medians; brackets hold the lowest and highest ratio.\n\n",
		cpuid.CPU.BrandName, runtime.NumCPU(), kernels.Active(), b.tags, rounds)
	fmt.Println("| Work | Measured | Against | Ratio | Target | Loss, ours and the peer's |\n|---|--:|--:|--:|--:|--:|")
	var failures []error
	for _, j := range chosen {
		readings, err := b.repeat(ctx, j, rounds)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			fmt.Printf("| %s | failed | | | | |\n", j.name)
			failures = append(failures, fmt.Errorf("%s: %w", j.name, err))
			continue
		}
		for _, row := range readings {
			fmt.Println(tableRow(row))
		}
	}
	return errors.Join(failures...)
}

// repeat returns the readings of every round, for each of the job's rows.
func (b *bench) repeat(ctx context.Context, j job, rounds int) ([][]reading, error) {
	var rows [][]reading
	for b.round = 0; b.round < rounds; b.round++ {
		readings, err := j.measure(ctx, b)
		if err != nil {
			return nil, err
		}
		if rows == nil {
			rows = make([][]reading, len(readings))
		}
		for i, r := range readings {
			rows[i] = append(rows[i], r)
		}
	}
	return rows, nil
}
