//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "avx512.h"
#include "loops.h"
#include "screen.h"

#define PROBE Z28
#define LIMIT Z29

// Each probe meets all 64 rows of a stripe.
#define FOUR(BEGIN, SUM, probe, word, n, s0, s1, s2, s3) \
	BEGIN(probe, word, n); \
	SUM(s0, Z24, probe, 0, n); SUM(s1, Z25, probe, 1, n); \
	SUM(s2, Z26, probe, 2, n); SUM(s3, Z27, probe, 3, n)
#define ONE(BEGIN, SUM, n) FOUR(BEGIN, SUM, 0, WORD0, n, Z0, Z1, Z2, Z3)
#define SIX(BEGIN, SUM, n) \
	ONE(BEGIN, SUM, n); \
	FOUR(BEGIN, SUM, 1, WORD1, n, Z4, Z5, Z6, Z7); \
	FOUR(BEGIN, SUM, 2, WORD2, n, Z8, Z9, Z10, Z11); \
	FOUR(BEGIN, SUM, 3, WORD3, n, Z12, Z13, Z14, Z15); \
	FOUR(BEGIN, SUM, 4, WORD4, n, Z16, Z17, Z18, Z19); \
	FOUR(BEGIN, SUM, 5, WORD5, n, Z20, Z21, Z22, Z23)
#define STEP_OF_SIX(n) \
	LOAD_CODES(Z24, 0, n); LOAD_CODES(Z25, 1, n); LOAD_CODES(Z26, 2, n); LOAD_CODES(Z27, 3, n); \
	SIX(BROADCAST, MULTIPLY, n)

#define MULTIPLY(sum, codes, probe, vector, n) VPDPBUSD PROBE, codes, sum

// VNNI sums in int32, so it needs no segments.
#define SUM_PRODUCTS(EACH, STEP) \
	POINT_AT(Screen_Starts(ARGS)); \
	EACH(BROADCAST, START, 0); \
	POINT_AT(Screen_Probes(ARGS)); \
	BLOCKS(STEP, BLOCKS_LEFT)

#define MARK(sum, marks) \
	VCMPPS NOT_LESS, LIMIT, sum, K2; \
	KMOVW  K2, marks

TEXT ·ScreenOneVNNI(SB), NOSPLIT, $0-8
	MOVQ s+0(FP), ARGS
	SCREEN(ONE, STEP_OF_ONE, 1, 64)

TEXT ·ScreenSixVNNI(SB), NOSPLIT, $0-8
	MOVQ s+0(FP), ARGS
	SCREEN(SIX, STEP_OF_SIX, 6, 64)
