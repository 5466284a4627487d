//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "avx2.h"
#include "loops.h"
#include "tile.h"
#include "winograd.h"

// Six rows of two vectors: twelve sums, two registers of B, one of A and one
// for the int16 product fill the register file.
#define B0 Y12
#define B1 Y13
#define ROW1(EACH, LAST, s0, s1, s2, s3, s4) LAST(s0, B0, 0)
#define ROW2(EACH, LAST, s0, s1, s2, s3, s4) EACH(s0, B0, 0); LAST(s1, B1, 32)

#define EACH_ROW(BEGIN, ROW, EACH, LAST) \
	BEGIN(R8); ROW(EACH, LAST, Y0, Y1, _, _, _); \
	BEGIN(R9); ROW(EACH, LAST, Y2, Y3, _, _, _); \
	BEGIN(R10); ROW(EACH, LAST, Y4, Y5, _, _, _); \
	BEGIN(R11); ROW(EACH, LAST, Y6, Y7, _, _, _); \
	BEGIN(R12); ROW(EACH, LAST, Y8, Y9, _, _, _); \
	BEGIN(R13); ROW(EACH, LAST, Y10, Y11, _, _, _)

#define LAST_ROW R13
#define POINT_AT_ROWS \
	POINT_AT_ROW(1, R8, R9); \
	POINT_AT_ROW(2, R9, R10); \
	POINT_AT_ROW(3, R10, R11); \
	POINT_AT_ROW(4, R11, R12); \
	POINT_AT_ROW(5, R12, R13)

#define INT_STEP(sum, b, offset) VPMADDWD b, A_WORD, Y15; VPADDD Y15, sum, sum

// With two vectors, both products go before both additions, which schedules better.
#define BOTH_PRODUCTS(sum, b, offset) VPMADDWD B0, A_WORD, Y15; VPMADDWD B1, A_WORD, A_WORD; VPADDD Y15, sum, sum
#define SECOND_SUM(sum, b, offset) VPADDD A_WORD, sum, sum

TEXT ·Float32Tile1AVX2(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), ARGS
	FLOAT_TILE(ROW1)

TEXT ·Float32Tile2AVX2(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), ARGS
	FLOAT_TILE(ROW2)

TEXT ·Int16Tile1AVX2(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), ARGS
	INT_TILE(ROW1)

TEXT ·Int16Tile2AVX2(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), ARGS
	TILE(ROW2, SUM_PRODUCTS(ROW2, BOTH_PRODUCTS, SECOND_SUM), INT_SUMS_TO_FLOAT)

TEXT ·WinogradRowsAVX2(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), ARGS
	TILE(ROW1, SUM_ROW_TERMS, FLOAT_SUMS)

TEXT ·WinogradTileAVX2(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), ARGS
	FIND_COLUMN_TERMS
	TILE(ROW2, SUM_WINOGRAD, INT_SUMS_TO_FLOAT)
