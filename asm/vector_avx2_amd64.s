//go:build !purego

#include "textflag.h"
#include "avx2.h"
#include "loops.h"
#include "vector.h"

TEXT ·AddAVX2(SB), NOSPLIT, $0-72
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ x_base+24(FP), SI
	MOVQ y_base+48(FP), DX
	MAP(ADD)
	RETURN

TEXT ·SubAVX2(SB), NOSPLIT, $0-72
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ x_base+24(FP), SI
	MOVQ y_base+48(FP), DX
	MAP(SUB)
	RETURN

TEXT ·MulAVX2(SB), NOSPLIT, $0-72
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ x_base+24(FP), SI
	MOVQ y_base+48(FP), DX
	MAP(MUL)
	RETURN

TEXT ·ScaleAVX2(SB), NOSPLIT, $0-56
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	VBROADCASTSS alpha+24(FP), ALPHA
	MOVQ x_base+32(FP), SI
	MAP(SCALE)
	RETURN

TEXT ·AxpyAVX2(SB), NOSPLIT, $0-56
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	VBROADCASTSS alpha+24(FP), ALPHA
	MOVQ x_base+32(FP), SI
	MAP(AXPY)
	RETURN

TEXT ·SumAVX2(SB), NOSPLIT, $0-28
	MOVQ x_base+0(FP), SI
	MOVQ x_len+8(FP), CX
	SPLIT_LENGTH
	REDUCE(VALUE)
	VMOVSS X0, ret+24(FP)
	RETURN

TEXT ·DotAVX2(SB), NOSPLIT, $0-52
	MOVQ x_base+0(FP), SI
	MOVQ x_len+8(FP), CX
	MOVQ y_base+24(FP), DX
	SPLIT_LENGTH
	REDUCE(PRODUCT)
	VMOVSS X0, ret+48(FP)
	RETURN

TEXT ·SquaredDistanceAVX2(SB), NOSPLIT, $0-52
	MOVQ x_base+0(FP), SI
	MOVQ x_len+8(FP), CX
	MOVQ y_base+24(FP), DX
	SPLIT_LENGTH
	REDUCE(SQUARED_GAP)
	VMOVSS X0, ret+48(FP)
	RETURN

TEXT ·FirstGapAboveAVX2(SB), NOSPLIT, $0-64
	MOVQ x_base+0(FP), SI
	MOVQ x_len+8(FP), CX
	MOVQ y_base+24(FP), DX
	VBROADCASTSS bar+48(FP), ALPHA
	FIND_GAP
	MOVQ AX, ret+56(FP)
	RETURN
