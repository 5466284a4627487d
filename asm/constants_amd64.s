//go:build !purego

#include "textflag.h"

#define ROW(row, value) \
	DATA ·constants+(32*row+0)(SB)/4, value; \
	DATA ·constants+(32*row+4)(SB)/4, value; \
	DATA ·constants+(32*row+8)(SB)/4, value; \
	DATA ·constants+(32*row+12)(SB)/4, value; \
	DATA ·constants+(32*row+16)(SB)/4, value; \
	DATA ·constants+(32*row+20)(SB)/4, value; \
	DATA ·constants+(32*row+24)(SB)/4, value; \
	DATA ·constants+(32*row+28)(SB)/4, value

// activation.h names and explains the rows.
ROW(0, $0x80000000)
ROW(1, $1.0)
ROW(2, $(-88.0))
ROW(3, $89.0)
ROW(4, $1.44269504089)
ROW(5, $12583039.0)
ROW(6, $0.693359375)
ROW(7, $(-2.12194440055e-4))
ROW(8, $0.49999997)
ROW(9, $0.166665435)
ROW(10, $0.0416672006)
ROW(11, $0.00836653821)
ROW(12, $0.00138825178)
GLOBL ·constants(SB), RODATA|NOPTR, $416

DATA ·laneNumbers+0(SB)/8, $0x0000000100000000
DATA ·laneNumbers+8(SB)/8, $0x0000000300000002
DATA ·laneNumbers+16(SB)/8, $0x0000000500000004
DATA ·laneNumbers+24(SB)/8, $0x0000000700000006
GLOBL ·laneNumbers(SB), RODATA|NOPTR, $32
