// The loops over the rows of a Block, whose address a kernel puts in ARGS.

#define ARGS R15
#define ROWS_LEFT R14

#define LOAD_BLOCK \
	MOVQ Block_Dst(ARGS), DI; \
	MOVQ Block_X(ARGS), SI; \
	MOVQ Block_Y(ARGS), DX; \
	MOVQ Block_Z(ARGS), R8; \
	MOVQ Block_Rows(ARGS), ROWS_LEFT; \
	MOVQ Block_Cols(ARGS), CX

#define NEXT_ROW(row) \
	ADDQ Block_DstBytes(ARGS), DI; \
	ADDQ Block_XBytes(ARGS), SI; \
	DECQ ROWS_LEFT; \
	JNZ  row

// for range rows { BODY }, with the rows' length split.
#define FOR_ROWS(BODY) \
	LOAD_BLOCK; \
	SPLIT_LENGTH; \
row: \
	BODY; \
	ADDQ Block_YBytes(ARGS), DX; \
	NEXT_ROW(row)

// Maps BODY over row j, with ALPHA = z[j].
#define MAP_WITH_FACTOR(BODY) VBROADCASTSS (R8), ALPHA; ADDQ $4, R8; MAP_SPLIT(BODY)

// A strip is up to six vectors of columns, whose sums stay in registers from row
// to row. A list of its vectors expands EACH(access, byte offset, sum, spare
// register), where the access is WHOLE, but TAIL for the last.
#define VECTORS1(EACH, WHOLE, TAIL) EACH(TAIL, 0, V0, V6)
#define VECTORS2(EACH, WHOLE, TAIL) VECTORS1(EACH, WHOLE, WHOLE); EACH(TAIL, VBYTES, V1, V7)
#define VECTORS3(EACH, WHOLE, TAIL) VECTORS2(EACH, WHOLE, WHOLE); EACH(TAIL, (2*VBYTES), V2, V8)
#define VECTORS4(EACH, WHOLE, TAIL) VECTORS3(EACH, WHOLE, WHOLE); EACH(TAIL, (3*VBYTES), V3, V9)
#define VECTORS5(EACH, WHOLE, TAIL) VECTORS4(EACH, WHOLE, WHOLE); EACH(TAIL, (4*VBYTES), V4, V10)
#define VECTORS6(EACH, WHOLE, TAIL) VECTORS5(EACH, WHOLE, WHOLE); EACH(TAIL, (5*VBYTES), V5, V11)

#define TRY_STRIP(BODY, VECTORS, outer, inner, test, wider) \
	CMPQ CX, $LANES; \
	JGT  wider; \
	SET_TAIL; \
	BODY(VECTORS, outer, inner, test); \
	RETURN; \
wider: \
	SUBQ $LANES, CX

// Runs BODY(the list of vectors, three labels) for a strip of CX columns, and returns.
#define STRIP(BODY) \
	TRY_STRIP(BODY, VECTORS1, outer1, inner1, test1, wider1); \
	TRY_STRIP(BODY, VECTORS2, outer2, inner2, test2, wider2); \
	TRY_STRIP(BODY, VECTORS3, outer3, inner3, test3, wider3); \
	TRY_STRIP(BODY, VECTORS4, outer4, inner4, test4, wider4); \
	TRY_STRIP(BODY, VECTORS5, outer5, inner5, test5, wider5); \
	SET_TAIL; \
	BODY(VECTORS6, outer6, inner6, test6); \
	RETURN

#define LOADED V12
#define CLEAR_SUM(LOAD, offset, sum, spare) ZERO(sum)
#define ADD_DST(LOAD, offset, sum, spare) LOAD(offset(DI), LOADED); VADDPS LOADED, sum, sum
#define STORE_SUM(STORE, offset, sum, spare) STORE(sum, offset(DI))

// dst[i] += sum[i]
#define FLUSH_SUMS(VECTORS) \
	VECTORS(ADD_DST, LOAD_WHOLE, LOAD_TAIL); \
	VECTORS(STORE_SUM, STORE_WHOLE, STORE_TAIL)
