package lists

import (
	"slices"
	"testing"
)

func TestPick(t *testing.T) {
	if got := Pick([]string{"a", "b", "c"}, []int{2, 0, 2}); !slices.Equal(got, []string{"c", "a", "c"}) {
		t.Errorf("got %q", got)
	}
	if got := Pick([]string(nil), []int{1}); got != nil {
		t.Errorf("an absent list gave %q", got)
	}
}

func TestEvery(t *testing.T) {
	for _, c := range []struct{ got, want []int }{
		{Span(2, 5), []int{2, 3, 4}},
		{Span(5, 2), nil},
		{Every(3, 1, 7), []int{1, 4}},
		{Every(3, 1, 8), []int{1, 4, 7}},
		{Every(3, 2, 2), nil},
	} {
		if !slices.Equal(c.got, c.want) {
			t.Errorf("got %v, want %v", c.got, c.want)
		}
	}
}
