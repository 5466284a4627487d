//go:build !purego

#include "textflag.h"
#include "avx2.h"
#include "loops.h"
#include "optimizer.h"

TEXT ·L1NormAVX2(SB), NOSPLIT, $0-52
	MOVQ x_base+0(FP), SI
	MOVQ x_len+8(FP), CX
	MOVQ l1_base+24(FP), DX
	OPTIMIZER_CONSTANTS
	SPLIT_LENGTH
	REDUCE(WEIGHTED_MAGNITUDE)
	VMOVSS X0, ret+48(FP)
	RETURN

TEXT ·PseudoGradientAVX2(SB), NOSPLIT, $0-96
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ x_base+24(FP), SI
	MOVQ grad_base+48(FP), DX
	MOVQ l1_base+72(FP), R8
	OPTIMIZER_CONSTANTS
	MAP(PSEUDO_GRADIENT)
	RETURN

TEXT ·ConstrainDirectionAVX2(SB), NOSPLIT, $0-96
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ x_base+24(FP), SI
	MOVQ pseudo_base+48(FP), DX
	MOVQ l1_base+72(FP), R8
	OPTIMIZER_CONSTANTS
	MAP(CONSTRAIN_DIRECTION)
	RETURN

TEXT ·OrthantStepAVX2(SB), NOSPLIT, $0-100
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ x_base+24(FP), SI
	MOVQ direction_base+48(FP), DX
	MOVQ l1_base+72(FP), R8
	VBROADCASTSS step+96(FP), STEP
	OPTIMIZER_CONSTANTS
	MAP(ORTHANT_STEP)
	RETURN

TEXT ·AdamStepAVX2(SB), NOSPLIT, $0-136
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ grad_base+24(FP), SI
	MOVQ mean_base+48(FP), DX
	MOVQ square_base+72(FP), R9
	MOVQ l1_base+96(FP), R8
	VBROADCASTSS step+120(FP), STEP
	VBROADCASTSS meanRate+124(FP), MEAN_RATE
	VBROADCASTSS squareRate+128(FP), SQUARE_RATE
	VBROADCASTSS epsilon+132(FP), EPSILON
	OPTIMIZER_CONSTANTS
	MAP(ADAM_STEP)
	RETURN
