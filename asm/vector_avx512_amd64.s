//go:build !purego

#include "textflag.h"
#include "avx512.h"
#include "loops.h"
#include "vector.h"

TEXT ·AddAVX512(SB), NOSPLIT, $0-72
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ x_base+24(FP), SI
	MOVQ y_base+48(FP), DX
	MAP(ADD)
	RETURN

TEXT ·SubAVX512(SB), NOSPLIT, $0-72
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ x_base+24(FP), SI
	MOVQ y_base+48(FP), DX
	MAP(SUB)
	RETURN

TEXT ·MulAVX512(SB), NOSPLIT, $0-72
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ x_base+24(FP), SI
	MOVQ y_base+48(FP), DX
	MAP(MUL)
	RETURN

TEXT ·ScaleAVX512(SB), NOSPLIT, $0-56
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	VBROADCASTSS alpha+24(FP), ALPHA
	MOVQ x_base+32(FP), SI
	MAP(SCALE)
	RETURN

TEXT ·AxpyAVX512(SB), NOSPLIT, $0-56
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	VBROADCASTSS alpha+24(FP), ALPHA
	MOVQ x_base+32(FP), SI
	MAP(AXPY)
	RETURN

TEXT ·AddSquaresAVX512(SB), NOSPLIT, $0-48
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ x_base+24(FP), SI
	MAP(ADD_SQUARES)
	RETURN

TEXT ·SumAVX512(SB), NOSPLIT, $0-28
	MOVQ x_base+0(FP), SI
	MOVQ x_len+8(FP), CX
	SPLIT_LENGTH
	REDUCE(VALUE)
	VMOVSS X0, ret+24(FP)
	RETURN

TEXT ·DotAVX512(SB), NOSPLIT, $0-52
	MOVQ x_base+0(FP), SI
	MOVQ x_len+8(FP), CX
	MOVQ y_base+24(FP), DX
	SPLIT_LENGTH
	REDUCE(PRODUCT)
	VMOVSS X0, ret+48(FP)
	RETURN

TEXT ·SquaredDistanceAVX512(SB), NOSPLIT, $0-52
	MOVQ x_base+0(FP), SI
	MOVQ x_len+8(FP), CX
	MOVQ y_base+24(FP), DX
	SPLIT_LENGTH
	REDUCE(SQUARED_GAP)
	VMOVSS X0, ret+48(FP)
	RETURN

TEXT ·DotRowsAVX512(SB), NOSPLIT, $0-80
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), COUNT
	MOVQ rows_base+24(FP), ROWS
	MOVQ stride+48(FP), STRIDE
	MOVQ x_base+56(FP), SI
	MOVQ x_len+64(FP), CX
	REDUCE_ROWS(NEXT_ROW, PRODUCT)
	RETURN

TEXT ·PairDistancesAVX512(SB), NOSPLIT, $0-104
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), COUNT
	MOVQ x_base+24(FP), SI
	MOVQ x_len+32(FP), CX
	MOVQ rows_base+48(FP), ROWS
	MOVQ stride+72(FP), STRIDE
	MOVQ index_base+80(FP), INDEX
	REDUCE_ROWS(INDEXED_ROW, SQUARED_GAP)
	RETURN

TEXT ·AddPairGradientsAVX512(SB), NOSPLIT, $0-128
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ x_base+24(FP), SI
	MOVQ rows_base+48(FP), ROWS
	MOVQ stride+72(FP), STRIDE
	MOVQ index_base+80(FP), INDEX
	MOVQ index_len+88(FP), COUNT
	MOVQ weight_base+104(FP), WEIGHT
	ADD_PAIR_GRADIENTS
	RETURN
