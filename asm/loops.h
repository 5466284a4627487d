// The two loops that nearly every kernel is built on. A loop's body is a macro
// that takes the way to load and store, so the masked tail and the whole
// vectors share their arithmetic.

// By convention a kernel finds its slices here, and their length in CX.
#define DST_I (DI)(AX*4)
#define X_I (SI)(AX*4)
#define Y_I (DX)(AX*4)
#define Z_I (R8)(AX*4)

// The tests of MOVE_IF. None holds for NaN.
#define EQ $0x00
#define LT $0x11
#define GE $0x1d

#define LOAD_WHOLE(mem, v) VMOVUPS mem, v
#define STORE_WHOLE(v, mem) VMOVUPS v, mem
#define ZERO(v) VXORPS v, v, v

#define SPLAT(bits, v) \
	MOVL         bits, R10; \
	VMOVD        R10, X14; \
	VPBROADCASTD X14, v

#define RETURN VZEROUPPER; RET

// SPLIT_LENGTH leaves the length of the whole vectors in BX, and sets the tail.
#define SPLIT_LENGTH \
	MOVQ CX, BX; \
	ANDQ $-LANES, BX; \
	SUBQ BX, CX; \
	JZ   split; \
	SET_TAIL; \
split:

// for AX := range CX { BODY }
#define MAP(BODY) SPLIT_LENGTH; MAP_SPLIT(BODY)
#define MAP_SPLIT(BODY) \
	XORL AX, AX; \
	JMP  test; \
	PCALIGN $32; \
whole: \
	BODY(LOAD_WHOLE, STORE_WHOLE); \
	ADDQ $LANES, AX; \
test: \
	CMPQ AX, BX; \
	JLT  whole; \
	TESTQ CX, CX; \
	JZ   done; \
	BODY(LOAD_TAIL, STORE_TAIL); \
done:

// X0 = the sum of TERM(load, offset, sum) over a length that is already split.
// Four sums hide the latency of an addition.
#define REDUCE(TERM) \
	ZERO(V0); ZERO(V1); ZERO(V2); ZERO(V3); \
	XORL AX, AX; \
	LEAQ (-4*LANES)(BX), R10; \
	JMP  testFour; \
four: \
	TERM(LOAD_WHOLE, 0, V0); \
	TERM(LOAD_WHOLE, VBYTES, V1); \
	TERM(LOAD_WHOLE, (2*VBYTES), V2); \
	TERM(LOAD_WHOLE, (3*VBYTES), V3); \
	ADDQ $(4*LANES), AX; \
testFour: \
	CMPQ AX, R10; \
	JLE  four; \
	JMP  testOne; \
one: \
	TERM(LOAD_WHOLE, 0, V0); \
	ADDQ $LANES, AX; \
testOne: \
	CMPQ AX, BX; \
	JLT  one; \
	TESTQ CX, CX; \
	JZ   done; \
	TERM(LOAD_TAIL, 0, V1); \
done: \
	VADDPS       V3, V2, V2; \
	VADDPS       V2, V1, V1; \
	VADDPS       V1, V0, V0; \
	FOLD_TO_Y0; \
	VEXTRACTF128 $1, Y0, X1; \
	VADDPS       X1, X0, X0; \
	VMOVHLPS     X0, X0, X1; \
	VADDPS       X1, X0, X0; \
	VMOVSHDUP    X0, X1; \
	VADDSS       X1, X0, X0
