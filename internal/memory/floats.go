package memory

// Floats is make([]float32, n) for a slice that will be swept again and again.
// A large one asks for huge pages, which save most of its page faults and TLB misses.
func Floats(n int) []float32 {
	const worthwhile = 1 << 20
	values := make([]float32, n)
	if n >= worthwhile {
		preferHugePages(values)
	}
	return values
}
