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
	args := asm.Tile{
		A: &t.A[0], B: &t.B[0], ARowBytes: 4 * t.ARow, AStepBytes: 4 * t.AStep, APairBytes: 8 * t.AStep,
		Rows: t.Rows, Depth: t.Depth, LastRows: prefetchedRows,
	}
	if t.AStep != 1 {
		args.LastRows = t.Rows // a transpose has no next rows to run through
	}
	var rowTerms *float32
	if quantized && usesWinograd() && t.Depth > 1 {
		rowTerms = &new([MaxTileRows + TileHeight]float32)[0]
		args.C, args.CRowBytes, args.LastLanes = rowTerms, 4, 1
		asm.WinogradRowsAVX2(&args)
	}
	args.CRowBytes, args.Add = 4*t.CRow, t.Add
	for panel, left, width := 0, 0, PanelWidth(); left < t.Cols; panel, left = panel+1, left+width {
		cols := min(width, t.Cols-left)
		vectors := ints.CeilDiv(cols, lanes())
		args.B, args.C, args.LastLanes = &t.B[panel*t.BPanel], &t.C[left], cols-(vectors-1)*lanes()
		// A table of functions would move args to the heap.
		if quantized {
			args.RowScale, args.ColScale, args.RowTerms = &t.RowScale[0], &t.ColScale[left], rowTerms
			int16Tile(&args, vectors)
		} else {
			float32Tile(&args, vectors)
		}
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
	case t.RowTerms != nil:
		asm.WinogradTileAVX2(t)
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
