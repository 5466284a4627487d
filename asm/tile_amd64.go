//go:build !purego

package asm

// Tile describes C = A B, or C += A B, for one packed panel of B.
// A and B hold 32-bit words: a float32, or for the Int16 tiles two int16.
type Tile struct {
	A, B, C *float32
	// RowScale and ColScale turn the Int16 tiles' sums into float32.
	// They are read up to a whole tile's height and width, and a call advances RowScale.
	RowScale, ColScale *float32
	// ARowBytes and AStepBytes lead to A's next row, and to a row's next word.
	ARowBytes, AStepBytes, CRowBytes int
	// Rows and Depth, in words, are above 0.
	Rows, Depth int
	// LastLanes is the number of columns in the panel's last vector.
	LastLanes int
	// A tile prefetches the rows of A that follow it. With no more than LastRows
	// left, it prefetches B, which it reads anyway.
	LastRows int
	Add      bool

	// The rest is for the Winograd kernels, whose Depth is above 1.
	// APairBytes is twice AStepBytes.
	APairBytes int
	// RowTerms has the result of WinogradRowsAVX2, and is used as RowScale is.
	RowTerms *float32
	// ColTerms is scratch space.
	ColTerms [16]int32
}

// Float32Tile1AVX2 computes t for a panel 1 vector wide.
//
//go:noescape
func Float32Tile1AVX2(t *Tile)

// Float32Tile2AVX2 computes t for a panel 2 vectors wide.
//
//go:noescape
func Float32Tile2AVX2(t *Tile)

// Int16Tile1AVX2 computes t for a panel 1 vector wide.
//
//go:noescape
func Int16Tile1AVX2(t *Tile)

// Int16Tile2AVX2 computes t for a panel 2 vectors wide.
//
//go:noescape
func Int16Tile2AVX2(t *Tile)

// WinogradRowsAVX2 writes each row's term for WinogradTileAVX2 to C, in one lane.
//
//go:noescape
func WinogradRowsAVX2(t *Tile)

// WinogradTileAVX2 is Int16Tile2AVX2 with half the multiplications, for operands
// of which any two values have a sum that fits an int16.
//
//go:noescape
func WinogradTileAVX2(t *Tile)

// Float32Tile1AVX512 computes t for a panel 1 vector wide.
//
//go:noescape
func Float32Tile1AVX512(t *Tile)

// Float32Tile2AVX512 computes t for a panel 2 vectors wide.
//
//go:noescape
func Float32Tile2AVX512(t *Tile)

// Float32Tile3AVX512 computes t for a panel 3 vectors wide.
//
//go:noescape
func Float32Tile3AVX512(t *Tile)

// Float32Tile4AVX512 computes t for a panel 4 vectors wide.
//
//go:noescape
func Float32Tile4AVX512(t *Tile)

// Float32Tile5AVX512 computes t for a panel 5 vectors wide.
//
//go:noescape
func Float32Tile5AVX512(t *Tile)

// Int16Tile1AVX512 computes t for a panel 1 vector wide.
//
//go:noescape
func Int16Tile1AVX512(t *Tile)

// Int16Tile2AVX512 computes t for a panel 2 vectors wide.
//
//go:noescape
func Int16Tile2AVX512(t *Tile)

// Int16Tile3AVX512 computes t for a panel 3 vectors wide.
//
//go:noescape
func Int16Tile3AVX512(t *Tile)

// Int16Tile4AVX512 computes t for a panel 4 vectors wide.
//
//go:noescape
func Int16Tile4AVX512(t *Tile)

// Int16Tile5AVX512 computes t for a panel 5 vectors wide.
//
//go:noescape
func Int16Tile5AVX512(t *Tile)
