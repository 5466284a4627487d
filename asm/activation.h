// Sigmoid, tanh and exp, all from exp(x) = 2^n exp(t) with |t| <= ln(2)/2.

#define SIGN CONSTANT(0, Z16)
#define ONE CONSTANT(1, Z17)

// At these arguments 2^n is 0 and +Inf, so clamping to them gives the limits.
#define LOWEST CONSTANT(2, Z18)
#define HIGHEST CONSTANT(3, Z19)
#define LOG2_E CONSTANT(4, Z20)

// Adding 1.5*2^23 + 127 rounds to an integer, and leaves the biased exponent
// of 2^n in the low bits.
#define ROUNDER CONSTANT(5, Z21)

// ln(2) in two parts; n times the first is exact.
#define LN2_HIGH CONSTANT(6, Z22)
#define LN2_LOW CONSTANT(7, Z23)

// A minimax fit of (exp(t)-1)/t by 1 + C1 t + ... + C5 t^5, to a relative 2e-8.
#define C1 CONSTANT(8, Z24)
#define C2 CONSTANT(9, Z25)
#define C3 CONSTANT(10, Z26)
#define C4 CONSTANT(11, Z27)
#define C5 CONSTANT(12, Z28)

#define LOAD_CONSTANTS \
	LOAD_CONSTANT(0, Z16); LOAD_CONSTANT(1, Z17); LOAD_CONSTANT(2, Z18); \
	LOAD_CONSTANT(3, Z19); LOAD_CONSTANT(4, Z20); LOAD_CONSTANT(5, Z21); \
	LOAD_CONSTANT(6, Z22); LOAD_CONSTANT(7, Z23); LOAD_CONSTANT(8, Z24); \
	LOAD_CONSTANT(9, Z25); LOAD_CONSTANT(10, Z26); LOAD_CONSTANT(11, Z27); \
	LOAD_CONSTANT(12, Z28); \
	VMOVUPS LOWEST, FLOOR; \
	VMOVUPS ONE, UNIT; \
	ZERO(NOUGHT)

#define INPUT V0
#define T V1
#define POWER V2
#define SERIES V3
#define N V4
#define FLOOR V8
#define UNIT V9
#define NOUGHT V10

// Splits exp(T) into POWER * (1 + T*SERIES), leaving the reduced argument in T.
// VMAXPS returns its first operand if either is NaN.
#define SPLIT_EXP \
	VMAXPS       T, FLOOR, T; \
	VMOVUPS      ROUNDER, N; \
	VFMADD231PS  LOG2_E, T, N; \
	VPSLLD       $23, N, POWER; \
	VSUBPS       ROUNDER, N, N; \
	VFNMADD231PS LN2_HIGH, N, T; \
	VFNMADD231PS LN2_LOW, N, T; \
	VMOVUPS      C5, SERIES; \
	VFMADD213PS  C4, T, SERIES; \
	VFMADD213PS  C3, T, SERIES; \
	VFMADD213PS  C2, T, SERIES; \
	VFMADD213PS  C1, T, SERIES; \
	VFMADD213PS  UNIT, T, SERIES

// T = exp(T)
#define EXP_OF_T \
	SPLIT_EXP; \
	VFMADD213PS UNIT, SERIES, T; \
	VMULPS      POWER, T, T

// INPUT = x[i] + y[i], or x[i] alone if y is nil.
#define LOAD_BIASED(LOAD) \
	LOAD(X_I, INPUT); \
	TESTQ  DX, DX; \
	JZ     3(PC); \
	LOAD(Y_I, T); \
	VADDPS T, INPUT, INPUT

// e := exp(-|z|); dst[i] = (z < 0 ? e : 1) / (1 + e)
#define SIGMOID(LOAD, STORE) \
	LOAD_BIASED(LOAD); \
	VORPS  SIGN, INPUT, T; \
	EXP_OF_T; \
	VADDPS UNIT, T, N; \
	MOVE_IF(INPUT, GE, NOUGHT, UNIT, T); \
	VDIVPS N, T, T; \
	STORE(T, DST_I)

// m := expm1(-2|z|); dst[i] = copysign(m / (m + 2), z)
#define TANH(LOAD, STORE) \
	LOAD_BIASED(LOAD); \
	VORPS       SIGN, INPUT, T; \
	VADDPS      T, T, T; \
	SPLIT_EXP; \
	VMULPS      POWER, T, T; \
	VSUBPS      UNIT, POWER, N; \
	VADDPS      UNIT, POWER, POWER; \
	VFMADD231PS SERIES, T, N; \
	VFMADD231PS SERIES, T, POWER; \
	VDIVPS      POWER, N, T; \
	VORPS       SIGN, T, T; \
	VANDNPS     SIGN, INPUT, INPUT; \
	VXORPS      INPUT, T, T; \
	STORE(T, DST_I)

// dst[i] = exp(x[i])
#define EXP(LOAD, STORE) \
	LOAD(X_I, INPUT); \
	VMOVUPS HIGHEST, T; \
	VMINPS  INPUT, T, T; \
	EXP_OF_T; \
	STORE(T, DST_I)

// dst[i] = copysign(sqrt(|x[i]|), x[i])
#define ROOT(LOAD, STORE) \
	LOAD(X_I, INPUT); \
	VANDPS  SIGN, INPUT, N; \
	VXORPS  N, INPUT, T; \
	VSQRTPS T, T; \
	VORPS   N, T, T; \
	STORE(T, DST_I)

// dst[i] = x[i] * (y[i] - y[i]*y[i])
#define SIGMOID_BACKWARD(LOAD, STORE) \
	LOAD(X_I, V0); \
	LOAD(Y_I, V1); \
	VFNMADD231PS V1, V1, V1; \
	VMULPS       V1, V0, V0; \
	STORE(V0, DST_I)

// dst[i] = x[i] * (1 - y[i]*y[i])
#define TANH_BACKWARD(LOAD, STORE) \
	LOAD(X_I, V0); \
	LOAD(Y_I, V1); \
	VFNMADD213PS UNIT, V1, V1; \
	VMULPS       V1, V0, V0; \
	STORE(V0, DST_I)
