//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "avx2.h"
#include "loops.h"
#include "screen.h"

#define LIMIT Y12
#define ONES Y13
#define PROBE Y14

// Six probes meet 16 rows at a time, and one probe meets all 64.
#define PAIR(BEGIN, SUM, probe, word, n, s0, s1) \
	BEGIN(probe, word, n); SUM(s0, Y12, probe, 0, n); SUM(s1, Y13, probe, 1, n)
#define SIX(BEGIN, SUM, n) \
	PAIR(BEGIN, SUM, 0, WORD0, n, Y0, Y1); \
	PAIR(BEGIN, SUM, 1, WORD1, n, Y2, Y3); \
	PAIR(BEGIN, SUM, 2, WORD2, n, Y4, Y5); \
	PAIR(BEGIN, SUM, 3, WORD3, n, Y6, Y7); \
	PAIR(BEGIN, SUM, 4, WORD4, n, Y8, Y9); \
	PAIR(BEGIN, SUM, 5, WORD5, n, Y10, Y11)
#define STEP_OF_SIX(n) LOAD_CODES(Y12, 0, n); LOAD_CODES(Y13, 1, n); SIX(BROADCAST, MULTIPLY, n)

#define ONE(BEGIN, SUM, n) \
	BEGIN(0, WORD0, n); \
	SUM(Y0, Y12, 0, 0, n); SUM(Y1, Y12, 0, 1, n); SUM(Y2, Y12, 0, 2, n); SUM(Y3, Y12, 0, 3, n); \
	SUM(Y4, Y12, 0, 4, n); SUM(Y5, Y12, 0, 5, n); SUM(Y6, Y12, 0, 6, n); SUM(Y7, Y12, 0, 7, n)

// Sums stay in int16 for a whole segment, which takes two instructions for 32
// products instead of three. They may wrap on the way; the true total fits.
#define MULTIPLY(sum, codes, probe, vector, n) VPMADDUBSW PROBE, codes, Y15; VPADDW Y15, sum, sum

// Between segments the int32 totals wait on the stack.
#define WIDEN(sum, codes, probe, vector, n) VPMADDWD ONES, sum, sum
#define ADD_EARLIER(sum, codes, probe, vector, n) VPADDD (64*probe+32*vector)(SP), sum, sum
#define SAVE(sum, codes, probe, vector, n) VMOVDQU sum, (64*probe+32*vector)(SP)

#define SEGMENT_BLOCKS 8
#define SEGMENT_START R11
#define SEGMENT_PROBE R10

#define SUM_PRODUCTS(EACH, STEP) \
	MOVQ Screen_Probes(ARGS), SEGMENT_PROBE; \
	MOVQ Screen_Starts(ARGS), SEGMENT_START; \
segment: \
	ADDQ $4, SEGMENT_START; \
	POINT_AT(SEGMENT_START); \
	EACH(BROADCAST, START, 0); \
	POINT_AT(SEGMENT_PROBE); \
	MOVL    $SEGMENT_BLOCKS, AX; \
	CMPQ    BLOCKS_LEFT, AX; \
	CMOVQLT BLOCKS_LEFT, AX; \
	BLOCKS(STEP, AX); \
	VPCMPEQW ONES, ONES, ONES; \
	VPSRLW   $15, ONES, ONES; \
	EACH(SKIP, WIDEN, 0); \
	CMPQ SEGMENT_PROBE, Screen_Probes(ARGS); \
	JEQ  widened; \
	EACH(SKIP, ADD_EARLIER, 0); \
widened: \
	SUBQ $SEGMENT_BLOCKS, BLOCKS_LEFT; \
	JLE  summed; \
	EACH(SKIP, SAVE, 0); \
	MOVQ R8, SEGMENT_PROBE; \
	JMP  segment; \
summed:

#define MARK(sum, marks) \
	VCMPPS    NOT_LESS, LIMIT, sum, sum; \
	VMOVMSKPS sum, AX; \
	MOVB      AX, marks

TEXT ·ScreenOneAVX2(SB), NOSPLIT, $256-8
	MOVQ s+0(FP), ARGS
	SCREEN(ONE, STEP_OF_ONE, 1, 64)

TEXT ·ScreenSixAVX2(SB), NOSPLIT, $384-8
	MOVQ s+0(FP), ARGS
	SCREEN(SIX, STEP_OF_SIX, 6, 16)

// v = x[i]*factor; code = round(v); squares += (v - code)^2
#define ROUND(offset, code, squares) \
	VMULPS      offset(SI), Y8, Y4; \
	VCVTPS2DQ   Y4, code; \
	VCVTDQ2PS   code, Y5; \
	VSUBPS      Y5, Y4, Y4; \
	VFMADD231PS Y4, Y4, squares

TEXT ·PackCodesAVX2(SB), NOSPLIT, $0-60
	MOVQ dst_base+0(FP), DI
	MOVQ x_base+24(FP), SI
	MOVQ x_len+32(FP), CX
	VBROADCASTSS factor+48(FP), Y8
	SPLAT($0x80808080, Y9)
	ZERO(Y0)
	ZERO(Y1)

block:
	ROUND(0, Y2, Y0)
	ROUND(32, Y3, Y1)

	// Packing works within halves: steps 0 and 2 end up low, 1 and 3 high.
	VPACKSSDW    Y3, Y2, Y2
	VPACKSSWB    Y2, Y2, Y2
	VPXOR        Y9, Y2, Y2
	VEXTRACTI128 $1, Y2, X3
	VMOVD        X2, (DI)
	VMOVD        X3, STEP_BYTES(DI)
	VPEXTRD      $1, X2, (2*STEP_BYTES)(DI)
	VPEXTRD      $1, X3, (3*STEP_BYTES)(DI)
	ADDQ         $(4*STEP_BYTES), DI
	ADDQ         $64, SI
	SUBQ         $16, CX
	JGT          block

	VADDPS       Y1, Y0, Y0
	VEXTRACTF128 $1, Y0, X1
	VADDPS       X1, X0, X0
	VHADDPS      X0, X0, X0
	VHADDPS      X0, X0, X0
	VMOVSS       X0, ret+56(FP)
	RETURN
