package table

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestNumbersSurviveEveryUsualSpelling(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 50_000 {
		want := math.Float32frombits(random.Uint32())
		if v := float64(want); !math.IsNaN(v) && !math.IsInf(v, 0) {
			for _, text := range []string{strconv.FormatFloat(v, 'g', -1, 32), strconv.FormatFloat(v, 'f', -1, 64), strconv.FormatFloat(v, 'E', 18, 64)} {
				if got, ok := parseNumber([]byte(text), '.'); !ok || got != want {
					t.Fatalf("%s: got %g", text, got)
				}
			}
		}
	}
	for _, text := range []string{"", "-", ".", "1e", "e1", "1.2.3", "--1", "0x10", "1_000", "nan"} {
		if got, ok := parseNumber([]byte(text), '.'); ok {
			t.Errorf("%q was read as %g", text, got)
		}
	}
}

func TestHarmless(t *testing.T) {
	for text, want := range map[string]string{
		"=1+1": "'=1+1", "@x": "'@x", "-1+1": "'-1+1", "+a": "'+a", "\t=1": "'\t=1", "'=1": "''=1",
		"-1.5e3": "-1.5e3", "+30": "+30", "'s": "'s", "a=b": "a=b", "": "",
	} {
		if got := Harmless(text); got != want || restore(got) != text {
			t.Errorf("%q became %q and then %q", text, got, restore(got))
		}
	}
}
