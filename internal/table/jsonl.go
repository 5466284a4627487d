package table

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/valyala/fastjson"
)

// jsonSource reads JSON Lines. Each line is an object, or a bare list of numbers.
type jsonSource struct {
	textSource
	position map[string]int // of each key among the columns
}

// bareList is the key under which a line that is a list is read.
const bareList = "x"

// maxItems bounds the memory that the parser needs for a line.
const maxItems = MaxWidth + 1024

var parsers fastjson.ParserPool

// OpenJSONLines works out the columns of JSON Lines from the keys in its first
// rows. It returns io.EOF if there are none. Reading stops when ctx ends.
func OpenJSONLines(ctx context.Context, in Input) (Source, error) {
	s := &jsonSource{position: map[string]int{}}
	s.lines, s.parse = newLines(ctx, in, false), s.parseRows
	var keys []string
	var cells [][]string
	var firstErr error
	seen := 0
	err := s.sample(func() bool {
		var parser fastjson.Parser
		for ; seen < len(s.held); seen++ {
			err := visit(&parser, s.held[seen].Raw, func(key []byte, v *fastjson.Value) {
				j, known := s.position[string(key)]
				if !known {
					j, keys, cells = len(keys), append(keys, string(key)), append(cells, nil)
					s.position[string(key)] = j
				}
				cells[j] = append(cells[j], string(appendText(nil, v)))
			})
			if seen == 0 {
				firstErr = err
			}
		}
		return len(keys) > 0
	})
	if err != nil {
		return nil, err
	}
	if firstErr != nil && (len(keys) == 0 || errors.Is(firstErr, errDocument)) {
		return nil, fmt.Errorf("line %d: %w", s.held[0].Line, firstErr)
	} else if len(keys) == 0 {
		return nil, io.EOF
	}
	for j, key := range keys {
		s.columns = append(s.columns, Describe(key, cells[j]))
	}
	return s, nil
}

var errDocument = errors.New(`it is part of one JSON document, but each line must be a row of its own; ` +
	`convert it with jq -c '.[]', or save it with to_json(orient="records", lines=True)`)

// visit calls f for each key in a line.
func visit(parser *fastjson.Parser, line []byte, f func(key []byte, v *fastjson.Value)) error {
	if len(line) > maxItems && bytes.Count(line, []byte{','})+bytes.Count(line, []byte{'['}) > maxItems {
		return fmt.Errorf("it is past the limit of %d values", MaxWidth)
	}
	if line = bytes.TrimSpace(line); string(line) == "[" || string(line) == "{" || bytes.HasPrefix(line, []byte("[{")) {
		return errDocument
	}
	v, err := parser.ParseBytes(line)
	switch {
	case err != nil:
		reason, _, _ := strings.Cut(err.Error(), "; unparsed tail")
		return fmt.Errorf("it is not JSON:%.120s", reason[strings.LastIndex(reason, ": ")+1:])
	case v.Type() == fastjson.TypeObject:
		v.GetObject().Visit(f)
	case v.Type() == fastjson.TypeArray && v.Get("0", "0") == nil:
		f([]byte(bareList), v)
	case v.Type() == fastjson.TypeArray:
		return errDocument
	default:
		return errors.New("it is neither a JSON object nor a list")
	}
	return nil
}

// appendText appends a string's content, nothing for null, and any other value as it was written.
func appendText(dst []byte, v *fastjson.Value) []byte {
	switch v.Type() {
	case fastjson.TypeString:
		return append(dst, v.GetStringBytes()...)
	case fastjson.TypeNull:
		return dst
	default:
		return v.MarshalTo(dst)
	}
}

func (s *jsonSource) parseRows(b *Batch, plan *Plan, start, end int) {
	parser := parsers.Get()
	defer parsers.Put(parser)
	var cell []byte
	found := make([]bool, len(s.columns))
	for i := start; i < end; i++ {
		row, values := &b.Rows[i], b.X.Row(i)
		clear(found)
		err := visit(parser, row.Raw, func(key []byte, v *fastjson.Value) {
			j, known := s.position[string(key)]
			if !known || plan.Use[j] == Skip || row.Fault != nil {
				return
			}
			use, reason := plan.Use[j], ""
			cell, found[j] = appendText(cell[:0], v), true
			switch {
			case use == AsText:
				b.Text[j][i] = string(cell)
			case s.columns[j].Kind == List:
				reason = readList(values[use:use+s.columns[j].Width], cell)
			default:
				var ok bool
				if values[use], ok = parseNumber(cell, '.'); !ok {
					reason = notNumber(cell)
				}
			}
			if reason != "" {
				row.Fault = &Fault{j, reason}
			}
		})
		if err != nil {
			row.Fault = &Fault{WholeRow, err.Error()}
		}
		for j, use := range plan.Use {
			if row.Fault == nil && use != Skip && !found[j] {
				row.Fault = &Fault{j, "the key is missing"}
			}
		}
	}
}
