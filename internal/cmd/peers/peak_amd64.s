//go:build !purego

#include "textflag.h"

// Twelve independent sums hide the latency of two FMA units. All values are zero.
#define THREE(a, s0, s1, s2) VFMADD231PS a, a, s0; VFMADD231PS a, a, s1; VFMADD231PS a, a, s2

TEXT ·multiplyAddAVX2(SB), NOSPLIT, $0-8
	MOVQ steps+0(FP), CX
	VZEROALL
	PCALIGN $64

step:
	THREE(Y12, Y0, Y1, Y2); THREE(Y12, Y3, Y4, Y5); THREE(Y12, Y6, Y7, Y8); THREE(Y12, Y9, Y10, Y11)
	DECQ CX
	JNZ  step
	VZEROUPPER
	RET

TEXT ·multiplyAddAVX512(SB), NOSPLIT, $0-8
	MOVQ steps+0(FP), CX
	VZEROALL
	PCALIGN $64

step:
	THREE(Z12, Z0, Z1, Z2); THREE(Z12, Z3, Z4, Z5); THREE(Z12, Z6, Z7, Z8); THREE(Z12, Z9, Z10, Z11)
	DECQ CX
	JNZ  step
	VZEROUPPER
	RET
