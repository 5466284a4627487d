// The making of the tiles' operands. It follows vector.h and block.h.

#define CURSOR R9
#define PIECE_END R12

// Stores a row's next vector, and moves to the next panel where this one ends.
#define STORE_PACKED(v, mem) \
	VMOVUPS v, (CURSOR); \
	ADDQ    $VBYTES, CURSOR; \
	CMPQ    CURSOR, PIECE_END; \
	JNE     3(PC); \
	ADDQ    Block_PanelBytes(ARGS), PIECE_END; \
	LEAQ    -PANEL_BYTES(PIECE_END), CURSOR

#define PACK_ROW(BODY) \
	MOVQ DI, CURSOR; \
	LEAQ PANEL_BYTES(DI), PIECE_END; \
	MAP_SPLIT(BODY)

#define PACK(LOAD, STORE) LOAD(X_I, V0); STORE_PACKED(V0, _)

#define LOW_HALF V9

// dst[i] = the int16 nearest to x[i]*alpha, and above it that of y[i]*alpha
#define QUANTIZE(LOAD, STORE) \
	LOAD(X_I, V0); \
	LOAD(Y_I, V1); \
	VMULPS    ALPHA, V0, V0; \
	VMULPS    ALPHA, V1, V1; \
	VCVTPS2DQ V0, V0; \
	VCVTPS2DQ V1, V1; \
	VANDPS    LOW_HALF, V0, V0; \
	VPSLLD    $16, V1, V1; \
	VORPS     V1, V0, V0; \
	STORE(V0, DST_I)

#define PACK_QUANTIZED(LOAD, STORE) LOAD(Z_I, ALPHA); QUANTIZE(LOAD, STORE_PACKED)
