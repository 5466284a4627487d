//go:build !purego

package kernels

import (
	"github.com/crossview-ml/crossview/asm"
	"github.com/crossview-ml/crossview/internal/ints"
)

// prefetchedRows is how many rows of A the tallest tile and its prefetch cover.
const prefetchedRows = 6 + 8

func multiply(t *Tile) {
	quantized := t.RowScale != nil
	if active == Off || quantized && !HasInt16() {
		multiplyGo(t)
		return
	}
	vectors := ints.CeilDiv(t.Cols, lanes())
	args := asm.Tile{
		A: &t.A[0], B: &t.B[0], C: &t.C[0],
		ARowBytes: 4 * t.ARow, AStepBytes: 4 * t.AStep, CRowBytes: 4 * t.CRow,
		Rows: t.Rows, Depth: t.Depth, LastLanes: t.Cols - (vectors-1)*lanes(), Add: t.Add,
		LastRows: prefetchedRows,
	}
	if t.AStep != 1 {
		args.LastRows = t.Rows // a transpose has no next rows to run through
	}
	// A table of functions would move args to the heap.
	if quantized {
		args.RowScale, args.ColScale = &t.RowScale[0], &t.ColScale[0]
		int16Tile(&args, vectors)
	} else {
		float32Tile(&args, vectors)
	}
}

func float32Tile(t *asm.Tile, vectors int) {
	switch {
	case active == AVX2 && vectors == 1:
		asm.Float32Tile1AVX2(t)
	case active == AVX2:
		asm.Float32Tile2AVX2(t)
	case vectors == 1:
		asm.Float32Tile1AVX512(t)
	case vectors == 2:
		asm.Float32Tile2AVX512(t)
	case vectors == 3:
		asm.Float32Tile3AVX512(t)
	case vectors == 4:
		asm.Float32Tile4AVX512(t)
	default:
		asm.Float32Tile5AVX512(t)
	}
}

func int16Tile(t *asm.Tile, vectors int) {
	switch {
	case active == AVX2 && vectors == 1:
		asm.Int16Tile1AVX2(t)
	case active == AVX2:
		asm.Int16Tile2AVX2(t)
	case vectors == 1:
		asm.Int16Tile1AVX512(t)
	case vectors == 2:
		asm.Int16Tile2AVX512(t)
	case vectors == 3:
		asm.Int16Tile3AVX512(t)
	case vectors == 4:
		asm.Int16Tile4AVX512(t)
	default:
		asm.Int16Tile5AVX512(t)
	}
}
