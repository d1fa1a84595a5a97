package ptx

import (
	"fmt"
	"math"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

// instructions are the operations that PTX has as they are. A # stands for the
// width of the first operand, and an @ for that of the result.
var instructions = map[ir.Op]string{
	ir.And: "and.b#", ir.Or: "or.b#", ir.Xor: "xor.b#", ir.Not: "not.pred",
	ir.Add: "add.s#", ir.Sub: "sub.s#", ir.Mul: "mul.lo.s#", ir.MulHighU: "mul.hi.u#",
	ir.DivS: "div.s#", ir.DivU: "div.u#", ir.RemS: "rem.s#", ir.RemU: "rem.u#",
	ir.MinS: "min.s#", ir.MinU: "min.u#", ir.MaxS: "max.s#", ir.MaxU: "max.u#",
	ir.Shl: "shl.b#", ir.ShrS: "shr.s#", ir.ShrU: "shr.u#", // which clamp the count, as Go does
	ir.Reverse: "brev.b#", ir.OnesCount: "popc.b#", ir.LeadingZeros: "clz.b#",
	ir.Equal: "setp.eq.s#", ir.LessU: "setp.lt.u#",
	ir.FEqual: "setp.eq.f#", ir.FLess: "setp.lt.f#", ir.FLessEqual: "setp.le.f#",
	ir.FAdd: "add.rn.f#", ir.FSub: "sub.rn.f#", ir.FMul: "mul.rn.f#", ir.FDiv: "div.rn.f#", ir.FMA: "fma.rn.f#", ir.Sqrt: "sqrt.rn.f#",
	ir.FMin: "min.f#", ir.FMax: "max.f#", ir.FNeg: "neg.f#", ir.FAbs: "abs.f#",
	ir.Floor: "cvt.rmi.f#.f#", ir.Ceil: "cvt.rpi.f#.f#", ir.Trunc: "cvt.rzi.f#.f#", ir.RoundEven: "cvt.rni.f#.f#",
	ir.FastSin: "sin.approx.f32", ir.FastCos: "cos.approx.f32", ir.FastRcp: "rcp.approx.ftz.f32", ir.FastRsqrt: "rsqrt.approx.ftz.f32",
	ir.FastSqrt: "sqrt.approx.ftz.f32", ir.FastExp2: "ex2.approx.ftz.f32", ir.FastLog2: "lg2.approx.ftz.f32",
	ir.Convert:    "cvt.rn.f32.f64",
	ir.SignExtend: "cvt.s64.s32", ir.ZeroExtend: "cvt.u64.u32", ir.Low: "cvt.u32.u64",
	ir.SignedToFloat: "cvt.rn.f@.s#", ir.UnsignedToFloat: "cvt.rn.f@.u#",
	ir.FloatToSigned: "cvt.rzi.s@.f#", ir.FloatToUnsigned: "cvt.rzi.u@.f#", // which saturate
	ir.Bitcast: "mov.b#",
}

func instructionOf(v *ir.Value) string {
	from, form := v.Args[0].Type, instructions[v.Op]
	switch {
	case v.Op == ir.Convert && v.Type == ir.F64:
		return "cvt.f64.f32" // which is exact, and takes no rounding
	case from == ir.Bool:
		return strings.Replace(form, "b#", "pred", 1)
	}
	form = strings.ReplaceAll(form, "#", fmt.Sprint(from.Bits()))
	return strings.ReplaceAll(form, "@", fmt.Sprint(v.Type.Bits()))
}

func (k *kernel) writeValue(v *ir.Value) {
	switch v.Op {
	case ir.Item:
		k.of[v] = "%item"
	case ir.Lane:
		k.emit("cvt.u64.u32", k.operand(v), k.lane())
	case ir.Enter:
		k.noteMember(v.Args[0])
	case ir.Join:
	case ir.Barrier:
		k.writeBarrier(v)
	case ir.Zero:
		k.zeroLocal(v.Mem)
	case ir.Length:
		k.loadLength(k.operand(v), v.Mem)
	case ir.Address:
		k.of[v] = k.bases[v.Mem]
	case ir.Load, ir.Store:
		k.writeAccess(v)
	case ir.Tally:
		k.writeTally(v)
	case ir.Reserve:
		k.writeReserve(v)
	case ir.Sample:
		k.writeSample(v)
	case ir.Channel:
		k.emit("mov.f32", k.operand(v), k.texels[v.Args[0]][v.Imm])
	case ir.Check:
		k.failIf("!"+k.operand(v.Args[0]), fmt.Sprint(v.Imm))
	case ir.Claim:
		k.writeClaim(v)
	case ir.Index:
		k.writeIndex(v)
	case ir.Spend:
		k.spend(v)
	case ir.Take:
		k.writeTake(v)
	default:
		if v.Op.IsAtomic() {
			k.writeAtomic(v)
		} else {
			k.writeArithmetic(v)
		}
	}
}

func (k *kernel) writeArithmetic(v *ir.Value) {
	result := k.operand(v)
	var args []string
	for _, arg := range v.Args {
		args = append(args, k.operand(arg))
	}
	// unlessNaN gives result one value if x or y is a NaN, and otherwise another.
	unlessNaN := func(x, y string, ifNaN uint64, otherwise string) {
		isNaN := k.compute(ir.Bool, fmt.Sprint("setp.nan.f", v.Args[0].Type.Bits()), x, y)
		k.emit("selp."+registerKinds[v.Type].declared, result, literal(v.Type, ifNaN), otherwise, isNaN)
	}
	switch {
	case v.Op == ir.Select:
		k.emit("selp."+registerKinds[v.Type].declared, result, args[1], args[2], args[0])
	case v.Op == ir.FixNaN:
		unlessNaN(args[0], args[0], v.Type.NaN(), args[0])
	case (v.Op == ir.FMin || v.Op == ir.FMax) && v.Args[1].Op == ir.Const && !math.IsNaN(v.Type.Float(v.Args[1].Imm)):
		k.writeClamp(v, result, args[0], args[1])
	case v.Op == ir.FMin || v.Op == ir.FMax:
		k.writeExtreme(v.Op, v.Type, result, args[0], args[1])
	case (v.Op == ir.FloatToSigned || v.Op == ir.FloatToUnsigned) && (v.Type == ir.I64 || v.Args[0].Type == ir.F64):
		unlessNaN(args[0], args[0], 0, k.compute(v.Type, instructionOf(v), args...)) // only between 32-bit types does PTX give 0
	case (v.Op == ir.MinS || v.Op == ir.MaxS) && v.Type == ir.I32:
		// The compiler of CUDA 13.0 loses the minus of min(min(y, -x), z) on Hopper. It gets a comparison right.
		test := map[ir.Op]string{ir.MinS: "setp.lt.s32", ir.MaxS: "setp.gt.s32"}[v.Op]
		k.emit("selp.b32", result, args[0], args[1], k.compute(ir.Bool, test, args...))
	case v.Op == ir.LessS:
		width, x, y := k.compared(v, math.MinInt32, math.MaxInt32)
		k.emit("setp.lt.s"+width, result, x, y)
	case v.Op == ir.Mul && isWord(v.Args[0]) && isWord(v.Args[1]):
		k.emit("mul.wide.u32", result, k.word(v.Args[0]), k.word(v.Args[1]))
	case v.Op.IsSpecial() && v.Op != ir.FastSin && v.Op != ir.FastCos: // no rule of algebra joins those two to the others
		k.emit(instructionOf(v), result, k.opaque(v.Args[0]))
	case v.Op == ir.Sqrt && v.Imm == ir.OfOrdinary:
		k.writeOrdinaryRoot(result, k.inRegister(v.Args[0]))
	case v.Op == ir.FDiv && v.Args[0].IsConst(v.Type.Round(1)):
		k.emit(fmt.Sprint("rcp.rn.f", v.Type.Bits()), result, args[1])
	case v.Op.IsDivision() && v.Imm != 0 && v.Type == ir.I32:
		k.divideByReciprocal(v, result, args[0], args[1])
	case v.Op.IsDivision():
		k.writeDivision(v, result, args[0], args[1])
	default:
		k.emit(instructionOf(v), append([]string{result}, args...)...)
	}
}

// writeExtreme is FMin or FMax, to a register that is neither operand. PTX passes over a NaN, and Go does not.
// A newer card has an instruction for float32 that does not either, which the driver puts in: see kernelabi.OnlyIfOld.
func (k *kernel) writeExtreme(op ir.Op, t ir.Type, result, x, y string) {
	k.emit(strings.ReplaceAll(instructions[op], "#", fmt.Sprint(t.Bits())), result, x, y)
	isNaN := k.compute(ir.Bool, fmt.Sprint("setp.nan.f", t.Bits()), x, y)
	if t == ir.F32 {
		k.out.WriteString("\t" + kernelabi.OnlyIfOld + "\n")
	}
	k.emit("selp."+registerKinds[t].declared, result, literal(t, t.NaN()), result, isNaN)
}

// writeClamp is a minimum or a maximum with a constant that is a number. A NaN fails the comparison, and so stays one.
// The constant wins between equals, unless it is the wrong one of the two zeros.
func (k *kernel) writeClamp(v *ir.Value, result, x, bound string) {
	test, lesser, greater, losingZero := "setp.le.f", x, bound, v.Type.Round(math.Copysign(0, -1))
	if v.Op == ir.FMin {
		lesser, greater, losingZero = bound, x, 0
	}
	if v.Args[1].Imm == losingZero {
		test = "setp.lt.f"
	}
	k.emit("selp."+registerKinds[v.Type].declared, result, bound, x, k.compute(ir.Bool, fmt.Sprint(test, v.Type.Bits()), lesser, greater))
}

// writeOrdinaryRoot is normal_radius in math.cuh: one step of Newton's method, with no branch.
func (k *kernel) writeOrdinaryRoot(result, square string) {
	float := func(x float64) string { return literal(ir.F32, ir.F32.Round(x)) }
	inverse := k.compute(ir.F32, instructions[ir.FastRsqrt], k.compute(ir.F32, "max.f32", square, float(0x1p-100)))
	root := k.compute(ir.F32, "mul.rn.f32", square, inverse)
	excess := k.compute(ir.F32, "fma.rn.f32", k.compute(ir.F32, "neg.f32", root), root, square)
	k.emit("fma.rn.f32", result, excess, k.compute(ir.F32, "mul.rn.f32", inverse, float(0.5)), root)
}

// opaque is the float x, of which the driver's compiler then knows nothing. It may take an approximation
// for exact: that of CUDA 13.0 turns the reciprocal of a reciprocal into x itself.
func (k *kernel) opaque(x *ir.Value) string {
	upper := k.compute(ir.I32, "ld.param.u32", "["+k.items()+"+4]")
	zero := k.compute(ir.I32, "shr.u32", upper, "31") // the sign of the launch's first item
	return k.compute(ir.F32, "mov.b32", k.compute(ir.I32, "xor.b32", k.compute(ir.I32, "mov.b32", k.inRegister(x)), zero))
}

// compared gives only the low words of two operands that lie from lo to hi. The driver can then drop their high ones.
func (k *kernel) compared(v *ir.Value, lo, hi int64) (width, x, y string) {
	first, second := v.Args[0], v.Args[1]
	if first.Type == ir.I32 || !k.rangeOf(first).Within(lo, hi) || !k.rangeOf(second).Within(lo, hi) {
		return fmt.Sprint(first.Type.Bits()), k.operand(first), k.operand(second)
	}
	return "32", k.compute(ir.I32, "cvt.u32.u64", k.inRegister(first)), k.compute(ir.I32, "cvt.u32.u64", k.inRegister(second))
}

// isWord reports whether v is an I64 that plainly fits in 32 bits.
func isWord(v *ir.Value) bool {
	return v.Op == ir.ZeroExtend || v.Op == ir.Const && v.Type == ir.I64 && v.Imm <= math.MaxUint32
}

func (k *kernel) word(v *ir.Value) string {
	if v.Op == ir.Const {
		return literal(ir.I32, v.Imm)
	}
	return k.operand(v.Args[0])
}
