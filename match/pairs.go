package match

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on a pairs file. LFW's has 10 folds and 6,001 lines.
const (
	maxFolds     = 100
	maxPairLines = 1_000_000
	maxPairBytes = 64 << 20
)

// Item is a person's numbered image or video.
type Item struct {
	Person string `json:"person"`
	Number int    `json:"number"`
}

// Pair is one line of a pairs file.
type Pair struct {
	A    Item `json:"a"`
	B    Item `json:"b"`
	Same bool `json:"same"`
	// Fold and Line count from 1.
	Fold int `json:"fold"`
	Line int `json:"line"`
}

// PairList is the content of a pairs file.
type PairList struct {
	Pairs []Pair
	Folds int
	// Video says that the items are videos, as in YouTube Faces.
	Video bool
}

// Name returns an item's name as its data set writes it.
func (l *PairList) Name(item Item) string {
	if l.Video {
		return fmt.Sprintf("%s/%d", item.Person, item.Number)
	}
	return fmt.Sprintf("%s_%04d", item.Person, item.Number)
}

// ReadPairs reads a list in the form of LFW's pairs.txt or pairsDevTest.txt, or
// of YouTube Faces' splits.txt, and tells them apart by the first line.
func ReadPairs(r io.Reader) (*PairList, error) {
	limited := &io.LimitedReader{R: r, N: maxPairBytes + 1}
	lines := bufio.NewScanner(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)))
	var p pairParser
	for lines.Scan() {
		if p.line++; p.line > maxPairLines || limited.N == 0 {
			return nil, fmt.Errorf("a pairs file may have at most %d lines and %d MiB", maxPairLines, maxPairBytes>>20)
		}
		if err := p.parse(strings.TrimSpace(lines.Text())); err != nil {
			return nil, fmt.Errorf("line %d: %w", p.line, err)
		}
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("line %d: %w", p.line+1, err)
	}
	if want := 2 * p.perKind * p.list.Folds; !p.list.Video && len(p.list.Pairs) != want {
		return nil, fmt.Errorf("the first line promises %d pairs, but there are %d", want, len(p.list.Pairs))
	}
	if err := p.list.checkFolds(); err != nil {
		return nil, err
	}
	return &p.list, nil
}

type pairParser struct {
	list    PairList
	line    int
	perKind int // LFW's number of matched pairs in a fold, and of mismatched ones
}

func (p *pairParser) parse(text string) error {
	first := p.perKind == 0 && !p.list.Video
	switch {
	case text == "":
		return nil
	case first && strings.Contains(text, ","):
		p.list.Video = true
		if strings.HasPrefix(strings.ToLower(text), "split") {
			return nil // the column titles
		}
		fallthrough
	case p.list.Video:
		return p.videoPair(text)
	case first:
		return p.header(strings.Fields(text))
	}
	return p.imagePair(text)
}

func (p *pairParser) header(fields []string) error {
	if len(fields) == 1 {
		fields = []string{"1", fields[0]}
	}
	folds, foldsOK := wholeNumber(fields[0])
	perKind, perKindOK := wholeNumber(fields[1])
	if len(fields) > 2 || !foldsOK || !perKindOK || folds < 1 || perKind < 1 {
		return errors.New(`expected the number of folds and of matched pairs in each, such as "10 300", or a line of YouTube Faces' splits.txt`)
	}
	if folds > maxFolds || perKind > maxPairLines {
		return fmt.Errorf("a pairs file may have at most %d folds and %d lines", maxFolds, maxPairLines)
	}
	p.list.Folds, p.perKind = folds, perKind
	return nil
}

func (p *pairParser) imagePair(text string) error {
	fields := strings.Fields(text)
	if tabbed := strings.Split(text, "\t"); len(tabbed) == 3 || len(tabbed) == 4 {
		fields = tabbed // lets a name hold spaces
	}
	same := len(fields) == 3
	if same {
		fields = []string{fields[0], fields[1], fields[0], fields[2]}
	} else if len(fields) != 4 {
		return fmt.Errorf(`expected "name number number" or "name number name number", found %.80q`, text)
	}
	// A lost or added line would move pairs between folds, so it must not pass.
	block := len(p.list.Pairs) / p.perKind
	fold := block/2 + 1
	if fold > p.list.Folds {
		return fmt.Errorf("the first line promises only %d pairs", len(p.list.Pairs))
	}
	if same != (block%2 == 0) {
		return fmt.Errorf("fold %d must have %d matched pairs, then as many mismatched ones; a line is missing or extra", fold, p.perKind)
	}
	return p.add([4]string(fields), same, fold)
}

func (p *pairParser) videoPair(text string) error {
	fields := strings.SplitN(text, ",", 6)
	if len(fields) != 5 {
		return fmt.Errorf(`expected "split, pair, name/video, name/video, 0 or 1", found %.80q`, text)
	}
	fold, ok := wholeNumber(fields[0])
	if !ok || fold < 1 || fold > maxFolds {
		return fmt.Errorf("the split %.40q is not a number from 1 to %d", fields[0], maxFolds)
	}
	same, ok := wholeNumber(fields[4])
	if !ok || same > 1 {
		return fmt.Errorf("the last value is %.40q, not 0 or 1", fields[4])
	}
	var parts [4]string
	parts[0], parts[1], _ = strings.Cut(fields[2], "/")
	parts[2], parts[3], _ = strings.Cut(fields[3], "/")
	p.list.Folds = max(p.list.Folds, fold)
	return p.add(parts, same == 1, fold)
}

// add takes a name and a number for each side.
func (p *pairParser) add(parts [4]string, same bool, fold int) error {
	var items [2]Item
	for side := range items {
		person, number := strings.TrimSpace(parts[2*side]), parts[2*side+1]
		n, ok := wholeNumber(number)
		if !ok || person == "" {
			return fmt.Errorf("expected a name and a number, found %.80q and %.40q", person, number)
		}
		items[side] = Item{Person: person, Number: n}
	}
	p.list.Pairs = append(p.list.Pairs, Pair{A: items[0], B: items[1], Same: same, Fold: fold, Line: p.line})
	return nil
}

func wholeNumber(text string) (int, bool) {
	n, err := strconv.ParseUint(strings.TrimSpace(text), 10, 31)
	return int(n), err == nil
}

func (l *PairList) checkFolds() error {
	if len(l.Pairs) == 0 {
		return errors.New("the file has no pairs")
	}
	for i, pairs := range l.byFold() {
		if matched, mismatched := countKinds(pairs); matched == 0 || mismatched == 0 {
			return fmt.Errorf("fold %d has %d matched and %d mismatched pairs, but needs some of each", i+1, matched, mismatched)
		}
	}
	return nil
}

func (l *PairList) byFold() [][]Pair {
	folds := make([][]Pair, l.Folds)
	for _, pair := range l.Pairs {
		folds[pair.Fold-1] = append(folds[pair.Fold-1], pair)
	}
	return folds
}

func countKinds(pairs []Pair) (matched, mismatched int) {
	for _, pair := range pairs {
		if pair.Same {
			matched++
		}
	}
	return matched, len(pairs) - matched
}
