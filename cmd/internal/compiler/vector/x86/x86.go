// Package x86 is the vector back end's tables for AVX2, with FMA, and for AVX-512 F and DQ.
//
// DI holds the frame, SI the pointer, R8 the item of lane 0, R9 the budget, R10 the pointer
// from before a Bounce, R12 a hint of where to prefetch, and R13 and R15 the kept pointers.
// AX, BX, CX, DX and R11 are for any form to use.
package x86

import (
	"fmt"

	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"
)

type forms = map[*code.Op]string

func binary(mnemonic string) string { return mnemonic + " {1m}, {0}, {r}" }
func unary(mnemonic string) string  { return mnemonic + " {0m}, {r}" }

// with is the form of an instruction that has an immediate, and then two operands.
func with(mnemonic string, immediate int) string {
	return fmt.Sprintf("%s $%#x, {1m}, {0}, {r}", mnemonic, immediate)
}

// offsetsOfQuads starts a GatherQuads, and leaves the offsets of the first two in AX and BX.
const offsetsOfQuads = "VMOVAPS {0}, {c}(DI); MOVL {d}(DI), AX; MOVL {d}+16(DI), BX; "

// defineCommon adds what the two machines spell alike. The lines of laneBits put a bit for each lane of {0} in BX.
func defineCommon(m *code.Machine, round, laneBits string) {
	m.OffsetsAreFree = true
	m.Define(forms{
		code.Add: binary("VPADDD"), code.Sub: binary("VPSUBD"), code.Mul: binary("VPMULLD"),
		code.MinS: binary("VPMINSD"), code.MinU: binary("VPMINUD"), code.MaxS: binary("VPMAXSD"), code.MaxU: binary("VPMAXUD"),
		code.Shl: binary("VPSLLVD"), code.ShrS: binary("VPSRAVD"), code.ShrU: binary("VPSRLVD"),
		code.ShlBy: "VPSLLD ${a}, {0}, {r}", code.ShrSBy: "VPSRAD ${a}, {0}, {r}", code.ShrUBy: "VPSRLD ${a}, {0}, {r}",

		code.MulEven:   binary("VPMULUDQ"),
		code.SwapPairs: "VPSHUFD $0xb1, {0m}, {r}",

		code.SignedToFloat: unary("VCVTDQ2PS"), code.FloatToSigned: unary("VCVTTPS2DQ"),

		code.FirstLane: "VPBROADCASTD X{0n}, {r}",
		code.ZipLow:    binary("VPUNPCKLDQ"), code.ZipHigh: binary("VPUNPCKHDQ"),
		code.EvensInQuads: with("VSHUFPS", 0x88), code.OddsInQuads: with("VSHUFPS", 0xdd),
		code.ZipPairsLow: binary("VPUNPCKLQDQ"), code.ZipPairsHigh: binary("VPUNPCKHQDQ"),

		code.FrameWord: "VBROADCASTSS {a}(DI), {r}", code.ReadFrameWord: "VBROADCASTSS {a}(DI), {r}", code.FramePair: "VBROADCASTSD {a}(DI), {r}",
		code.FrameVector: "VMOVAPS {a}(DI), {r}", code.ReadFrame: "VMOVAPS {a}(DI), {r}", code.WriteFrame: "VMOVAPS {0}, {a}(DI)",
		code.Reload[code.Vector]: "VMOVAPS {a}(DI), {r}", code.Spill[code.Vector]: "VMOVAPS {0}, {a}(DI)", code.Move[code.Vector]: "VMOVAPS {0}, {r}",

		code.PointAt: "MOVQ {a}(DI), SI", code.PointInFrame: "LEAQ {a}(DI), SI",
		code.NotePointer: "MOVQ SI, {a}(DI)", code.StepNoted: "ADDQ ${b}, {a}(DI)",
		code.KeepPointer[0]: "MOVQ SI, R13", code.RecallPointer[0]: "MOVQ R13, SI",
		code.KeepPointer[1]: "MOVQ SI, R15", code.RecallPointer[1]: "MOVQ R15, SI",
		code.AddBytes:    "MOVQ ${a}, AX; ADDQ AX, SI",
		code.AddItems:    "IMUL3Q ${a}, R8, AX; LEAQ {b}(SI)(AX*1), SI",
		code.AddWord:     "VMOVD X{0n}, AX; ADDQ AX, SI",
		code.AddSigned:   "VMOVD X{0n}, AX; MOVLQSX AX, AX; ADDQ AX, SI",
		code.AddPair:     "VMOVQ X{0n}, AX; ADDQ AX, SI",
		code.AddElements: "VMOVQ X{0n}, AX; IMUL3Q ${a}, AX, AX; ADDQ AX, SI",
		code.LoadWord:    "VBROADCASTSS {a}(SI), {r}", code.LoadPair: "VBROADCASTSD {a}(SI), {r}",
		code.Load: "VMOVUPS {a}(SI), {r}", code.Store: "VMOVUPS {0}, {a}(SI)", code.Prefetch: "PREFETCHT0 {a}(SI)",
		code.MarkAhead: "MOVQ SI, R12", code.PrefetchAhead: "PREFETCHT1 {a}(R12)", // the second cache can wait for more lines than the first
		code.LoadNarrow[1]: "VPMOVZXBD {a}(SI), {r}", code.LoadNarrow[2]: "VPMOVZXWD {a}(SI), {r}",

		code.NextItems:   "ADDQ ${a}, R8",
		code.Fail:        laneBits + "; MOVL ${a}, CX" + code.Shareable + "SHLL ${b}, BX; MOVL BX, Frame.Failed(DI); MOVL CX, Frame.Site(DI)",
		code.PointInLog:  "MOVLQSX Frame.LogLeft(DI), SI; LEAQ {a}(DI)(SI*1), SI",
		code.EndEntry:    laneBits + "; MOVL ${a}, (SI); MOVL BX, 4(SI); MOVQ $-1, AX; SUBL ${b}, Frame.LogLeft(DI); CMOVQLE AX, R9",
		code.SetBudget:   "MOVQ ${a}, R9",
		code.Call:        "CALL {to}",
		code.Jump:        "JMP {to}",
		code.JumpIfSpent: "SUBQ ${a}, R9; JLT {to}",
		code.Enter:       "MOVQ frame+0(FP), DI; MOVQ Frame.Item(DI), R8; MOVQ ${a}, R9; MOVQ Frame.Resume(DI), AX; TESTQ AX, AX; JNE {to}",
		code.Leave:       "MOVQ $0, Frame.Resume(DI); VZEROUPPER; RET",
		code.MoveFrame:   "ADDQ ${a}, DI",
		code.Suspend:     "MOVL ${a}, AX; JMP {to}",
		code.Return:      "MOVQ AX, Frame.Resume(DI); MOVQ R8, Frame.Item(DI); VZEROUPPER; RET",
		code.JumpIfPlace: "CMPL AX, ${a}; JEQ {to}",
	})
	defineFloats(m, code.Float32, "PS", round)
	defineFloats(m, code.Float64, "PD", round)
	defineLaneLoops(m, laneBits)
}

// The predicates of VCMPPS, which are all false for a NaN.
const equal, less, lessEqual, greaterEqual, greater = 0x00, 0x11, 0x12, 0x1d, 0x1e

// The modes of VROUNDPS, with the bit that keeps it from raising a flag.
const toNearest, down, up, towardZero = 8, 9, 10, 11

func defineFloats(m *code.Machine, f *code.FloatOps, suffix, round string) {
	fused := func(stem string) string {
		return fmt.Sprintf("%[1]s231%[2]s {1m}, {0}, {2r} | %[1]s213%[2]s {2m}, {1}, {0r} | %[1]s132%[2]s {1m}, {2}, {0r}", stem, suffix)
	}
	rounding := func(mode int) string { return fmt.Sprintf("%s%s $%d, {0m}, {r}", round, suffix, mode) }
	comparison := func(predicate, reversed int) string {
		return with("VCMP"+suffix, predicate) + fmt.Sprintf(" | VCMP%s $%#x, {0m}, {1}, {r}", suffix, reversed)
	}
	m.Define(forms{
		f.Add: binary("VADD" + suffix), f.Sub: binary("VSUB" + suffix), f.Mul: binary("VMUL" + suffix), f.Div: binary("VDIV" + suffix),
		f.Sqrt: unary("VSQRT" + suffix), f.FMA: fused("VFMADD"), f.FNMA: fused("VFNMADD"),
		f.Floor: rounding(down), f.Ceil: rounding(up), f.Trunc: rounding(towardZero), f.RoundEven: rounding(toNearest),
		f.Equal: with("VCMP"+suffix, equal), f.Less: comparison(less, greater), f.LessEqual: comparison(lessEqual, greaterEqual),
		f.Lesser: binary("VMIN" + suffix), f.Greater: binary("VMAX" + suffix),
	})
}

func defineLaneLoops(m *code.Machine, laneBits string) {
	// each runs the lines with the lane's number in CX.
	each := func(lines string) string {
		return laneBits + code.Shareable + "TESTL BX, BX; JEQ {L}end; {L}:; BSFL BX, CX; " + lines + "; LEAL -1(BX), DX; ANDL DX, BX; JNE {L}; {L}end:"
	}
	copying := func(from, to string) string {
		return each("IMUL3Q ${a}, CX, CX; LEAQ {b}(CX), R11; {L}word:; MOVL (" + from + ")(CX*1), AX; MOVL AX, (" + to + ")(CX*1); ADDQ $4, CX; CMPQ CX, R11; JNE {L}word")
	}
	m.Define(forms{
		code.Bounce: "MOVQ SI, R10; LEAQ {a}(DI), SI", code.CopyIn: copying("R10", "SI"), code.CopyOut: copying("SI", "R10"),
		code.EachTake:   each("MOVL {a}(DI), AX; MOVL AX, {b}(DI)(CX*4); INCL {a}(DI)"),
		code.EachDivide: each("MOVQ {b}(DI)(CX*8), AX; XORL DX, DX; DIVQ {a}(DI)(CX*8); MOVQ AX, {b}(DI)(CX*8)"),
	})
	const findCell, cell = "MOVQ {a}(DI)(CX*8), AX; ", "(SI)(AX*1)"
	for size, load := range map[int64]string{1: "MOVBLZX", 2: "MOVWLZX", 4: "MOVL", 8: "MOVQ"} {
		suffix, move, data := map[int64]string{1: "B", 2: "W", 4: "L", 8: "Q"}[size], "MOVL", "{b}(DI)(CX*4)"
		if size == 8 {
			move, data = "MOVQ", "{b}(DI)(CX*8)"
		}
		m.Define(forms{
			code.EachLoad[size]:  each(findCell + load + " " + cell + ", DX; " + move + " DX, " + data),
			code.EachStore[size]: each(findCell + move + " " + data + ", DX; MOV" + suffix + " DX, " + cell),
		})
		if add := code.EachAdd[size]; add != nil {
			m.Define(forms{add: each(findCell + move + " " + data + ", DX; ADD" + suffix + " DX, " + cell)})
		}
	}
}
