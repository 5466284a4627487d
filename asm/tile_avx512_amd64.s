//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "avx512.h"
#include "loops.h"
#include "tile.h"

// Five rows of five vectors: 25 sums, five registers of B and one of A.
#define B0 Z12
#define B1 Z13
#define B2 Z15
#define B3 Z16
#define B4 Z17
#define ROW1(EACH, LAST, s0, s1, s2, s3, s4) LAST(s0, B0, 0)
#define ROW2(EACH, LAST, s0, s1, s2, s3, s4) EACH(s0, B0, 0); LAST(s1, B1, 64)
#define ROW3(EACH, LAST, s0, s1, s2, s3, s4) EACH(s0, B0, 0); EACH(s1, B1, 64); LAST(s2, B2, 128)
#define ROW4(EACH, LAST, s0, s1, s2, s3, s4) EACH(s0, B0, 0); EACH(s1, B1, 64); EACH(s2, B2, 128); LAST(s3, B3, 192)
#define ROW5(EACH, LAST, s0, s1, s2, s3, s4) EACH(s0, B0, 0); EACH(s1, B1, 64); EACH(s2, B2, 128); EACH(s3, B3, 192); LAST(s4, B4, 256)

#define EACH_ROW(BEGIN, ROW, EACH, LAST) \
	BEGIN(R8); ROW(EACH, LAST, Z0, Z1, Z2, Z3, Z4); \
	BEGIN(R9); ROW(EACH, LAST, Z5, Z6, Z7, Z8, Z9); \
	BEGIN(R10); ROW(EACH, LAST, Z10, Z18, Z19, Z20, Z21); \
	BEGIN(R11); ROW(EACH, LAST, Z22, Z23, Z24, Z25, Z26); \
	BEGIN(R12); ROW(EACH, LAST, Z27, Z28, Z29, Z30, Z31)

#define LAST_ROW R12
#define POINT_AT_ROWS \
	POINT_AT_ROW(1, R8, R9); \
	POINT_AT_ROW(2, R9, R10); \
	POINT_AT_ROW(3, R10, R11); \
	POINT_AT_ROW(4, R11, R12)

// This needs VNNI.
#define INT_STEP(sum, b, offset) VPDPWSSD b, A_WORD, sum

TEXT ·Float32Tile1AVX512(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), ARGS
	FLOAT_TILE(ROW1)

TEXT ·Float32Tile2AVX512(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), ARGS
	FLOAT_TILE(ROW2)

TEXT ·Float32Tile3AVX512(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), ARGS
	FLOAT_TILE(ROW3)

TEXT ·Float32Tile4AVX512(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), ARGS
	FLOAT_TILE(ROW4)

TEXT ·Float32Tile5AVX512(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), ARGS
	FLOAT_TILE(ROW5)

TEXT ·Int16Tile1AVX512(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), ARGS
	INT_TILE(ROW1)

TEXT ·Int16Tile2AVX512(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), ARGS
	INT_TILE(ROW2)

TEXT ·Int16Tile3AVX512(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), ARGS
	INT_TILE(ROW3)

TEXT ·Int16Tile4AVX512(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), ARGS
	INT_TILE(ROW4)

TEXT ·Int16Tile5AVX512(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), ARGS
	INT_TILE(ROW5)
