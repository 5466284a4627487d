// The error of a tanh layer's output, over a block of rows that lie end to end.
// It follows vector.h, whose registers it shares.

#define UNIT V9
#define WIDTH R13

// for j := range count { dst[j] = |x row j - y row j|^2 }, count > 0
#define ROW_DISTANCES \
	MOVQ CX, WIDTH; \
	SPLIT_LENGTH; \
row: \
	REDUCE(SQUARED_GAP); \
	VMOVSS X0, (DI); \
	ADDQ   $4, DI; \
	LEAQ   (SI)(WIDTH*4), SI; \
	LEAQ   (DX)(WIDTH*4), DX; \
	DECQ   COUNT; \
	JNZ    row

// dst[i] = alpha * (x[i] - y[i]) * (1 - x[i]*x[i])
#define RESIDUAL_BACKWARD(LOAD, STORE) \
	LOAD(X_I, V0); \
	LOAD(Y_I, V1); \
	VSUBPS       V1, V0, V1; \
	VFNMADD213PS UNIT, V0, V0; \
	VMULPS       ALPHA, V1, V1; \
	VMULPS       V1, V0, V0; \
	STORE(V0, DST_I)

// for j := range count { RESIDUAL_BACKWARD on row j, with alpha = weight[j] }, count > 0
#define RESIDUAL_BACKWARD_ROWS \
	SPLAT($0x3f800000, UNIT); \
row: \
	MOVQ         WIDTH, CX; \
	VBROADCASTSS (WEIGHT), ALPHA; \
	MAP(RESIDUAL_BACKWARD); \
	ADDQ $4, WEIGHT; \
	LEAQ (DI)(WIDTH*4), DI; \
	LEAQ (SI)(WIDTH*4), SI; \
	LEAQ (DX)(WIDTH*4), DX; \
	DECQ COUNT; \
	JNZ  row
