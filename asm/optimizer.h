// The element-wise steps of OWL-QN and Adam. x is the point, and z the L1 weights.

#define STEP V8
#define NOUGHT V9
#define SIGN V10
#define OPTIMIZER_CONSTANTS ZERO(NOUGHT); SPLAT($0x80000000, SIGN)

// v -= max(-limit, min(v, limit)), which moves v towards 0 and stops there
#define SHRINK(v, limit, scratch) \
	VXORPS SIGN, limit, scratch; \
	VMAXPS v, scratch, scratch; \
	VMINPS scratch, limit, scratch; \
	VSUBPS scratch, v, v

// sum += |x[i]| * y[i]
#define WEIGHTED_MAGNITUDE(LOAD, offset, sum) \
	LOAD(offset X_I, V4); \
	LOAD(offset Y_I, V5); \
	VANDNPS     V4, SIGN, V4; \
	VFMADD231PS V5, V4, sum

// dst[i] = x[i] == 0 ? shrink(y[i], z[i]) : y[i] + copysign(z[i], x[i])
#define PSEUDO_GRADIENT(LOAD, STORE) \
	LOAD(X_I, V0); \
	LOAD(Y_I, V1); \
	LOAD(Z_I, V2); \
	VANDPS SIGN, V0, V3; \
	VORPS  V2, V3, V3; \
	VADDPS V1, V3, V3; \
	SHRINK(V1, V2, V4); \
	MOVE_IF(V0, EQ, NOUGHT, V1, V3); \
	STORE(V3, DST_I)

// if x[i] == 0 && z[i] != 0 && dst[i]*y[i] >= 0 { dst[i] = 0 }
#define CONSTRAIN_DIRECTION(LOAD, STORE) \
	LOAD(DST_I, V0); \
	LOAD(Y_I, V1); \
	LOAD(Z_I, V2); \
	LOAD(X_I, V3); \
	VMULPS  V0, V1, V1; \
	VMOVAPS V0, V4; \
	MOVE_IF(V1, GE, NOUGHT, NOUGHT, V4); \
	MOVE_IF(V2, EQ, NOUGHT, V0, V4); \
	MOVE_IF(V3, EQ, NOUGHT, V4, V0); \
	STORE(V0, DST_I)

// v := x[i] + step*y[i]; dst[i] = v*x[i] < 0 && z[i] != 0 ? 0 : v
#define ORTHANT_STEP(LOAD, STORE) \
	LOAD(X_I, V0); \
	LOAD(Y_I, V1); \
	LOAD(Z_I, V2); \
	VFMADD213PS V0, STEP, V1; \
	VMULPS      V1, V0, V0; \
	MOVE_IF(V2, EQ, NOUGHT, NOUGHT, V0); \
	MOVE_IF(V0, LT, NOUGHT, NOUGHT, V1); \
	STORE(V1, DST_I)

// Adam's point is dst and its gradient x.
#define MEAN Y_I
#define SQUARE (R9)(AX*4)
#define MEAN_RATE V11
#define SQUARE_RATE V12
#define EPSILON V13

// mean += meanRate * (g - mean); square += squareRate * (g*g - square)
// rate := step / (sqrt(square) + epsilon); dst[i] = shrink(dst[i] - rate*mean, rate*z[i])
#define ADAM_STEP(LOAD, STORE) \
	LOAD(X_I, V0); \
	LOAD(MEAN, V1); \
	LOAD(SQUARE, V2); \
	VSUBPS       V1, V0, V3; \
	VFMADD231PS  MEAN_RATE, V3, V1; \
	VFMSUB213PS  V2, V0, V0; \
	VFMADD231PS  SQUARE_RATE, V0, V2; \
	STORE(V1, MEAN); \
	STORE(V2, SQUARE); \
	VSQRTPS      V2, V2; \
	VADDPS       EPSILON, V2, V2; \
	VDIVPS       V2, STEP, V2; \
	LOAD(DST_I, V0); \
	LOAD(Z_I, V3); \
	VFNMADD231PS V2, V1, V0; \
	VMULPS       V2, V3, V3; \
	SHRINK(V0, V3, V4); \
	STORE(V0, DST_I)
