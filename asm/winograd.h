// Winograd's inner product ("A New Algorithm for Inner Product", 1968), for the
// AVX2 tile. It follows tile.h. With a, b one word of a row and a column, and
// a', b' the next,
//
//	a b + a' b' = (a + b') (a' + b) - a a' - b b'
//
// The last two terms belong to the row alone and to the column alone, so a tile
// needs half the multiplications. Every sum is exact modulo 2^32, and so the result
// has the plain tile's bits. A last word without a partner is multiplied as usual.

// Within a loop over pairs of words, A_STEP is the offset of the second.
#define A_NEXT A_STEP
#define FOR_WORD_PAIRS(ROW, BEGIN, EACH, LAST) \
	SUBQ $PANEL_BYTES, PANEL_END; \
	PCALIGN $64; \
pair: \
	EACH_ROW(BEGIN, ROW, EACH, LAST); \
	ADDQ Tile_APairBytes(ARGS), A_OFFSET; \
	ADDQ Tile_APairBytes(ARGS), A_NEXT; \
	ADDQ $(2*PANEL_BYTES), PANEL; \
	UNTIL_PANEL_ENDS(pair)

// The first lane of a row's sum is minus the sum of a a'.
#define ROW_TERM(row) \
	VMOVD    (row)(A_OFFSET*1), X12; \
	VMOVD    (row)(A_NEXT*1), X13; \
	VPMADDWD X12, X13, X12
#define DEDUCT_TERM(sum, b, offset) VPSUBD Y12, sum, sum
#define SUM_ROW_TERMS \
	EACH_ROW(NOTHING, ROW1, CLEAR, CLEAR); \
	FOR_WORD_PAIRS(ROW1, ROW_TERM, DEDUCT_TERM, DEDUCT_TERM)

// ColTerms[j] = minus the sum of b b'
#define COLUMN_TERM(sum, b, offset) \
	VMOVUPS  offset(PANEL), b; \
	VPMADDWD (PANEL_BYTES+offset)(PANEL), b, b; \
	VPSUBD   b, sum, sum
#define PUT_COLUMN_TERM(sum, b, offset) VMOVUPS sum, (Tile_ColTerms+offset)(ARGS)
#define FIND_COLUMN_TERMS \
	ROW2(CLEAR, CLEAR, Y0, Y1, _, _, _); \
	MOVQ Tile_B(ARGS), PANEL; \
	MOVQ Tile_Depth(ARGS), CX; \
	SHRQ $1, CX; \
columns: \
	ROW2(COLUMN_TERM, COLUMN_TERM, Y0, Y1, _, _, _); \
	ADDQ $(2*PANEL_BYTES), PANEL; \
	DECQ CX; \
	JNZ  columns; \
	ROW2(PUT_COLUMN_TERM, PUT_COLUMN_TERM, Y0, Y1, _, _, _)

#define LOAD_ROW_TERM(row) \
	VBROADCASTSS (A_OFFSET), A_WORD; \
	ADDQ         $4, A_OFFSET
#define START_SUM(sum, b, offset) VPADDD (Tile_ColTerms+offset)(ARGS), A_WORD, sum

#define BROADCAST_PAIR(row) \
	VBROADCASTSS (row)(A_OFFSET*1), Y12; \
	VBROADCASTSS (row)(A_NEXT*1), Y13

// Both vectors' products go before both additions, which schedules better.
#define BOTH_WINOGRAD_PRODUCTS(sum, b, offset) \
	VPADDW   PANEL_BYTES(PANEL), Y12, Y14; \
	VPADDW   (PANEL), Y13, Y15; \
	VPMADDWD Y14, Y15, Y15; \
	VPADDW   (PANEL_BYTES+VBYTES)(PANEL), Y12, Y12; \
	VPADDW   VBYTES(PANEL), Y13, Y13; \
	VPADDD   Y15, sum, sum; \
	VPMADDWD Y12, Y13, A_WORD

#define SUM_WINOGRAD \
	MOVQ Tile_RowTerms(ARGS), A_OFFSET; \
	EACH_ROW(LOAD_ROW_TERM, ROW2, START_SUM, START_SUM); \
	MOVQ A_OFFSET, Tile_RowTerms(ARGS); \
	XORL A_OFFSET, A_OFFSET; \
	FOR_WORD_PAIRS(ROW2, BROADCAST_PAIR, BOTH_WINOGRAD_PRODUCTS, SECOND_SUM); \
	JHI  summed; \
	DEPTH_STEP(ROW2, BOTH_PRODUCTS, SECOND_SUM); \
summed:
