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

// A strip is some vectors of columns, whose sums stay in registers from row to
// row. A list of its vectors expands EACH(access, byte offset, sum, spare
// register), where the access is WHOLE, but TAIL for the last. Only a narrow
// strip, of up to six, has registers to spare.
#define VECTORS1(EACH, WHOLE, TAIL) EACH(TAIL, 0, V0, V6)
#define VECTORS2(EACH, WHOLE, TAIL) VECTORS1(EACH, WHOLE, WHOLE); EACH(TAIL, VBYTES, V1, V7)
#define VECTORS3(EACH, WHOLE, TAIL) VECTORS2(EACH, WHOLE, WHOLE); EACH(TAIL, (2*VBYTES), V2, V8)
#define VECTORS4(EACH, WHOLE, TAIL) VECTORS3(EACH, WHOLE, WHOLE); EACH(TAIL, (3*VBYTES), V3, V9)
#define VECTORS5(EACH, WHOLE, TAIL) VECTORS4(EACH, WHOLE, WHOLE); EACH(TAIL, (4*VBYTES), V4, V10)
#define VECTORS6(EACH, WHOLE, TAIL) VECTORS5(EACH, WHOLE, WHOLE); EACH(TAIL, (5*VBYTES), V5, V11)
#define VECTORS7(EACH, WHOLE, TAIL) VECTORS6(EACH, WHOLE, WHOLE); EACH(TAIL, (6*VBYTES), V6, _)
#define VECTORS8(EACH, WHOLE, TAIL) VECTORS7(EACH, WHOLE, WHOLE); EACH(TAIL, (7*VBYTES), V7, _)
#define VECTORS9(EACH, WHOLE, TAIL) VECTORS8(EACH, WHOLE, WHOLE); EACH(TAIL, (8*VBYTES), V8, _)
#define VECTORS10(EACH, WHOLE, TAIL) VECTORS9(EACH, WHOLE, WHOLE); EACH(TAIL, (9*VBYTES), V9, _)
#define VECTORS11(EACH, WHOLE, TAIL) VECTORS10(EACH, WHOLE, WHOLE); EACH(TAIL, (10*VBYTES), V10, _)
#define VECTORS12(EACH, WHOLE, TAIL) VECTORS11(EACH, WHOLE, WHOLE); EACH(TAIL, (11*VBYTES), V11, _)

#define TRY_STRIP(BODY, VECTORS, outer, inner, test, wider) \
	CMPQ CX, $LANES; \
	JGT  wider; \
	SET_TAIL; \
	BODY(VECTORS, outer, inner, test); \
	RETURN; \
wider: \
	SUBQ $LANES, CX

// These run BODY(the list of vectors, three labels) for a strip of CX columns, and return.
#define NARROW_STRIP(BODY) \
	TRY_STRIP(BODY, VECTORS1, outer1, inner1, test1, wider1); \
	TRY_STRIP(BODY, VECTORS2, outer2, inner2, test2, wider2); \
	TRY_STRIP(BODY, VECTORS3, outer3, inner3, test3, wider3); \
	TRY_STRIP(BODY, VECTORS4, outer4, inner4, test4, wider4); \
	TRY_STRIP(BODY, VECTORS5, outer5, inner5, test5, wider5); \
	TRY_STRIP(BODY, VECTORS6, outer6, inner6, test6, wider6)
#define STRIP(BODY) \
	NARROW_STRIP(BODY); \
	TRY_STRIP(BODY, VECTORS7, outer7, inner7, test7, wider7); \
	TRY_STRIP(BODY, VECTORS8, outer8, inner8, test8, wider8); \
	TRY_STRIP(BODY, VECTORS9, outer9, inner9, test9, wider9); \
	TRY_STRIP(BODY, VECTORS10, outer10, inner10, test10, wider10); \
	TRY_STRIP(BODY, VECTORS11, outer11, inner11, test11, wider11); \
	TRY_STRIP(BODY, VECTORS12, outer12, inner12, test12, wider12)

#define LOADED V12
#define CLEAR_SUM(LOAD, offset, sum, spare) ZERO(sum)
#define ADD_DST(LOAD, offset, sum, spare) LOAD(offset(DI), LOADED); VADDPS LOADED, sum, sum
#define STORE_SUM(STORE, offset, sum, spare) STORE(sum, offset(DI))

// dst[i] += sum[i]
#define FLUSH_SUMS(VECTORS) \
	VECTORS(ADD_DST, LOAD_WHOLE, LOAD_TAIL); \
	VECTORS(STORE_SUM, STORE_WHOLE, STORE_TAIL)
