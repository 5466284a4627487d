// Package lists holds what several packages need and package slices lacks.
package lists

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
