// The register-blocked matrix product.
//
// A tier defines the shape of its tile as EACH_ROW(BEGIN, ROW, EACH, LAST),
// which expands BEGIN(row pointer) and ROW(EACH, LAST, the row's sums) for each
// row. A ROW of some width expands EACH(sum, panel register, byte offset) for
// each of its vectors, but LAST for the final one, which may be partial.
//
// Both precisions read 32-bit words: a float32, or two int16.

#define ARGS DX
#define A_OFFSET AX
#define A_STEP SI
#define PANEL BX
#define PANEL_END CX
#define OUT DI
#define ROWS_LEFT R14
#define AHEAD R15
#define A_WORD V14

// Rows past the end of A repeat its last row, and are not stored.
#define POINT_AT_ROW(number, previous, row) \
	MOVQ    previous, row; \
	ADDQ    Tile_ARowBytes(ARGS), row; \
	CMPQ    ROWS_LEFT, $number; \
	CMOVQLE previous, row

#define NOTHING(row)
#define CLEAR(sum, b, offset) ZERO(sum)
#define LOAD_PANEL(sum, b, offset) VMOVUPS offset(PANEL), b
#define BROADCAST(row) VBROADCASTSS (row)(A_OFFSET*1), A_WORD
#define FLOAT_STEP(sum, b, offset) VFMADD231PS b, A_WORD, sum

#define PREFETCH_OUT(sum, b, offset) PREFETCHT0 offset(CX)
#define PREFETCH_NEXT_ROW(row) ADDQ Tile_CRowBytes(ARGS), CX

#define DEPTH_STEP(ROW, STEP, LAST_STEP) \
	ROW(LOAD_PANEL, LOAD_PANEL, _, _, _, _, _); \
	EACH_ROW(BROADCAST, ROW, STEP, LAST_STEP); \
	ADDQ A_STEP, A_OFFSET; \
	ADDQ $PANEL_BYTES, PANEL

// sum = float32(sum) * colScale[j] * rowScale[i]
#define LOAD_ROW_SCALE(row) \
	VBROADCASTSS (CX), A_WORD; \
	ADDQ         $4, CX
#define DEQUANTIZE(sum, b, offset) \
	VCVTDQ2PS sum, sum; \
	VMULPS    offset(PANEL), sum, sum; \
	VMULPS    A_WORD, sum, sum
#define INT_SUMS_TO_FLOAT(ROW) \
	MOVQ Tile_ColScale(ARGS), PANEL; \
	MOVQ Tile_RowScale(ARGS), CX; \
	EACH_ROW(LOAD_ROW_SCALE, ROW, DEQUANTIZE, DEQUANTIZE); \
	MOVQ CX, Tile_RowScale(ARGS)
#define FLOAT_SUMS(ROW)

#define NEXT_OUT_ROW(row) \
	DECQ ROWS_LEFT; \
	JLT  finished; \
	ADDQ Tile_CRowBytes(ARGS), OUT
#define PUT(sum, b, offset) VMOVUPS sum, offset(OUT)
#define PUT_LAST(sum, b, offset) STORE_TAIL(sum, offset(OUT))
#define ADD_TO(sum, b, offset) VADDPS offset(OUT), sum, sum; PUT(sum, b, offset)
#define ADD_TO_LAST(sum, b, offset) \
	LOAD_TAIL(offset(OUT), V13); \
	VADDPS V13, sum, sum; \
	PUT_LAST(sum, b, offset)

// A tile prefetches a line for every two words of depth, as much as eight rows of
// A. It must stay in memory that is in use: a prefetch of a page that was never
// touched walks the page tables each time, which can halve the speed.
#define POINT_AHEAD \
	MOVQ    LAST_ROW, AHEAD; \
	ADDQ    Tile_ARowBytes(ARGS), AHEAD; \
	CMPQ    ROWS_LEFT, Tile_LastRows(ARGS); \
	CMOVQLE Tile_B(ARGS), AHEAD

// Sums a tile's products over the depth, two words at a time.
#define SUM_PRODUCTS(ROW, STEP, LAST_STEP) \
	EACH_ROW(NOTHING, ROW, CLEAR, CLEAR); \
	TESTB $1, Tile_Depth(ARGS); \
	JNZ   odd; \
	PCALIGN $64; \
even: \
	DEPTH_STEP(ROW, STEP, LAST_STEP); \
odd: \
	DEPTH_STEP(ROW, STEP, LAST_STEP); \
	UNTIL_PANEL_ENDS(even)

#define UNTIL_PANEL_ENDS(again) \
	PREFETCHT0 (AHEAD); \
	ADDQ       $64, AHEAD; \
	CMPQ       PANEL, PANEL_END; \
	JCS        again

// Multiplies every row of A with one panel of B, a tile of rows at a time.
// OUT stays one row behind the next row to be written.
#define TILE(ROW, SUM, FINISH_SUMS) \
	MOVQ Tile_A(ARGS), R8; \
	MOVQ Tile_C(ARGS), OUT; \
	SUBQ Tile_CRowBytes(ARGS), OUT; \
	MOVQ Tile_Rows(ARGS), ROWS_LEFT; \
tile: \
	POINT_AT_ROWS; \
	POINT_AHEAD; \
	MOVQ   OUT, CX; \
	EACH_ROW(PREFETCH_NEXT_ROW, ROW, PREFETCH_OUT, PREFETCH_OUT); \
	XORL   A_OFFSET, A_OFFSET; \
	MOVQ   Tile_AStepBytes(ARGS), A_STEP; \
	MOVQ   Tile_B(ARGS), PANEL; \
	IMUL3Q $PANEL_BYTES, Tile_Depth(ARGS), PANEL_END; \
	ADDQ   PANEL, PANEL_END; \
	SUM; \
	MOVQ LAST_ROW, R8; \
	ADDQ Tile_ARowBytes(ARGS), R8; \
	FINISH_SUMS(ROW); \
	MOVQ Tile_LastLanes(ARGS), CX; \
	SET_TAIL; \
	CMPB Tile_Add(ARGS), $0; \
	JNE  add; \
	EACH_ROW(NEXT_OUT_ROW, ROW, PUT, PUT_LAST); \
	JMP  next; \
add: \
	EACH_ROW(NEXT_OUT_ROW, ROW, ADD_TO, ADD_TO_LAST); \
next: \
	TESTQ ROWS_LEFT, ROWS_LEFT; \
	JGT   tile; \
finished: \
	RETURN

#define FLOAT_TILE(ROW) TILE(ROW, SUM_PRODUCTS(ROW, FLOAT_STEP, FLOAT_STEP), FLOAT_SUMS)
#define INT_TILE(ROW) TILE(ROW, SUM_PRODUCTS(ROW, INT_STEP, INT_STEP), INT_SUMS_TO_FLOAT)
