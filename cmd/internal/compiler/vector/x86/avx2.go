package x86

import "github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"

// AVX2 has eight lanes, and keeps its masks in vectors.
func AVX2() *code.Machine {
	m := &code.Machine{
		Name: "AVX2", Arch: "amd64", Lanes: 8, MaxInterleavedCost: 850, Frame: "DI",
		Registers: [2][]string{code.Numbered("Y", 0, 14)}, Spare: [2]string{"Y15"},
	}
	defineCommon(m, "VROUND", "VMOVMSKPS {0}, BX")
	const (
		andNot     = "VPANDN {0m}, {1}, {r}"
		inOrder    = "; VPERMPD $0xd8, {r}, {r}" // what VSHUFPS took from each quad
		upperHalf  = "VEXTRACTF128 $1, {0}, X{rn}; "
		toShorts   = "VEXTRACTI128 $1, {0}, X15; VPACKUSDW X15, X{0n}, X15; "
		clearFirst = "VPXOR {r}, {r}, {r}; " // a gather would wait for its result's old value
	)
	m.Define(forms{
		code.MergeLows:  with("VSHUFPS", 0x88) + "; VPSHUFD $0xd8, {r}, {r}",
		code.MergeHighs: with("VSHUFPS", 0xdd) + "; VPSHUFD $0xd8, {r}, {r}",

		code.Const: "MOVQ ${a}, AX; VMOVQ AX, X{rn}; VPBROADCASTQ X{rn}, {r}",
		code.And:   binary("VPAND"), code.AndNot: andNot, code.Or: binary("VPOR"), code.Xor: binary("VPXOR"),

		code.AllLanes: "VPCMPEQD {r}, {r}, {r}", code.NoLanes: "VPXOR {r}, {r}, {r}",
		code.MaskAnd: binary("VPAND"), code.MaskAndNot: andNot, code.MaskOr: binary("VPOR"), code.MaskXor: binary("VPXOR"),
		code.Equal: binary("VPCMPEQD"), code.LessS: "VPCMPGTD {0m}, {1}, {r}",
		code.Select: "VBLENDVPS {0}, {1m}, {2}, {r}", code.Float64.Select: "VBLENDVPD {0}, {1m}, {2}, {r}",
		code.Keep:      binary("VPAND") + " | VPAND {0m}, {1}, {r}",
		code.Increment: "VPSUBD {0m}, {1}, {r}", code.Decrement: "VPADDD {0m}, {1}, {r}",
		code.MaskLow: "VPMOVSXDQ X{0n}, {r}", code.MaskHigh: upperHalf + "VPMOVSXDQ X{rn}, {r}", code.MaskJoin: with("VSHUFPS", 0x88) + inOrder,
		code.ReadFrameOf[code.Mask]: "VMOVAPS {a}(DI), {r}", code.WriteFrameOf[code.Mask]: "VMOVAPS {0}, {a}(DI)",
		code.JumpIfAny: "VTESTPS {0}, {0}; JNE {to}", code.JumpIfNone: "VTESTPS {0}, {0}; JEQ {to}",

		code.WidenLow: "VCVTPS2PD X{0n}, {r}", code.WidenHigh: upperHalf + "VCVTPS2PD X{rn}, {r}",
		code.Narrow: "VCVTPD2PSY {0m}, X{rn}; VCVTPD2PSY {1m}, X15; VINSERTF128 $1, X15, {r}, {r}",

		code.Evens: with("VSHUFPS", 0x88) + inOrder, code.Odds: with("VSHUFPS", 0xdd) + inOrder,
		code.EvenQuads: with("VPERM2F128", 0x20), code.OddQuads: with("VPERM2F128", 0x31),

		code.Lookup:      clearFirst + "VPCMPEQD Y15, Y15, Y15; MOVQ {a}(DI), AX; VPGATHERDD Y15, {b}(AX)({0}*{c}), {r}",
		code.Gather:      clearFirst + "VMOVAPS {0m}, Y15; VPGATHERDD Y15, {a}(SI)({1}*1), {r}",
		code.GatherPairs: clearFirst + "VMOVAPS {0m}, Y15; VPGATHERDQ Y15, {a}(SI)(X{1n}*1), {r}",
		code.GatherQuads: offsetsOfQuads + "VMOVUPS (SI)(AX*1), X{rn}; VINSERTF128 $1, (SI)(BX*1), {r}, {r}",
		code.LookupQuads: offsetsOfQuads + "MOVQ {a}(DI), CX; VMOVUPS {b}(CX)(AX*1), X{rn}; VINSERTF128 $1, {b}(CX)(BX*1), {r}, {r}",
		code.UpperHalf:   "VEXTRACTI128 $1, {0}, X{rn}",
		code.LoadCell[1]: "VPBROADCASTB {a}(SI), {r}", code.LoadCell[2]: "VPBROADCASTW {a}(SI), {r}",
		code.LoadQuads:      "VMOVUPS {a}(SI), X{rn}; VINSERTF128 $1, {b}(SI), {r}, {r}",
		code.StoreQuads:     "VMOVUPS X{0n}, {a}(SI); VEXTRACTF128 $1, {0}, {b}(SI)",
		code.StoreQuad:      "VEXTRACTF128 ${b}, {0}, {a}(SI)",
		code.StoreNarrow[1]: toShorts + "VPACKUSWB X15, X15, X15; VMOVQ X15, {a}(SI)", code.StoreNarrow[2]: toShorts + "VMOVDQU X15, {a}(SI)",
		code.LoadMasked: "VMASKMOVPS {a}(SI), {0}, {r}", code.LoadPairsMasked: "VMASKMOVPD {a}(SI), {0}, {r}",
		code.StoreMasked: "VMASKMOVPS {1}, {0}, {a}(SI)", code.StorePairsMasked: "VMASKMOVPD {1}, {0}, {a}(SI)",
	})
	return m
}
