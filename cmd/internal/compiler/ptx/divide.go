package ptx

import (
	"fmt"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// divideByReciprocal takes the multiplier and the shift that the guard has put among the arguments.
func (k *kernel) divideByReciprocal(v *ir.Value, result, x, y string) {
	multiplier := k.compute(ir.I32, "ld.param.u32", at(k.args(), v.Offset()))
	shift := k.compute(ir.I32, "ld.param.u32", at(k.args(), v.Offset()+4))
	quotient := k.compute(ir.I32, "shr.u32", k.compute(ir.I32, "mul.hi.u32", k.compute(ir.I32, "add.s32", x, x), multiplier), shift)
	if v.Op == ir.DivS || v.Op == ir.DivU {
		k.emit("mov.b32", result, quotient)
		return
	}
	k.emit("sub.s32", result, x, k.compute(ir.I32, "mul.lo.s32", quotient, y))
}

// writeDivision takes the far quicker 32-bit way when 64-bit operands allow it.
func (k *kernel) writeDivision(v *ir.Value, result, x, y string) {
	if v.Type == ir.I32 {
		k.divide(v, result, x, y)
		return
	}
	wide, done := k.newLabel("wide"), k.newLabel("divided")
	high := k.compute(ir.I64, "shr.u64", k.compute(ir.I64, "or.b64", x, y), "32")
	k.emitIf(k.compute(ir.Bool, "setp.ne.u64", high, "0"), "bra", "$"+wide)
	narrow := "div.u32"
	if v.Op == ir.RemS || v.Op == ir.RemU {
		narrow = "rem.u32"
	}
	low := func(x string) string { return k.compute(ir.I32, "cvt.u32.u64", k.compute(ir.I64, "mov.b64", x)) }
	k.emit("cvt.u64.u32", result, k.compute(ir.I32, narrow, low(x), low(y)))
	k.label(done)
	k.inCold(wide, func() {
		k.divide(v, result, x, y)
		k.emit("bra", "$"+done)
	})
}

// divide keeps -1 from a signed division, since the manual does not say what an overflow gives.
func (k *kernel) divide(v *ir.Value, result, x, y string) {
	divisor, bits := v.Args[1], v.Type.Bits()
	if v.Op == ir.DivU || v.Op == ir.RemU {
		k.emit(instructionOf(v), result, x, y)
		return
	}
	negates := k.compute(ir.Bool, fmt.Sprint("setp.eq.s", bits), k.inRegister(divisor), "-1")
	safe := k.compute(v.Type, fmt.Sprint("selp.b", bits), "1", y, negates)
	answer := k.compute(v.Type, instructionOf(v), x, safe)
	k.emit(fmt.Sprint("selp.b", bits), result, k.compute(v.Type, fmt.Sprint("sub.s", bits), "0", answer), answer, negates)
}
