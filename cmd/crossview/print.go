package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"
	"text/tabwriter"
	"time"
	"unicode"

	"golang.org/x/term"
)

// app is what the commands share: the streams, and how to write to them.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	json           bool
	started        bool  // the command line has been accepted
	failure        error // the first failed write of a result

	// Any goroutine may write a note or show progress.
	errLock  sync.Mutex
	columns  int       // of the terminal on stderr, or 0 if it is none
	barDrawn time.Time // zero while no bar is on the screen
}

func newApp(stdin io.Reader, stdout, stderr io.Writer) *app {
	return &app{stdin: stdin, stdout: stdout, stderr: stderr, columns: terminalWidth(stderr)}
}

// terminalWidth returns 0 if w is not a terminal.
func terminalWidth(w io.Writer) int {
	file, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return 0
	}
	columns, _, _ := term.GetSize(int(file.Fd()))
	return cmp.Or(columns, 80)
}

// result prints a command's result: value under --json, and otherwise what text prints.
func (a *app) result(value any, text func()) error {
	a.clearProgress()
	if !a.json {
		text()
		return nil
	}
	encoder := json.NewEncoder(a.stdout)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// printf prints one line of a result, whatever its arguments hold.
func (a *app) printf(format string, args ...any) {
	a.write(printable(fmt.Sprintf(format, args...)) + "\n")
}

// table prints rows of cells in aligned columns.
func (a *app) table(rows [][]string) {
	var text strings.Builder
	aligned := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = printable(cell)
		}
		fmt.Fprintln(aligned, strings.Join(cells, "\t"))
	}
	_ = aligned.Flush() // a Builder takes any write
	a.write(text.String())
}

func (a *app) write(text string) {
	a.clearProgress()
	if _, err := io.WriteString(a.stdout, text); a.failure == nil {
		a.failure = err
	}
}

// note writes a line to stderr, above any progress bar.
func (a *app) note(message string) {
	a.errLock.Lock()
	defer a.errLock.Unlock()
	a.eraseBar()
	fmt.Fprintln(a.stderr, printable(message))
}

// warn is a note about something that the user may want to change.
func (a *app) warn(message string) { a.note("warning: " + message) }

// complain writes an error, which may have several lines.
func (a *app) complain(err error) {
	for line := range strings.Lines("crossview: " + err.Error()) {
		a.note(strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "  "))
	}
}

// printable spells out the characters with which a user's text could command a
// terminal, start a line or reorder one.
func printable(text string) string {
	var safe strings.Builder
	for _, c := range text {
		if unicode.In(c, unicode.Cc, unicode.Bidi_Control) {
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(c), "'"))
		} else {
			safe.WriteRune(c)
		}
	}
	return safe.String()
}

// percent writes a share from 0 to 1.
func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

// count writes a number with its noun, such as "1 row" or "2 people".
func count(n int, noun string) string {
	if n != 1 {
		noun = cmp.Or(map[string]string{"person": "people", "class": "classes"}[noun], noun+"s")
	}
	return fmt.Sprintf("%d %s", n, noun)
}
