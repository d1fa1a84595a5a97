package x86

import "github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"

// AVX512 has sixteen lanes, and registers for masks. The registers from 16 up appear
// under their narrower names only in instructions that need no AVX-512 VL.
func AVX512() *code.Machine {
	m := &code.Machine{
		Name: "AVX512", Arch: "amd64", Lanes: 16, MaxInterleavedCost: 4500, Frame: "DI",
		Registers: [2][]string{code.Numbered("Z", 0, 30), code.Numbered("K", 1, 6)}, Spare: [2]string{"Z31", "K7"},
	}
	defineCommon(m, "VRNDSCALE", "KMOVW {0}, BX")
	const clearFirst = "VPXORD {r}, {r}, {r}; " // a gather would wait for its result's old value
	const permute = "VPERMT2D {1m}, {2}, {0r} | VPERMI2D {1m}, {0}, {2r}"
	m.Define(forms{
		code.Const: "MOVQ ${a}, AX; VPBROADCASTQ AX, {r}",
		code.And:   binary("VPANDD"), code.AndNot: "VPANDND {0m}, {1}, {r}", code.Or: binary("VPORD"), code.Xor: binary("VPXORD"),
		code.Xor3:  "VPTERNLOGD $0x96, {2m}, {1}, {0r} | VPTERNLOGD $0x96, {1m}, {2}, {0r} | VPTERNLOGD $0x96, {1m}, {0}, {2r}",
		code.ShlBy: "VPSLLD ${a}, {0m}, {r}", code.ShrSBy: "VPSRAD ${a}, {0m}, {r}", code.ShrUBy: "VPSRLD ${a}, {0m}, {r}",

		code.AllLanes: "KXNORW K0, K0, {r}", code.NoLanes: "KXORW K0, K0, {r}",
		code.MaskAnd: "KANDW {0}, {1}, {r}", code.MaskAndNot: "KANDNW {0}, {1}, {r}", code.MaskOr: "KORW {0}, {1}, {r}", code.MaskXor: "KXORW {0}, {1}, {r}",
		code.Equal:  binary("VPCMPEQD"),
		code.LessS:  with("VPCMPD", 1) + " | VPCMPGTD {0m}, {1}, {r}",
		code.LessU:  with("VPCMPUD", 1) + " | VPCMPUD $0x6, {0m}, {1}, {r}",
		code.Select: "VPBLENDMD {1m}, {2}, {0}, {r}", code.Float64.Select: "VPBLENDMQ {1m}, {2}, {0}, {r}",
		code.Keep:      "VMOVDQA32.Z {1m}, {0}, {r}",
		code.Increment: "VPSUBD {2m}, {r}, {0}, {1r}", code.Decrement: "VPADDD {2m}, {r}, {0}, {1r}",
		code.MaskLow: "KMOVW {0m}, {r}", code.MaskHigh: "KSHIFTRW $8, {0}, {r}", code.MaskJoin: "KUNPCKBW {0}, {1}, {r}",
		code.JumpIfAny: "KORTESTW {0}, {0}; JNE {to}", code.JumpIfNone: "KORTESTW {0}, {0}; JEQ {to}",
		code.ReadFrameOf[code.Mask]: "KMOVW {a}(DI), {r}", code.WriteFrameOf[code.Mask]: "KMOVW {0}, {a}(DI)",
		code.Move[code.Mask]: "KMOVW {0}, {r}", code.Spill[code.Mask]: "KMOVW {0}, {a}(DI)", code.Reload[code.Mask]: "KMOVW {a}(DI), {r}",

		code.AddTowardZero: "VADDPS.RZ_SAE {1}, {0}, {r}", code.MulTowardZero: "VMULPS.RZ_SAE {1}, {0}, {r}",
		code.UnsignedToFloat: unary("VCVTUDQ2PS"), code.FloatToUnsigned: unary("VCVTTPS2UDQ"),
		code.WidenLow: "VCVTPS2PD Y{0n}, {r}", code.WidenHigh: "VEXTRACTF64X4 $1, {0}, Y{rn}; VCVTPS2PD Y{rn}, {r}",
		code.Narrow: "VCVTPD2PS {0m}, Y{rn}; VCVTPD2PS {1m}, Y31; VINSERTF64X4 $1, Y31, {r}, {r}",

		code.Permute: permute, code.MergeLows: permute, code.MergeHighs: permute,
		code.EvenQuads: with("VSHUFI32X4", 0x88), code.OddQuads: with("VSHUFI32X4", 0xdd),

		code.Lookup:      clearFirst + "KXNORW K0, K0, K7; MOVQ {a}(DI), AX; VPGATHERDD {b}(AX)({0}*{c}), K7, {r}",
		code.Gather:      clearFirst + "KMOVW {0m}, K7; VPGATHERDD {a}(SI)({1}*1), K7, {r}",
		code.GatherPairs: clearFirst + "KMOVW {0m}, K7; VPGATHERDQ {a}(SI)(Y{1n}*1), K7, {r}",
		code.GatherQuads: offsetsOfQuads + "MOVL {d}+32(DI), CX; MOVL {d}+48(DI), DX; VBROADCASTF32X4 (SI)(AX*1), {r}; " +
			"VINSERTF32X4 $1, (SI)(BX*1), {r}, {r}; VINSERTF32X4 $2, (SI)(CX*1), {r}, {r}; VINSERTF32X4 $3, (SI)(DX*1), {r}, {r}",
		code.UpperHalf:   "VEXTRACTI64X4 $1, {0}, Y{rn}",
		code.LoadCell[1]: "MOVBLZX {a}(SI), AX; VPBROADCASTD AX, {r}", code.LoadCell[2]: "MOVWLZX {a}(SI), AX; VPBROADCASTD AX, {r}",
		code.StoreNarrowMasked[1]: "VPMOVDB {1}, {0}, {a}(SI)", code.StoreNarrowMasked[2]: "VPMOVDW {1}, {0}, {a}(SI)",
		code.Scatter: "KMOVW {0m}, K7; VPSCATTERDD {2}, K7, {a}(SI)({1}*1)",
		code.LoadQuads: "VBROADCASTF32X4 {a}(SI), {r}; VINSERTF32X4 $1, {b}(SI), {r}, {r}; " +
			"VINSERTF32X4 $2, {c}(SI), {r}, {r}; VINSERTF32X4 $3, {d}(SI), {r}, {r}",
		code.StoreQuads: "VEXTRACTF32X4 $0, {0}, {a}(SI); VEXTRACTF32X4 $1, {0}, {b}(SI); " +
			"VEXTRACTF32X4 $2, {0}, {c}(SI); VEXTRACTF32X4 $3, {0}, {d}(SI)",
		code.StoreQuad:      "VEXTRACTF32X4 ${b}, {0}, {a}(SI)",
		code.StoreNarrow[1]: "VPMOVDB {0}, {a}(SI)", code.StoreNarrow[2]: "VPMOVDW {0}, {a}(SI)",
		code.LoadMasked: "VMOVDQU32.Z {a}(SI), {0}, {r}", code.LoadPairsMasked: "VMOVDQU64.Z {a}(SI), {0}, {r}",
		code.StoreMasked: "VMOVDQU32 {1}, {0}, {a}(SI)", code.StorePairsMasked: "VMOVDQU64 {1}, {0}, {a}(SI)",
	})
	return m
}
