package table

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/crossview-ml/crossview/internal/pool"
)

// Input is a table in text.
type Input struct {
	Reader io.Reader
	// Encoding applies if there is no byte-order mark. Nil is UTF-8.
	Encoding encoding.Encoding
	// Live says that rows may be slow to come, so that none waits for the next.
	Live bool
}

const (
	chunkSize  = 64 << 10
	readAhead  = 32      // chunks
	batchBytes = 4 << 20 // of text, at which a batch is full
)

// lines cuts text into rows. A goroutine reads ahead, which is how it can tell
// whether more is waiting without blocking.
type lines struct {
	ctx     context.Context
	live    bool
	quotes  bool // whether a quoted cell can span lines
	chunks  chan []byte
	readErr error // set before chunks is closed
	ended   bool

	text        []byte
	start, scan int  // where in text the next row starts, and how far its end has been sought
	quoted      bool // whether scan is inside quotes
	line        int  // lines before start
}

// newLines reads until the input or the context ends.
func newLines(ctx context.Context, in Input, quotes bool) *lines {
	l := &lines{ctx: ctx, live: in.Live, quotes: quotes, chunks: make(chan []byte, readAhead)}
	go l.read(in)
	return l
}

func (l *lines) read(in Input) {
	defer close(l.chunks)
	if in.Encoding == nil {
		in.Encoding = encoding.Nop
	}
	raw := bufio.NewReaderSize(in.Reader, chunkSize)
	decoded := transform.NewReader(raw, unicode.BOMOverride(in.Encoding.NewDecoder()))
	var ring [readAhead + 2][]byte // one more is being filled, and one copied
	afterReturn := false
	for turn := 0; l.readErr == nil; turn = (turn + 1) % len(ring) {
		if ring[turn] == nil {
			ring[turn] = make([]byte, chunkSize)
		}
		chunk := ring[turn][:0]
		for len(chunk) < chunkSize && l.readErr == nil && (len(chunk) == 0 || raw.Buffered() > 0) {
			var n int
			n, l.readErr = decoded.Read(chunk[len(chunk):chunkSize])
			chunk = chunk[:len(chunk)+n]
		}
		select {
		case l.chunks <- unifyLineEnds(chunk, &afterReturn):
		case <-l.ctx.Done():
			l.readErr = l.ctx.Err()
		}
	}
}

// unifyLineEnds turns CR and CRLF into LF in place.
func unifyLineEnds(chunk []byte, afterReturn *bool) []byte {
	out := chunk[:0]
	for len(chunk) > 0 {
		if *afterReturn && chunk[0] == '\n' {
			chunk = chunk[1:]
		}
		var line []byte
		line, chunk, *afterReturn = bytes.Cut(chunk, []byte{'\r'})
		if out = append(out, line...); *afterReturn {
			out = append(out, '\n')
		}
	}
	return out
}

// take returns from 1 to limit rows that are not blank, or an error such as io.EOF.
func (l *lines) take(limit int) (rows []Row, err error) {
	l.text = l.text[:copy(l.text, l.text[l.start:])]
	l.start, l.scan = 0, l.scan-l.start
	if !l.live {
		rows = make([]Row, 0, limit)
	}
	for len(rows) < limit && (len(rows) == 0 || l.start < batchBytes) {
		if l.findEnd() || l.ended && l.start < len(l.text) {
			raw := l.text[l.start:l.scan]
			if len(bytes.TrimLeft(raw, " \t\n,;|\"")) > 0 {
				rows = append(rows, Row{Line: l.line + 1, Raw: bytes.TrimRight(raw, " \n")})
			}
			l.line += bytes.Count(raw, []byte{'\n'})
			l.start = l.scan
			continue
		}
		if len(rows) > 0 && (l.ended || l.live && len(l.chunks) == 0) {
			break
		}
		if len(rows) == 0 && l.start > 0 { // blank lines must not pile up
			l.text, l.start, l.scan = l.text[l.start:], 0, l.scan-l.start
		}
		if err := l.receive(); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

func (l *lines) receive() error {
	if l.ended {
		return io.EOF
	}
	if len(l.text)-l.start > MaxLine {
		return fmt.Errorf("line %d is past the limit of %d MiB, or has a quote that is never closed", l.line+1, MaxLine>>20)
	}
	select {
	case chunk, open := <-l.chunks:
		if l.text, l.ended = append(l.text, chunk...), !open; l.ended && l.readErr != io.EOF { //nolint:errorlint // a Reader returns EOF itself
			return l.readErr
		}
		return nil
	case <-l.ctx.Done():
		return l.ctx.Err()
	}
}

// findEnd moves scan past the end of the row, and reports whether there is one yet.
func (l *lines) findEnd() bool {
	for l.scan < len(l.text) {
		end := len(l.text)
		if i := bytes.IndexByte(l.text[l.scan:], '\n'); i >= 0 {
			end = l.scan + i + 1
		}
		for l.quotes {
			i := bytes.IndexByte(l.text[l.scan:end], '"')
			if i < 0 {
				break
			}
			l.scan += i + 1
			// A quote opens at the start of a cell, or reopens as half of a doubled one.
			before := bytes.TrimRight(l.text[l.start:l.scan-1], " ")
			l.quoted = !l.quoted && (len(before) == 0 || bytes.IndexByte([]byte(",;\t|\""), before[len(before)-1]) >= 0)
		}
		if l.scan = end; l.text[end-1] == '\n' && !l.quoted {
			return true
		}
	}
	return false
}

// textSource is what the formats in text share: sampling, sharding and parsing in parallel.
type textSource struct {
	lines   *lines
	held    []Row // sampled, and not yet handed over
	index   int
	columns []Column
	// parse fills rows start to end-1 of a batch from their Raw text.
	parse func(b *Batch, plan *Plan, start, end int)
}

// sample holds the first rows, and calls enough on them until it is content,
// the sample is full or the input ends.
func (t *textSource) sample(enough func() bool) error {
	for size := 0; len(t.held) < SampleRows && size < batchBytes; {
		rows, err := t.lines.take(SampleRows - len(t.held))
		if err == io.EOF && len(t.held) > 0 { //nolint:errorlint // take returns EOF itself
			return nil
		} else if err != nil {
			return err
		}
		for _, row := range rows {
			row.Raw = bytes.Clone(row.Raw)
			t.held, size = append(t.held, row), size+len(row.Raw)
		}
		if enough() {
			break
		}
	}
	return nil
}

func (t *textSource) Columns() []Column { return t.columns }

func (t *textSource) Next(plan *Plan) (*Batch, error) {
	rows := t.held[:min(len(t.held), plan.BatchRows())]
	if t.held = t.held[len(rows):]; len(rows) == 0 {
		var err error
		if rows, err = t.lines.take(plan.BatchRows()); err != nil {
			return nil, err
		}
	}
	mine := rows[:0]
	for _, row := range rows {
		if row.Index = t.index; plan.Wants(row.Index) {
			mine = append(mine, row)
		}
		t.index++
	}
	b := plan.NewBatch(mine, t.index)
	pool.Ranges(len(mine), rowsPerTask(plan.Width), func(start, end int) { t.parse(b, plan, start, end) })
	return b, nil
}

// rowsPerTask gives a thread enough numbers to be worth its while.
func rowsPerTask(width int) int { return 1 + 4096/(width+4) }
