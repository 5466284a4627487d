//go:build !purego

#include "textflag.h"

TEXT ·ReadMXCSR(SB), NOSPLIT, $0-4
	STMXCSR ret+0(FP)
	RET

TEXT ·WriteMXCSR(SB), NOSPLIT, $0-4
	LDMXCSR bits+0(FP)
	RET
