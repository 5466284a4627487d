// Crossview trains embeddings in which the same person or object matches across
// views, and puts them to work. Run "crossview help" for its commands.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/crossview-ml/crossview"
	_ "github.com/crossview-ml/crossview/face/onnx"
	"github.com/crossview-ml/crossview/kernels"
)

// commands lists the commands in the order of the help.
var commands = []func(*app) *cobra.Command{
	demoCommand,
	trainCommand,
	evalCommand,
	compareCommand,
	encodeCommand,
	inspectCommand,
	featuresCommand,
	frontalizeCommand,
	calibrateCommand,
	galleryCommand,
	identifyCommand,
	verifyCommand,
	exportCommand,
	versionCommand,
}

// The exit codes.
const (
	exitOK = iota
	exitFailure
	exitUsage
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// usageError is a wrong call, as opposed to a failure.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// run runs one command line and returns its exit code.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := newApp(stdin, stdout, stderr)
	root := rootCommand(a)
	root.SetArgs(append([]string{}, args...)) // cobra takes nil to mean os.Args
	root.SetOut(stdout)
	root.SetErr(stderr)
	addBuiltInCommands(root) // completion keeps the stdout that is set now
	command, err := root.ExecuteContextC(ctx)
	a.clearProgress()
	if err = errors.Join(err, a.failure); err == nil {
		return exitOK
	}
	if _, stopped := errors.AsType[*crossview.StoppedError](err); stopped {
		err = fmt.Errorf("%w; repeat the command with --resume to carry on", err)
	} else if ctx.Err() != nil && strings.HasSuffix(err.Error(), ctx.Err().Error()) {
		err = errors.New("interrupted")
	}
	a.complain(err)
	// Cobra checks commands, flags and arguments before the work starts.
	if _, wrong := errors.AsType[usageError](err); wrong || !a.started {
		fmt.Fprintf(stderr, "See '%s --help'.\n", command.CommandPath())
		return exitUsage
	}
	return exitFailure
}

func rootCommand(a *app) *cobra.Command {
	var threads int
	root := &cobra.Command{
		Use:   "crossview",
		Short: "Learn embeddings in which the same person or object matches across views",
		Long: `Crossview learns embeddings in which the same person or object matches across
views, such as poses, or photographs and sketches. Try "crossview demo".

Results go to stdout; progress and warnings go to stderr. The exit code is 0,
1 for a failure, or 2 for a wrong call.`,
		Version:       buildInfo().Main.Version,
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			if threads < 0 {
				return usagef("--threads must not be negative")
			}
			crossview.SetThreads(threads)
			// Cobra itself would check these only after this function.
			if err := errors.Join(command.ValidateRequiredFlags(), command.ValidateFlagGroups()); err != nil {
				return err
			}
			a.started = true
			return kernels.CheckEnvironment()
		},
	}
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print the result as JSON")
	root.PersistentFlags().IntVar(&threads, "threads", 0, "most threads to use (default GOMAXPROCS)")
	cobra.EnableCommandSorting = false
	for _, build := range commands {
		command := build(a)
		command.Flags().SortFlags = false
		root.AddCommand(command)
	}
	return root
}

// arguments accepts from least to most arguments, where a most of 0 is any number.
func arguments(least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) < least || most > 0 && len(args) > most {
			return usagef("wrong number of arguments; the call is: %s", command.UseLine())
		}
		return nil
	}
}
