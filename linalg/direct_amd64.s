//go:build !purego

#include "textflag.h"

// ONE_NAN gives a NaN in sum the bits of nan.
#define ONE_NAN(sum, nan, spare) \
	VCMPPD    $3, sum, sum, spare; \
	VBLENDVPD spare, nan, sum, sum

// In sumAdjacentLines DI is at the sums in hand and SI at their lines. R8 and R9 walk along x and y by the steps
// R10 and R11, and DX counts the depth down. Y13 keeps the sums that are there, or clears them. Y14 has the NaN.
#define START_WALK \
	MOVQ x+16(FP), R8;    \
	MOVQ SI, R9;          \
	MOVQ depth+48(FP), DX

#define NEXT_STEP(walk) \
	ADDQ R10, R8; \
	ADDQ R11, R9; \
	DECQ DX;      \
	JNE  walk

#define NEXT_LINES(lines, again) \
	ADDQ $(8*lines), DI; \
	ADDQ $(8*lines), SI; \
	SUBQ $lines, CX;     \
	JMP  again

TEXT ·sumAdjacentLines(SB), NOSPLIT, $0-57
	MOVQ         sums+0(FP), DI
	MOVQ         count+8(FP), CX
	MOVQ         xStep+24(FP), R10
	MOVQ         y+32(FP), SI
	MOVQ         yStep+40(FP), R11
	SHLQ         $3, R10
	SHLQ         $3, R11
	MOVBQZX      goesOn+56(FP), AX
	NEGQ         AX
	VMOVQ        AX, X13
	VPBROADCASTQ X13, Y13
	VPCMPEQQ     Y14, Y14, Y14
	VPSRLQ       $1, Y14, Y14

sixteen:
	CMPQ   CX, $16
	JLT    four
	VANDPD (DI), Y13, Y0
	VANDPD 32(DI), Y13, Y1
	VANDPD 64(DI), Y13, Y2
	VANDPD 96(DI), Y13, Y3
	START_WALK

walkSixteen:
	VBROADCASTSD (R8), Y4
	VFMADD231PD  (R9), Y4, Y0
	VFMADD231PD  32(R9), Y4, Y1
	VFMADD231PD  64(R9), Y4, Y2
	VFMADD231PD  96(R9), Y4, Y3
	NEXT_STEP(walkSixteen)
	ONE_NAN(Y0, Y14, Y4)
	ONE_NAN(Y1, Y14, Y4)
	ONE_NAN(Y2, Y14, Y4)
	ONE_NAN(Y3, Y14, Y4)
	VMOVUPD      Y0, (DI)
	VMOVUPD      Y1, 32(DI)
	VMOVUPD      Y2, 64(DI)
	VMOVUPD      Y3, 96(DI)
	NEXT_LINES(16, sixteen)

four:
	CMPQ   CX, $4
	JLT    one
	VANDPD (DI), Y13, Y0
	START_WALK

walkFour:
	VBROADCASTSD (R8), Y4
	VFMADD231PD  (R9), Y4, Y0
	NEXT_STEP(walkFour)
	ONE_NAN(Y0, Y14, Y4)
	VMOVUPD      Y0, (DI)
	NEXT_LINES(4, four)

one:
	TESTQ  CX, CX
	JEQ    done
	VMOVSD (DI), X0
	VANDPD X0, X13, X0
	START_WALK

walkOne:
	VMOVSD      (R8), X4
	VFMADD231SD (R9), X4, X0
	NEXT_STEP(walkOne)
	ONE_NAN(X0, X14, X4)
	VMOVSD      X0, (DI)
	NEXT_LINES(1, one)

done:
	VZEROUPPER
	RET

// In sumEightLines CX is the number of lines. LINE is used for n from 1 up: it adds DI, the bytes between two lines, to AX,
// and sets a register to that distance of line n from the first. If there is no line n it sets 0, so that the first is read again.
#define LINE(n, distance) \
	ADDQ    DI, AX;             \
	XORL    distance, distance; \
	CMPQ    CX, $n;             \
	CMOVQGT AX, distance

#define STORE(n, sum) \
	ONE_NAN(sum, X14, X8); \
	VMOVSD sum, (8*n)(DI); \
	DECQ   CX;             \
	JEQ    done

TEXT ·sumEightLines(SB), NOSPLIT, $0-64
	MOVQ count+8(FP), CX
	MOVQ apart+56(FP), DI
	SHLQ $3, DI
	XORL AX, AX
	LINE(1, BX)
	LINE(2, SI)
	LINE(3, R11)
	LINE(4, R12)
	LINE(5, R13)
	LINE(6, R15)
	LINE(7, R10)

	// From here R8 and R9 walk along x and y by AX and DI elements, DX counts the depth down, and X0 to X7 have the sums.
	MOVQ   x+16(FP), R8
	MOVQ   xStep+24(FP), AX
	MOVQ   y+32(FP), R9
	MOVQ   yStep+40(FP), DI
	MOVQ   depth+48(FP), DX
	VXORPD X0, X0, X0
	VXORPD X1, X1, X1
	VXORPD X2, X2, X2
	VXORPD X3, X3, X3
	VXORPD X4, X4, X4
	VXORPD X5, X5, X5
	VXORPD X6, X6, X6
	VXORPD X7, X7, X7

walk:
	VMOVSD      (R8), X8
	VFMADD231SD (R9), X8, X0
	VFMADD231SD (R9)(BX*1), X8, X1
	VFMADD231SD (R9)(SI*1), X8, X2
	VFMADD231SD (R9)(R11*1), X8, X3
	VFMADD231SD (R9)(R12*1), X8, X4
	VFMADD231SD (R9)(R13*1), X8, X5
	VFMADD231SD (R9)(R15*1), X8, X6
	VFMADD231SD (R9)(R10*1), X8, X7
	LEAQ        (R8)(AX*8), R8
	LEAQ        (R9)(DI*8), R9
	DECQ        DX
	JNE         walk

	MOVQ     sums+0(FP), DI
	VPCMPEQQ X14, X14, X14
	VPSRLQ   $1, X14, X14
	STORE(0, X0)
	STORE(1, X1)
	STORE(2, X2)
	STORE(3, X3)
	STORE(4, X4)
	STORE(5, X5)
	STORE(6, X6)
	STORE(7, X7)

done:
	RET

// ROW adds the terms of one line of x with the three of y, whose elements are in X10 to X12.
#define ROW(element, first, second, third) \
	VMOVSD      element, X9;     \
	VFMADD231SD X10, X9, first;  \
	VFMADD231SD X11, X9, second; \
	VFMADD231SD X12, X9, third

TEXT ·sumThreeByThree(SB), NOSPLIT, $0-80
	MOVQ x+8(FP), R8
	MOVQ xStep+16(FP), AX
	MOVQ xSecond+24(FP), BX
	MOVQ xThird+32(FP), CX
	MOVQ y+40(FP), R9
	MOVQ yStep+48(FP), DI
	MOVQ ySecond+56(FP), R10
	MOVQ yThird+64(FP), R11
	MOVQ depth+72(FP), DX

	VXORPD X0, X0, X0
	VXORPD X1, X1, X1
	VXORPD X2, X2, X2
	VXORPD X3, X3, X3
	VXORPD X4, X4, X4
	VXORPD X5, X5, X5
	VXORPD X6, X6, X6
	VXORPD X7, X7, X7
	VXORPD X8, X8, X8

walk:
	VMOVSD (R9), X10
	VMOVSD (R9)(R10*8), X11
	VMOVSD (R9)(R11*8), X12
	ROW((R8), X0, X1, X2)
	ROW((R8)(BX*8), X3, X4, X5)
	ROW((R8)(CX*8), X6, X7, X8)
	LEAQ   (R8)(AX*8), R8
	LEAQ   (R9)(DI*8), R9
	DECQ   DX
	JNE    walk

	MOVQ   sums+0(FP), DI
	VMOVSD X0, 0(DI)
	VMOVSD X1, 8(DI)
	VMOVSD X2, 16(DI)
	VMOVSD X3, 24(DI)
	VMOVSD X4, 32(DI)
	VMOVSD X5, 40(DI)
	VMOVSD X6, 48(DI)
	VMOVSD X7, 56(DI)
	VMOVSD X8, 64(DI)
	RET

TEXT ·combineFours(SB), NOSPLIT, $0-41
	MOVQ         c+0(FP), DI
	MOVQ         sums+8(FP), SI
	MOVQ         count+16(FP), CX
	VBROADCASTSD alpha+24(FP), Y1
	VBROADCASTSD beta+32(FP), Y2
	MOVBLZX      readsC+40(FP), AX
	VPCMPEQQ     Y14, Y14, Y14
	VPSRLQ       $1, Y14, Y14

four:
	TESTL       AX, AX
	JEQ         scale
	VMULPD      (DI), Y2, Y0
	VFMADD231PD (SI), Y1, Y0
	JMP         store

scale:
	VMULPD (SI), Y1, Y0

store:
	ONE_NAN(Y0, Y14, Y4)
	VMOVUPD Y0, (DI)
	ADDQ    $32, DI
	ADDQ    $32, SI
	SUBQ    $4, CX
	JNE     four
	VZEROUPPER
	RET
