// Package lists holds what several packages need and package slices lacks.
package lists

import "github.com/crossview-ml/crossview/internal/ints"

// Pick returns the chosen items, or nil if there are none to choose from.
func Pick[T any](items []T, chosen []int) []T {
	if items == nil {
		return nil
	}
	picked := make([]T, len(chosen))
	for i, index := range chosen {
		picked[i] = items[index]
	}
	return picked
}

// Span returns the numbers from start to end-1.
func Span(start, end int) []int { return Every(1, start, end) }

// Every returns start, start+step and so on, below end.
func Every(step, start, end int) []int {
	numbers := make([]int, ints.CeilDiv(max(0, end-start), step))
	for i := range numbers {
		numbers[i] = start + i*step
	}
	return numbers
}
