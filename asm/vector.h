// Element-wise arithmetic, and sums.

#define ALPHA V8

#define BINARY(LOAD, STORE, OPERATION) \
	LOAD(X_I, V0); \
	LOAD(Y_I, V1); \
	OPERATION V1, V0, V0; \
	STORE(V0, DST_I)

#define ADD(LOAD, STORE) BINARY(LOAD, STORE, VADDPS)
#define SUB(LOAD, STORE) BINARY(LOAD, STORE, VSUBPS)
#define MUL(LOAD, STORE) BINARY(LOAD, STORE, VMULPS)

// dst[i] = alpha * x[i]
#define SCALE(LOAD, STORE) \
	LOAD(X_I, V0); \
	VMULPS ALPHA, V0, V0; \
	STORE(V0, DST_I)

// dst[i] += alpha * x[i]
#define AXPY(LOAD, STORE) \
	LOAD(DST_I, V0); \
	LOAD(X_I, V1); \
	VFMADD231PS ALPHA, V1, V0; \
	STORE(V0, DST_I)

// if x[i] - y[i] > alpha { goto found }
#define TEST_GAP(LOAD, STORE) SUB(LOAD, LEAVE_IF_ABOVE)
#define LEAVE_IF_ABOVE(gap, mem) \
	LANE_BITS(ALPHA, LT, gap, R8); \
	TESTL R8, R8; \
	JNZ   found

// AX = the first i that passes TEST_GAP, or with none at least the length.
#define FIND_GAP \
	MAP(TEST_GAP); \
	MOVL $(1<<LANES), R8; \
found: \
	BSFL R8, R8; \
	ADDQ R8, AX

// sum += x[i]
#define VALUE(LOAD, offset, sum) \
	LOAD(offset X_I, V4); \
	VADDPS V4, sum, sum

// sum += x[i] * y[i]
#define PRODUCT(LOAD, offset, sum) \
	LOAD(offset X_I, V4); \
	LOAD(offset Y_I, V5); \
	VFMADD231PS V5, V4, sum

// d := x[i] - y[i]; sum += d * d
#define SQUARED_GAP(LOAD, offset, sum) \
	LOAD(offset X_I, V4); \
	LOAD(offset Y_I, V5); \
	VSUBPS      V5, V4, V4; \
	VFMADD231PS V4, V4, sum
