// Package neon is the vector back end's table for arm64, with only what ARMv8.0 has.
//
// R0 holds the frame, R1 the pointer, R2 the item of lane 0, R3 the budget, R10 the pointer
// from before a Bounce, and R12 and R13 the kept pointers. R4 to R9 and R11 are for any form to use.
package neon

import (
	"fmt"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"
)

type forms = map[*code.Op]string

// Go's assembler lacks most of the arithmetic. That is in Arm's syntax, in small letters, and useMacros rewrites it.
func binary(mnemonic, lanes string) string {
	return fmt.Sprintf("%s v{rn}.%s, v{0n}.%[2]s, v{1n}.%[2]s", mnemonic, lanes)
}

func unary(mnemonic, lanes string) string {
	return fmt.Sprintf("%s v{rn}.%s, v{0n}.%[2]s", mnemonic, lanes)
}

const (
	// laneBits puts 16 bits for each lane of {0} in R4.
	laneBits = "xtn v31.4h, v{0n}.4s; FMOVD F31, R4"
	// bitForLane leaves one of those for each, which the product brings together.
	bitForLane = "AND $0x0001000100010001, R4; MOVD $0x0001000200040008, R5; MUL R5, R4; LSR $48, R4"
	// A shift takes a signed byte, and goes right if that is negative.
	limitCount = "VMOVI $32, V31.B16; VUSHR $24, V31.S4, V31.S4; umin v31.4s, v31.4s, v{1n}.4s; "
	rightward  = limitCount + "neg v31.4s, v31.4s; "
	choice     = "bsl v{0rn}.16b, v{1n}.16b, v{2n}.16b | bit v{2rn}.16b, v{1n}.16b, v{0n}.16b | bif v{1rn}.16b, v{2n}.16b, v{0n}.16b"
)

// NEON has four lanes, and keeps its masks in vectors.
func NEON() *code.Machine {
	m := inArmSyntax()
	useMacros(m)
	return m
}

func inArmSyntax() *code.Machine {
	m := &code.Machine{
		Name: "NEON", Arch: "arm64", Lanes: 4, Frame: "R0",
		Registers: [2][]string{code.Numbered("V", 0, 30)}, Spare: [2]string{"V31"},
	}
	defineIntegers(m)
	defineFloats(m, code.Float32, "4s")
	defineFloats(m, code.Float64, "2d")
	defineMemory(m)
	defineLaneLoops(m)
	m.Define(forms{
		code.SignedToFloat: unary("scvtf", "4s"), code.UnsignedToFloat: unary("ucvtf", "4s"), code.FloatToSigned: unary("fcvtzs", "4s"),
		code.WidenLow: "fcvtl v{rn}.2d, v{0n}.2s", code.WidenHigh: "fcvtl2 v{rn}.2d, v{0n}.4s",
		code.Narrow: "fcvtn v{rn}.2s, v{0n}.2d; fcvtn2 v{rn}.4s, v{1n}.2d",

		code.FirstLane: "VDUP {0}.S[0], {r}.S4",
		code.Evens:     binary("uzp1", "4s"), code.Odds: binary("uzp2", "4s"),
		code.ZipLow: binary("zip1", "4s"), code.ZipHigh: binary("zip2", "4s"),
		code.ZipPairsLow: binary("zip1", "2d"), code.ZipPairsHigh: binary("zip2", "2d"),

		code.NextItems: "ADD ${a}, R2",
		code.Fail:      laneBits + "; MOVD ${a}, R6" + code.Shareable + bitForLane + "; MOVW R4, Frame.Failed(R0); MOVW R6, Frame.Site(R0)",

		code.PointInLog: "MOVW Frame.LogLeft(R0), R4; ADD ${a}, R0, R1; ADD R4, R1",
		code.EndEntry: laneBits + "; " + bitForLane + "; MOVD ${a}, R5; MOVW R5, (R1); MOVW R4, 4(R1); " +
			"MOVW Frame.LogLeft(R0), R4; SUBS ${b}, R4; MOVW R4, Frame.LogLeft(R0); CSINV GT, R3, ZR, R3",
		code.SetBudget: "MOVD ${a}, R3",

		code.Call: "CALL {to}",
		code.Jump: "JMP {to}", code.JumpIfAny: laneBits + "; CBNZ R4, {to}", code.JumpIfNone: laneBits + "; CBZ R4, {to}",
		code.JumpIfSpent: "SUBS ${a}, R3; BLT {to}",
		code.Enter:       "MOVD frame+0(FP), R0; MOVD Frame.Item(R0), R2; MOVD ${a}, R3; MOVD Frame.Resume(R0), R4; CBNZ R4, {to}",
		code.Leave:       "MOVD ZR, Frame.Resume(R0); RET",
		code.MoveFrame:   "ADD ${a}, R0",
		code.Suspend:     "MOVD ${a}, R4; JMP {to}",
		code.Return:      "MOVD R4, Frame.Resume(R0); MOVD R2, Frame.Item(R0); RET",
		code.JumpIfPlace: "CMP ${a}, R4; BEQ {to}",
	})
	return m
}

func defineIntegers(m *code.Machine) {
	and, andNot, or, xor := binary("and", "16b"), binary("bic", "16b"), binary("orr", "16b"), binary("eor", "16b")
	m.Define(forms{
		code.Const: "MOVD ${a}, R4; VDUP R4, {r}.D2",
		code.Add:   binary("add", "4s"), code.Sub: binary("sub", "4s"), code.Mul: binary("mul", "4s"),
		code.And: and, code.AndNot: andNot, code.Or: or, code.Xor: xor,
		code.MinS: binary("smin", "4s"), code.MinU: binary("umin", "4s"), code.MaxS: binary("smax", "4s"), code.MaxU: binary("umax", "4s"),
		code.Shl:   limitCount + "ushl v{rn}.4s, v{0n}.4s, v31.4s",
		code.ShrS:  rightward + "sshl v{rn}.4s, v{0n}.4s, v31.4s",
		code.ShrU:  rightward + "ushl v{rn}.4s, v{0n}.4s, v31.4s",
		code.ShlBy: "VSHL ${a}, {0}.S4, {r}.S4", code.ShrSBy: unary("sshr", "4s") + ", #{a}", code.ShrUBy: unary("ushr", "4s") + ", #{a}",
		code.MulLow: "umull v{rn}.2d, v{0n}.2s, v{1n}.2s", code.MulHigh: "umull2 v{rn}.2d, v{0n}.4s, v{1n}.4s",

		code.AllLanes: "VMOVI $255, {r}.B16", code.NoLanes: "VMOVI $0, {r}.B16",
		code.MaskAnd: and, code.MaskAndNot: andNot, code.MaskOr: or, code.MaskXor: xor,
		code.Equal: binary("cmeq", "4s"), code.LessS: "cmgt v{rn}.4s, v{1n}.4s, v{0n}.4s", code.LessU: "cmhi v{rn}.4s, v{1n}.4s, v{0n}.4s",
		code.Select: choice, code.Keep: and,
		code.Increment: "sub v{rn}.4s, v{1n}.4s, v{0n}.4s", code.Decrement: binary("add", "4s"),
		code.MaskLow: "zip1 v{rn}.4s, v{0n}.4s, v{0n}.4s", code.MaskHigh: "zip2 v{rn}.4s, v{0n}.4s, v{0n}.4s", code.MaskJoin: binary("uzp1", "4s"),
	})
}

func defineFloats(m *code.Machine, f *code.FloatOps, lanes string) {
	fused := func(mnemonic string) string {
		return fmt.Sprintf("%s v{2rn}.%s, v{0n}.%[2]s, v{1n}.%[2]s", mnemonic, lanes)
	}
	reversed := func(mnemonic string) string {
		return fmt.Sprintf("%s v{rn}.%s, v{1n}.%[2]s, v{0n}.%[2]s", mnemonic, lanes)
	}
	m.Define(forms{
		f.Add: binary("fadd", lanes), f.Sub: binary("fsub", lanes), f.Mul: binary("fmul", lanes), f.Div: binary("fdiv", lanes),
		f.Sqrt: unary("fsqrt", lanes), f.FMA: fused("fmla"), f.FNMA: fused("fmls"),
		f.Floor: unary("frintm", lanes), f.Ceil: unary("frintp", lanes), f.Trunc: unary("frintz", lanes), f.RoundEven: unary("frintn", lanes),
		f.Equal: binary("fcmeq", lanes), f.Less: reversed("fcmgt"), f.LessEqual: reversed("fcmge"),
		f.Min: binary("fmin", lanes), f.Max: binary("fmax", lanes), f.Select: choice,
	})
}

func defineMemory(m *code.Machine) {
	const word, pair = "FMOVS {a}(%s), F{rn}; VDUP {r}.S[0], {r}.S4", "FMOVD {a}(%s), F{rn}; VDUP {r}.D[0], {r}.D2"
	const fromFrame, toFrame, load, store = "FMOVQ {a}(R0), F{rn}", "FMOVQ F{0n}, {a}(R0)", "FMOVQ {a}(R1), F{rn}", "FMOVQ F{0n}, {a}(R1)"
	lookup := "MOVD {a}(R0), R4; ADD ${b}, R4"
	for _, lane := range "0123" {
		lookup += strings.ReplaceAll("; VMOV {0}.S[#], R5; ADD R5<<{d}, R4, R5; VLD1 (R5), {r}.S[#]", "#", string(lane))
	}
	m.Define(forms{
		code.FrameWord: fmt.Sprintf(word, "R0"), code.ReadFrameWord: fmt.Sprintf(word, "R0"), code.FramePair: fmt.Sprintf(pair, "R0"),
		code.FrameVector: fromFrame, code.ReadFrame: fromFrame, code.WriteFrame: toFrame, code.Lookup: lookup,
		code.ReadFrameOf[code.Mask]: fromFrame, code.WriteFrameOf[code.Mask]: toFrame,
		code.Reload[code.Vector]: fromFrame, code.Spill[code.Vector]: toFrame, code.Move[code.Vector]: "orr v{rn}.16b, v{0n}.16b, v{0n}.16b",

		code.PointAt: "MOVD {a}(R0), R1", code.PointInFrame: "ADD ${a}, R0, R1",
		code.NotePointer: "MOVD R1, {a}(R0)", code.StepNoted: "MOVD {a}(R0), R4; MOVD ${b}, R5; ADD R5, R4; MOVD R4, {a}(R0)",
		code.KeepPointer[0]: "MOVD R1, R12", code.RecallPointer[0]: "MOVD R12, R1",
		code.KeepPointer[1]: "MOVD R1, R13", code.RecallPointer[1]: "MOVD R13, R1",
		code.AddBytes:    "MOVD ${a}, R4; ADD R4, R1",
		code.AddItems:    "MOVD ${a}, R4; MADD R4, R1, R2, R1",
		code.AddWord:     "FMOVS F{0n}, R4; ADD R4, R1",
		code.AddSigned:   "FMOVS F{0n}, R4; ADD R4.SXTW, R1",
		code.LoadCell[1]: "MOVBU {a}(R1), R4; VDUP R4, {r}.S4", code.LoadCell[2]: "MOVHU {a}(R1), R4; VDUP R4, {r}.S4",
		code.AddPair:     "FMOVD F{0n}, R4; ADD R4, R1",
		code.AddElements: "FMOVD F{0n}, R5; MOVD ${a}, R4; MADD R4, R1, R5, R1",
		code.LoadWord:    fmt.Sprintf(word, "R1"), code.LoadPair: fmt.Sprintf(pair, "R1"),
		code.Load: load, code.LoadQuads: load, code.Store: store, code.StoreQuads: store, code.StoreQuad: store,
		code.LoadNarrow[1]:  "FMOVS {a}(R1), F{rn}; VUXTL {r}.B8, {r}.H8; VUXTL {r}.H4, {r}.S4",
		code.LoadNarrow[2]:  "FMOVD {a}(R1), F{rn}; VUXTL {r}.H4, {r}.S4",
		code.StoreNarrow[1]: "xtn v31.4h, v{0n}.4s; xtn v31.8b, v31.8h; FMOVS F31, {a}(R1)",
		code.StoreNarrow[2]: "xtn v31.4h, v{0n}.4s; FMOVD F31, {a}(R1)",
	})
}

func defineLaneLoops(m *code.Machine) {
	// each runs the lines with the lane's number in R5, after those of start.
	each := func(start, lines string) string {
		loop := "MOVD ZR, R5; {L}:; TBZ $0, R4, {L}next; " + lines + "; {L}next:; ADD $1, R5; LSR $16, R4; CBNZ R4, {L}"
		return laneBits + code.Shareable + start + loop
	}
	copying := func(from, to string) string {
		return each("", "MOVD ${a}, R6; MUL R5, R6; ADD ${b}, R6, R7; {L}word:; MOVWU ("+from+")(R6), R8; MOVW R8, ("+to+")(R6); ADD $4, R6; CMP R6, R7; BNE {L}word")
	}
	const findRows, findCell = "ADD ${a}, R0, R6; ADD ${b}, R0, R7; ", "MOVD (R6)(R5<<3), R8; ADD R1, R8; "
	m.Define(forms{
		code.Bounce: "MOVD R1, R10; ADD ${a}, R0, R1", code.CopyIn: copying("R10", "R1"), code.CopyOut: copying("R1", "R10"),
		code.EachTake:   each(findRows, "MOVWU (R6), R8; MOVW R8, (R7)(R5<<2); ADD $1, R8; MOVW R8, (R6)"),
		code.EachDivide: each(findRows, "MOVD (R6)(R5<<3), R8; MOVD (R7)(R5<<3), R9; UDIV R8, R9; MOVD R9, (R7)(R5<<3)"),
	})
	for size, move := range map[int64]string{1: "MOVBU", 2: "MOVHU", 4: "MOVWU", 8: "MOVD"} {
		moveData, data := "MOVWU", "(R7)(R5<<2)"
		if size == 8 {
			moveData, data = "MOVD", "(R7)(R5<<3)"
		}
		m.Define(forms{
			code.EachLoad[size]:  each(findRows, findCell+move+" (R8), R9; "+moveData+" R9, "+data),
			code.EachStore[size]: each(findRows, findCell+moveData+" "+data+", R9; "+move+" R9, (R8)"),
		})
		if add := code.EachAdd[size]; add != nil {
			m.Define(forms{add: each(findRows, findCell+moveData+" "+data+", R9; "+move+" (R8), R11; ADD R11, R9; "+move+" R9, (R8)")})
		}
	}
}
