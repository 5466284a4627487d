//go:build !purego

#include "textflag.h"
#include "avx2.h"
#include "loops.h"
#include "vector.h"
#include "residual.h"

TEXT ·RowDistancesAVX2(SB), NOSPLIT, $0-80
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), COUNT
	MOVQ x_base+24(FP), SI
	MOVQ y_base+48(FP), DX
	MOVQ width+72(FP), CX
	ROW_DISTANCES
	RETURN

TEXT ·TanhResidualBackwardAVX2(SB), NOSPLIT, $0-104
	MOVQ dst_base+0(FP), DI
	MOVQ h_base+24(FP), SI
	MOVQ target_base+48(FP), DX
	MOVQ weight_base+72(FP), WEIGHT
	MOVQ weight_len+80(FP), COUNT
	MOVQ width+96(FP), WIDTH
	RESIDUAL_BACKWARD_ROWS
	RETURN
