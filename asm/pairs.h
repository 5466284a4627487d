// Distances between the rows that a Pairs links, and their gradient. It follows
// vector.h and block.h.

#define Y_ROWS R8
#define LINK R9
#define LINKS_END R12
#define OTHERS R13
#define WEIGHTS BX
#define WEIGHT V13

#define LOAD_PAIRS \
	LOAD_BLOCK; \
	MOVQ DX, Y_ROWS; \
	MOVQ Pairs_Starts(ARGS), LINKS_END; \
	MOVQ (LINKS_END), LINK; \
	MOVQ Pairs_Others(ARGS), OTHERS

#define OTHER_ROW(ahead, row) \
	MOVL  (4*ahead)(OTHERS)(LINK*4), row; \
	IMULQ Block_YBytes(ARGS), row; \
	ADDQ  Y_ROWS, row

// The other rows lie anywhere, so each is fetched some links early.
#define FETCH_AHEAD \
	OTHER_ROW(const_LookAhead, R10); \
	IMUL3Q     $4, Block_Cols(ARGS), R11; \
	PREFETCHT0 -4(R10)(R11*1); \
	SUBQ       $64, R11; \
	JGT        -2(PC); \
	PREFETCHT0 (R10)

// for each link of a row { y = the row that it leads to; BODY }
#define FOR_LINKS(BODY, link, test) \
	ADDQ $8, LINKS_END; \
	JMP  test; \
link: \
	FETCH_AHEAD; \
	OTHER_ROW(0, DX); \
	BODY; \
	INCQ LINK; \
test: \
	CMPQ LINK, (LINKS_END); \
	JLT  link

#define PUT_DISTANCE REDUCE(SQUARED_GAP); VMOVSS X0, (DI); ADDQ $4, DI

#define PAIR_DISTANCES \
	LOAD_PAIRS; \
	SPLIT_LENGTH; \
row: \
	FOR_LINKS(PUT_DISTANCE, link, testLink); \
	NEXT_ROW(row)

#define BEGIN_PULL(LOAD, offset, sum, own) ZERO(sum); LOAD(offset(SI), own)

// sum += weight * (own - y[i])
#define PULL(LOAD, offset, sum, own) \
	LOAD(offset(DX), LOADED); \
	VSUBPS      LOADED, own, LOADED; \
	VFMADD231PS WEIGHT, LOADED, sum

#define NEXT_WEIGHT VBROADCASTSS (WEIGHTS), WEIGHT; ADDQ $4, WEIGHTS
#define PULL_STRIP(VECTORS) NEXT_WEIGHT; VECTORS(PULL, LOAD_WHOLE, LOAD_TAIL)

#define ADD_PAIR_GRADIENTS(VECTORS, row, link, test) \
	MOVQ Block_Z(ARGS), WEIGHTS; \
row: \
	VECTORS(BEGIN_PULL, LOAD_WHOLE, LOAD_TAIL); \
	FOR_LINKS(PULL_STRIP(VECTORS), link, test); \
	FLUSH_SUMS(VECTORS); \
	NEXT_ROW(row)

// sum -= factor * mem. A wide strip leaves only the scratch register for its tail.
#define DEDUCT_WHOLE(mem, factor, sum) VFNMADD231PS mem, factor, sum
#define DEDUCT_TAIL(mem, factor, sum) LOAD_TAIL(mem, V14); DEDUCT_WHOLE(V14, factor, sum)

#define MINUS_TOTAL V12
#define DEDUCT_OTHER(DEDUCT, offset, sum, spare) DEDUCT(offset(DX), WEIGHT, sum)
#define ADD_OWN(DEDUCT, offset, sum, spare) DEDUCT(offset(SI), MINUS_TOTAL, sum)

// sum -= weight * y[i]; total += weight
#define DEDUCT_STRIP(VECTORS) \
	NEXT_WEIGHT; \
	VSUBPS WEIGHT, MINUS_TOTAL, MINUS_TOTAL; \
	VECTORS(DEDUCT_OTHER, DEDUCT_WHOLE, DEDUCT_TAIL)

// dst[i] = sum + total * x[i]
#define PAIR_GRADIENTS(VECTORS, row, link, test) \
	MOVQ Block_Z(ARGS), WEIGHTS; \
row: \
	VECTORS(CLEAR_SUM, _, _); \
	ZERO(MINUS_TOTAL); \
	FOR_LINKS(DEDUCT_STRIP(VECTORS), link, test); \
	VECTORS(ADD_OWN, DEDUCT_WHOLE, DEDUCT_TAIL); \
	VECTORS(STORE_SUM, STORE_WHOLE, STORE_TAIL); \
	NEXT_ROW(row)
