// The vocabulary of the shared macros, for AVX2 with FMA. avx512.h is its twin.
// V14, V15, R10 and R11 belong to the macros in this file.

#define LANES 8
#define VBYTES 32
#define PANEL_BYTES 64

#define V0 Y0
#define V1 Y1
#define V2 Y2
#define V3 Y3
#define V4 Y4
#define V5 Y5
#define V6 Y6
#define V7 Y7
#define V8 Y8
#define V9 Y9
#define V10 Y10
#define V11 Y11
#define V12 Y12
#define V13 Y13
#define V14 Y14

// SET_TAIL makes the tail operations act on the first CX lanes, 1 <= CX <= LANES.
// CX must keep its value until the last STORE_TAIL.
#define SET_TAIL \
	VMOVD        CX, X15; \
	VPBROADCASTD X15, Y15; \
	VPCMPGTD     ·laneNumbers(SB), Y15, Y15

// LOAD_TAIL zeroes the other lanes.
#define LOAD_TAIL(mem, v) VMASKMOVPS mem, Y15, v

// STORE_TAIL writes 8, or 4, 2 and 1 values: a masked store is microcoded on AMD.
#define STORE_TAIL(v, mem) \
	TESTB        $8, CX; \
	JZ           3(PC); \
	VMOVUPS      v, mem; \
	JMP          16(PC); \
	LEAQ         mem, R11; \
	VMOVAPS      v, Y14; \
	TESTB        $4, CX; \
	JZ           4(PC); \
	VMOVUPS      X14, (R11); \
	VEXTRACTF128 $1, Y14, X14; \
	ADDQ         $16, R11; \
	TESTB        $2, CX; \
	JZ           4(PC); \
	VMOVQ        X14, (R11); \
	VPSRLDQ      $8, X14, X14; \
	ADDQ         $8, R11; \
	TESTB        $1, CX; \
	JZ           2(PC); \
	VMOVSS       X14, (R11)

// if a <test> b { dst = src }, lane by lane.
#define MOVE_IF(a, test, b, src, dst) \
	VCMPPS    test, b, a, Y14; \
	VBLENDVPS Y14, src, dst, dst

// bits has a 1 for each lane in which a <test> b.
#define LANE_BITS(a, test, b, bits) \
	VCMPPS    test, b, a, Y14; \
	VMOVMSKPS Y14, bits

// FOLD_TO_Y0 adds the halves of V0 until it is eight lanes wide.
#define FOLD_TO_Y0

// There are too few registers for the activations' constants.
#define CONSTANT(row, register) ·constants+(32*row)(SB)
#define LOAD_CONSTANT(row, register)
