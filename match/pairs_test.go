package match

import (
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const (
	imagePairs = "2\t1\nAnn_Lee\t1\t4\nAnn_Lee\t1\tBo\t2\nCy\t2\t3\nCy\t2\tDi\t1\n"
	videoPairs = "1, 1, Ann/0, Ann/5, 1\n1, 2, Ann/0, Bo/2, 0\n2, 1, Cy/1, Di/3, 0\n2, 2, Cy/1, Cy/2, 1"
)

func readPairs(text string) (*PairList, error) { return ReadPairs(strings.NewReader(text)) }

func TestReadPairsAsSaved(t *testing.T) {
	for text, second := range map[string]Pair{
		imagePairs: {A: Item{"Ann_Lee", 1}, B: Item{"Bo", 2}, Fold: 1, Line: 3},
		videoPairs: {A: Item{"Ann", 0}, B: Item{"Bo", 2}, Fold: 1, Line: 2},
	} {
		want := must(readPairs(text))
		if want.Folds != 2 || len(want.Pairs) != 4 || want.Pairs[1] != second || !want.Pairs[0].Same || want.Pairs[2].Fold != 2 {
			t.Errorf("got %+v", want)
		}
		for _, saved := range []string{
			strings.ReplaceAll(text, "\n", "\r\n"), "\ufeff" + text, text + "\n\n \n",
			strings.ReplaceAll(text, "\t", "  "), strings.ReplaceAll(text, "\t", "\t\t"), strings.ReplaceAll(text, "\n", "\t\n"),
			must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)),
		} {
			if got, err := readPairs(saved); !reflect.DeepEqual(got, want) {
				t.Errorf("%q gave %+v, %v", saved, got, err)
			}
		}
	}
	if list := must(readPairs("split number, pair number, first name, second name, is same\n" + videoPairs)); len(list.Pairs) != 4 {
		t.Errorf("with titles, got %+v", list)
	}
	if list := must(readPairs("1\nAnn Lee\t1\t2\nAnn Lee\t1\tBo\t1")); list.Folds != 1 || list.Name(list.Pairs[0].B) != "Ann Lee_0002" {
		t.Errorf("with one fold, got %+v", list)
	}
}

func TestReadPairsErrors(t *testing.T) {
	for text, want := range map[string]string{
		"":                                   "no pairs",
		"Ann 1 2":                            "line 1: expected the number of folds",
		"99999 1":                            "at most 100 folds",
		"1 1\nAnn 1":                         `line 2: expected "name number number"`,
		"1 1\nAnn 1 x":                       `line 2: expected a name and a number, found "Ann" and "x"`,
		"1 2\nAnn 1 2\nAnn 1 Bo 1":           "line 3: fold 1 must have 2 matched",
		"1 1\nAnn 1 2":                       "promises 2 pairs, but there are 1",
		imagePairs + "Ed 1 2":                "line 6: the first line promises only 4",
		"1, 1, Ann/0, Ann/1":                 "line 1: expected",
		"0, 1, Ann/0, Ann/1, 1":              "the split",
		"1, 1, Ann/0, Ann/1, 2":              "not 0 or 1",
		"1, 1, Ann, Ann/1, 1":                "a name and a number",
		"2, 1, Ann/0, Ann/1, 1":              "fold 1 has 0 matched",
		strings.Repeat("x", 1<<17):           "line 1",
		strings.Repeat("\n", maxPairLines+1): "at most 1000000 lines",
	} {
		_, err := readPairs(text)
		wantError(t, err, want)
	}
}

// FuzzReadPairs also takes whatever parses through a protocol, with any row name.
func FuzzReadPairs(f *testing.F) {
	f.Add(imagePairs, "a/Ann_Lee/0007.jpg")
	f.Add("\ufeff"+videoPairs, `Ann\0\0.12.jpg`)
	f.Add("1\r\nA 1 2\r\nA 1 B 1\r\n", "")
	f.Fuzz(func(t *testing.T, text, name string) {
		list, err := readPairs(text)
		if err != nil {
			return
		}
		names, seen := []string{name}, map[Item]bool{}
		for _, pair := range list.Pairs {
			if pair.Fold < 1 || pair.Fold > list.Folds || pair.A.Person == "" || pair.B.Number < 0 {
				t.Fatalf("accepted %+v", pair)
			}
			for _, item := range []Item{pair.A, pair.B} {
				if !seen[item] {
					seen[item], names = true, append(names, list.Name(item))
				}
			}
		}
		protocol, err := NewProtocol(list, names, nil, ProtocolOptions{Restricted: len(name)%2 == 0, MinImages: 2})
		if err != nil {
			return
		}
		for _, fold := range protocol.Folds {
			checkApart(t, fold)
		}
		if v, err := protocol.Score(t.Context(), unitRows(1, len(names), 4)); err == nil && v.ROC.Genuine+v.ROC.Impostors != len(list.Pairs) {
			t.Fatalf("scored %+v of %d pairs", v.ROC, len(list.Pairs))
		}
	})
}
