//go:build !purego

#include "textflag.h"

// STEP sets X1 to X1·X0 plus the float with these bits.
#define STEP(bits) MOVL $bits, AX; VMOVD AX, X2; VFMADD213SS X2, X0, X1

// func fusedLog1p(f float32) float32
TEXT ·fusedLog1p(SB), NOSPLIT, $0-12
	VMOVSS f+0(FP), X0
	MOVL   $0xBE055027, AX
	VMOVD  AX, X1
	STEP(0x3E1039F6)
	STEP(0xBDF8CDCC)
	STEP(0x3E0F2955)
	STEP(0xBE2AD8B9)
	STEP(0x3E4CED0B)
	STEP(0xBE7FFF22)
	STEP(0x3EAAAA78)
	STEP(0xBF000000)
	VMULSS      X0, X1, X1
	VFMADD213SS X0, X0, X1
	VMOVSS      X1, ret+8(FP)
	RET
