// Element-wise arithmetic, sums, and distances between rows.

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

// dst[i] += x[i] * factor, where x[i] is V1
#define ADD_MULTIPLE(LOAD, STORE, factor) \
	LOAD(DST_I, V0); \
	LOAD(X_I, V1); \
	VFMADD231PS factor, V1, V0; \
	STORE(V0, DST_I)

#define AXPY(LOAD, STORE) ADD_MULTIPLE(LOAD, STORE, ALPHA)
#define ADD_SQUARES(LOAD, STORE) ADD_MULTIPLE(LOAD, STORE, V1)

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

// The kernels over many rows keep their arguments here.
#define ROWS R8
#define STRIDE R9
#define COUNT R12
#define INDEX R13
#define WEIGHT R14
#define J R11

// y = row j, or row index[j]
#define NEXT_ROW MOVQ J, DX; IMULQ STRIDE, DX; LEAQ (ROWS)(DX*4), DX
#define INDEXED_ROW MOVLQSX (INDEX)(J*4), DX; IMULQ STRIDE, DX; LEAQ (ROWS)(DX*4), DX

// for j := range count { dst[j] = sum of TERM over x and the row }, count > 0
#define REDUCE_ROWS(FIND_ROW, TERM) \
	SPLIT_LENGTH; \
	XORL J, J; \
row: \
	FIND_ROW; \
	REDUCE(TERM); \
	VMOVSS X0, (DI)(J*4); \
	INCQ   J; \
	CMPQ   J, COUNT; \
	JLT    row

// sum += alpha * (own - y[i])
#define PULL(LOAD, offset, own, sum) \
	LOAD(offset Y_I, V9); \
	VSUBPS      V9, own, V9; \
	VFMADD231PS ALPHA, V9, sum

#define FOUR_VECTORS(EACH, LOAD) \
	EACH(LOAD, 0, V4, V0); EACH(LOAD, VBYTES, V5, V1); \
	EACH(LOAD, (2*VBYTES), V6, V2); EACH(LOAD, (3*VBYTES), V7, V3)
#define ONE_VECTOR(EACH, LOAD) EACH(LOAD, 0, V4, V0)
#define BEGIN_PULL(LOAD, offset, own, sum) LOAD(offset X_I, own); LOAD(offset DST_I, sum)
#define END_PULL(STORE, offset, own, sum) STORE(sum, offset DST_I)

// for j := range count { dst[i] += weight[j] * (x[i] - row index[j][i]) }, count > 0
#define PULL_ROWS(VECTORS, LOAD, STORE, row) \
	VECTORS(BEGIN_PULL, LOAD); \
	XORL J, J; \
row: \
	INDEXED_ROW; \
	VBROADCASTSS (WEIGHT)(J*4), ALPHA; \
	VECTORS(PULL, LOAD); \
	INCQ J; \
	CMPQ J, COUNT; \
	JLT  row; \
	VECTORS(END_PULL, STORE)

#define ADD_PAIR_GRADIENTS \
	SPLIT_LENGTH; \
	XORL AX, AX; \
	LEAQ (-4*LANES)(BX), R10; \
	JMP  testFour; \
four: \
	PULL_ROWS(FOUR_VECTORS, LOAD_WHOLE, STORE_WHOLE, rowOfFour); \
	ADDQ $(4*LANES), AX; \
testFour: \
	CMPQ AX, R10; \
	JLE  four; \
	JMP  testOne; \
one: \
	PULL_ROWS(ONE_VECTOR, LOAD_WHOLE, STORE_WHOLE, rowOfOne); \
	ADDQ $LANES, AX; \
testOne: \
	CMPQ AX, BX; \
	JLT  one; \
	TESTQ CX, CX; \
	JZ   done; \
	PULL_ROWS(ONE_VECTOR, LOAD_TAIL, STORE_TAIL, rowOfTail); \
done:
