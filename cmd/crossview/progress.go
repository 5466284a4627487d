package main

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/crossview-ml/crossview"
)

// progress draws a bar on stderr, if that is a terminal. With no Steps it shows a count.
func (a *app) progress(p crossview.Progress) {
	const barWidth, interval = 24, 100 * time.Millisecond
	if a.columns == 0 {
		return
	}
	a.errLock.Lock()
	defer a.errLock.Unlock()
	if time.Since(a.barDrawn) < interval {
		return
	}
	line := fmt.Sprintf("%s %d", p.Stage, p.Step)
	if p.Steps > 0 {
		filled := barWidth * min(p.Step, p.Steps) / p.Steps
		line = fmt.Sprintf("%s [%-*s] %d/%d", p.Stage, barWidth, strings.Repeat("=", filled), p.Step, p.Steps)
	}
	if p.Loss != 0 {
		line += fmt.Sprintf("  loss %.5g", p.Loss)
	}
	fmt.Fprintf(a.stderr, "\r%.*s"+eraseToEnd, a.columns-1, printable(line))
	a.barDrawn = time.Now()
}

// counter returns a function that shows the progress of one stage.
func (a *app) counter(stage string) func(done, total int) {
	return func(done, total int) { a.progress(crossview.Progress{Stage: stage, Step: done, Steps: total}) }
}

const eraseToEnd = "\x1b[K"

func (a *app) clearProgress() {
	a.errLock.Lock()
	defer a.errLock.Unlock()
	a.eraseBar()
}

func (a *app) eraseBar() {
	if !a.barDrawn.IsZero() {
		_, _ = io.WriteString(a.stderr, "\r"+eraseToEnd)
		a.barDrawn = time.Time{}
	}
}
