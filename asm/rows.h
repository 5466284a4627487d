// Sums along and across the rows of a block, and the error of a tanh layer's
// output. It follows vector.h and block.h.

// dst[0] = the sum of TERM over a row
#define REDUCE_ROW(TERM) REDUCE(TERM); VMOVSS X0, (DI)

#define ADD_VALUE(LOAD, offset, sum, spare) LOAD(offset(SI), LOADED); VADDPS LOADED, sum, sum
#define ADD_SQUARE(LOAD, offset, sum, spare) LOAD(offset(SI), LOADED); VFMADD231PS LOADED, LOADED, sum

// for range rows { dst[i] += TERM of x[i] }
#define SUM_COLUMNS(TERM, VECTORS, row) \
	VECTORS(CLEAR_SUM, _, _); \
row: \
	VECTORS(TERM, LOAD_WHOLE, LOAD_TAIL); \
	NEXT_ROW(row); \
	FLUSH_SUMS(VECTORS)
#define ADD_ROWS(VECTORS, outer, inner, test) SUM_COLUMNS(ADD_VALUE, VECTORS, outer)
#define ADD_SQUARES(VECTORS, outer, inner, test) SUM_COLUMNS(ADD_SQUARE, VECTORS, outer)

#define UNIT V9

// dst[i] = alpha * (x[i] - y[i]) * (1 - x[i]*x[i])
#define RESIDUAL_BACKWARD(LOAD, STORE) \
	LOAD(X_I, V0); \
	LOAD(Y_I, V1); \
	VSUBPS       V1, V0, V1; \
	VFNMADD213PS UNIT, V0, V0; \
	VMULPS       ALPHA, V1, V1; \
	VMULPS       V1, V0, V0; \
	STORE(V0, DST_I)
