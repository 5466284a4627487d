package dataset

import (
	"fmt"
	"slices"
	"strings"
)

// filter returns the items that pass the test, or nil if none does.
func filter[T any](items []T, test func(T) bool) (kept []T) {
	for _, item := range items {
		if test(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func mapped[T, U any](items []T, f func(T) U) []U {
	results := make([]U, len(items))
	for i, item := range items {
		results[i] = f(item)
	}
	return results
}

// tally counts how often each number below n occurs.
func tally(numbers []int, n int) []int {
	counts := make([]int, n)
	for _, number := range numbers {
		counts[number]++
	}
	return counts
}

// listed joins items for a message, leaving out the middle of a long list.
func listed(items []string) string {
	const head, tail = 6, 2
	if n := len(items); n > head+tail+1 {
		items = slices.Concat(items[:head], []string{fmt.Sprintf("%d more", n-head-tail)}, items[n-tail:])
	}
	return strings.Join(items, ", ")
}
