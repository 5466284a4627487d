// The vocabulary of the shared macros, for AVX-512. avx2.h is its twin, and
// describes each macro. V14, K1, K2 and R10 belong to the macros in this file.

#define LANES 16
#define VBYTES 64
#define PANEL_BYTES 320

#define V0 Z0
#define V1 Z1
#define V2 Z2
#define V3 Z3
#define V4 Z4
#define V5 Z5
#define V6 Z6
#define V7 Z7
#define V8 Z8
#define V9 Z9
#define V10 Z10
#define V11 Z11
#define V12 Z12
#define V13 Z13
#define V14 Z14

#define SET_TAIL \
	MOVL  $1, R10; \
	SHLL  CX, R10; \
	DECL  R10; \
	KMOVW R10, K1

#define LOAD_TAIL(mem, v) VMOVUPS.Z mem, K1, v
#define STORE_TAIL(v, mem) VMOVUPS v, K1, mem

#define MOVE_IF(a, test, b, src, dst) \
	VCMPPS  test, b, a, K2; \
	VMOVAPS src, K2, dst

#define LANE_BITS(a, test, b, bits) \
	VCMPPS test, b, a, K2; \
	KMOVW  K2, bits

#define FOLD_TO_Y0 \
	VEXTRACTF32X8 $1, Z0, Y14; \
	VADDPS        Y14, Y0, Y0

#define CONSTANT(row, register) register
#define LOAD_CONSTANT(row, register) VBROADCASTSS ·constants+(32*row)(SB), register
