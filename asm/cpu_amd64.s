//go:build !purego

#include "textflag.h"

TEXT ·Prefetch(SB), NOSPLIT, $0-24
	MOVQ x_base+0(FP), SI
	MOVQ x_len+8(FP), CX
	LEAQ (SI)(CX*4), CX
	ANDQ $-64, SI

line:
	PREFETCHT0 (SI)
	ADDQ       $64, SI
	CMPQ       SI, CX
	JCS        line
	RET

TEXT ·ReadMXCSR(SB), NOSPLIT, $0-4
	STMXCSR ret+0(FP)
	RET

TEXT ·WriteMXCSR(SB), NOSPLIT, $0-4
	LDMXCSR bits+0(FP)
	RET
