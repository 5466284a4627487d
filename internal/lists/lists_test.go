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
