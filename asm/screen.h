// The 8-bit screen that rules rows out of a search; see kernels.Screen.
//
// A shape is a macro EACH(BEGIN, SUM, n). It expands BEGIN(probe, its word, n)
// for each probe, then SUM(sum, codes register, probe, vector, n) for each
// vector of rows. A tier defines SUM_PRODUCTS and MARK.

#define ARGS DX
#define STRIPE R12
#define STRIPES_LEFT R13
#define COLUMN R14
#define CODES SI
#define BIAS BX
#define MARKS DI
#define BLOCKS_LEFT CX
#define PROBE_BYTES R15

// A step is four codes of each of a stripe's 64 rows, and a block is four steps.
#define STEP_BYTES 256

// R8 and R9 point into the first and the fourth probe.
#define WORD0 (R8)
#define WORD1 (R8)(PROBE_BYTES*1)
#define WORD2 (R8)(PROBE_BYTES*2)
#define WORD3 (R9)
#define WORD4 (R9)(PROBE_BYTES*1)
#define WORD5 (R9)(PROBE_BYTES*2)
#define POINT_AT(first) \
	MOVQ first, R8; \
	LEAQ (R8)(PROBE_BYTES*2), R9; \
	ADDQ PROBE_BYTES, R9

#define SKIP(probe, word, n)
#define BROADCAST(probe, word, n) VPBROADCASTD (4*n)word, PROBE
#define START(sum, codes, probe, vector, n) VMOVAPS PROBE, sum
#define LOAD_CODES(codes, vector, n) VMOVUPS (STEP_BYTES*n+VBYTES*vector)(CODES), codes

// One probe is bound by memory, whose own prefetcher stops at each page.
#define AHEAD 2048
#define FETCH_LINE(line, n) PREFETCHT0 (AHEAD+STEP_BYTES*n+64*line)(CODES)
#define LOAD_AND_MULTIPLY(sum, codes, probe, vector, n) \
	LOAD_CODES(codes, vector, n); \
	MULTIPLY(sum, codes, probe, vector, n)
#define STEP_OF_ONE(n) \
	FETCH_LINE(0, n); FETCH_LINE(1, n); FETCH_LINE(2, n); FETCH_LINE(3, n); \
	ONE(BROADCAST, LOAD_AND_MULTIPLY, n)

// for range count { sums += a block of codes times each probe's 16 values }
#define BLOCKS(STEP, count) \
	PCALIGN $64; \
block: \
	STEP(0); STEP(1); STEP(2); STEP(3); \
	ADDQ $(4*STEP_BYTES), CODES; \
	ADDQ $16, R8; \
	ADDQ $16, R9; \
	DECQ count; \
	JNZ  block

// sum = float32(sum)*scale[probe] + bias[row]; mark the row unless sum < limit[probe]
#define NOT_LESS $0x15
#define LOAD_TEST(probe, word, n) \
	VBROADCASTSS (Screen_Scale+4*probe)(ARGS), PROBE; \
	VBROADCASTSS (Screen_Limit+4*probe)(ARGS), LIMIT
#define TEST(sum, codes, probe, vector, n) \
	VCVTDQ2PS   sum, sum; \
	VFMADD213PS (VBYTES*vector)(BIAS), PROBE, sum; \
	MARK(sum, (8*probe+(LANES/8)*vector)(MARKS))

// Covers each stripe in passes of the given number of rows.
#define SCREEN(EACH, STEP, probes, rows) \
	MOVQ Screen_Codes(ARGS), STRIPE; \
	MOVQ Screen_Stripes(ARGS), STRIPES_LEFT; \
	MOVQ Screen_Bias(ARGS), BIAS; \
	MOVQ Screen_Marks(ARGS), MARKS; \
	MOVQ Screen_ProbeBytes(ARGS), PROBE_BYTES; \
stripe: \
	XORL COLUMN, COLUMN; \
pass: \
	LEAQ (STRIPE)(COLUMN*4), CODES; \
	MOVQ Screen_Blocks(ARGS), BLOCKS_LEFT; \
	SUM_PRODUCTS(EACH, STEP); \
	EACH(LOAD_TEST, TEST, 0); \
	ADDQ $(4*rows), BIAS; \
	ADDQ $(rows/8), MARKS; \
	ADDQ $rows, COLUMN; \
	CMPQ COLUMN, $64; \
	JLT  pass; \
	LEAQ (4*rows-STEP_BYTES)(CODES), STRIPE; \
	ADDQ $(8*probes-8), MARKS; \
	DECQ STRIPES_LEFT; \
	JNZ  stripe; \
	RETURN
