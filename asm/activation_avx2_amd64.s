//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "avx2.h"
#include "loops.h"
#include "block.h"
#include "activation.h"

TEXT ·SigmoidAVX2(SB), NOSPLIT, $0-8
	MOVQ b+0(FP), ARGS
	LOAD_CONSTANTS
	FOR_ROWS(MAP_SPLIT(SIGMOID))
	RETURN

TEXT ·TanhAVX2(SB), NOSPLIT, $0-8
	MOVQ b+0(FP), ARGS
	LOAD_CONSTANTS
	FOR_ROWS(MAP_SPLIT(TANH))
	RETURN

TEXT ·ExpAVX2(SB), NOSPLIT, $0-48
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ x_base+24(FP), SI
	LOAD_CONSTANTS
	MAP(EXP)
	RETURN

TEXT ·RootAVX2(SB), NOSPLIT, $0-48
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ x_base+24(FP), SI
	LOAD_CONSTANTS
	MAP(ROOT)
	RETURN

TEXT ·SigmoidBackwardAVX2(SB), NOSPLIT, $0-72
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ grad_base+24(FP), SI
	MOVQ a_base+48(FP), DX
	MAP(SIGMOID_BACKWARD)
	RETURN

TEXT ·TanhBackwardAVX2(SB), NOSPLIT, $0-72
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ grad_base+24(FP), SI
	MOVQ h_base+48(FP), DX
	SPLAT($0x3f800000, UNIT)
	MAP(TANH_BACKWARD)
	RETURN
