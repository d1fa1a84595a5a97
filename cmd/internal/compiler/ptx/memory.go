package ptx

import (
	"fmt"
	"math"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// address is the variable part of an access's address.
type address struct {
	memory *ir.Memory
	offset *ir.Value
}

func at(base string, offset int64) string {
	if offset == 0 {
		return "[" + base + "]"
	}
	return fmt.Sprintf("[%s+%d]", base, offset)
}

func (k *kernel) globalAddress(argOffset int64) string {
	return k.compute(ir.I64, "cvta.to.global.u64", k.compute(ir.I64, "ld.param.u64", at(k.args(), argOffset)))
}

func (k *kernel) length(buffer *ir.Memory) string {
	return k.compute(ir.I64, "ld.param.u64", at(k.args(), buffer.At+8))
}

// findBases puts the address of each memory in a register.
func (k *kernel) findBases() {
	for _, buffer := range k.f.Used(ir.Buffer) {
		k.bases[buffer] = k.globalAddress(buffer.At)
	}
	for _, texture := range k.f.Used(ir.Texture) {
		k.bases[texture] = k.compute(ir.I64, "ld.param.u64", at(k.args(), texture.At))
	}
	for _, table := range k.f.Used(ir.Table) {
		k.bases[table] = k.compute(ir.I64, "mov.u64", k.table(table))
	}
	for _, local := range k.f.Used(ir.Local) {
		k.bases[local] = k.compute(ir.I64, "mov.u64", localSymbol(local))
	}
	for _, memo := range k.f.Used(ir.Memo) {
		k.bases[memo] = k.compute(ir.I64, "mov.b64", "0")
	}
}

func (k *kernel) addressOf(v *ir.Value) string {
	base, key := k.bases[v.Mem], address{v.Mem, v.Args[0]}
	switch isFixed := key.offset.IsConst(0); {
	case v.Mem.Space == ir.Arguments && isFixed:
		base = k.args()
	case isFixed:
	case k.addresses[key] != "":
		base = k.addresses[key]
	default:
		if v.Mem.Space == ir.Arguments {
			base = k.compute(ir.I64, "mov.u64", k.args())
		}
		terms := []*ir.Value{key.offset}
		if sum := key.offset; sum.Op == ir.Add && sum.Block == v.Block && sum.Args[0].Block != v.Block {
			terms = sum.Args // as in indexing a slice, whose start can then be added before the loop
		}
		for _, term := range terms {
			base = k.compute(ir.I64, "add.s64", base, k.operand(term))
		}
		k.addresses[key] = base
	}
	if v.Offset() < math.MinInt32 || v.Offset() > math.MaxInt32 {
		return at(k.compute(ir.I64, "add.s64", base, literal(ir.I64, v.Imm)), 0)
	}
	return at(base, v.Offset())
}

var (
	// Buffers may overlap, so only tables may use the cache that is not coherent.
	spaces    = map[ir.Space]string{ir.Arguments: "param", ir.Buffer: "global", ir.Local: "local", ir.Table: "global.nc"}
	cellTypes = map[ir.Cell]string{
		ir.Flag: "u8", ir.Int8: "s8", ir.Uint8: "u8", ir.Int16: "s16", ir.Uint16: "u16",
		ir.Word32: "u32", ir.Word64: "u64", ir.Float32: "f32", ir.Float64: "f64",
	}
	atomics = map[ir.Op]string{ir.AtomicAdd: "add.u", ir.AtomicAnd: "and.b", ir.AtomicOr: "or.b"}
)

func (k *kernel) writeAccess(v *ir.Value) {
	switch memo := k.bases[v.Mem]; { // a register, which the thread's items share
	case v.Mem.Space == ir.Memo && v.Op == ir.Load:
		k.emit("mov.b64", k.operand(v), memo)
		return
	case v.Mem.Space == ir.Memo:
		k.emit("mov.b64", memo, k.operand(v.Args[1]))
		return
	}
	place, form := k.addressOf(v), "."+spaces[v.Mem.Space]+"."+cellTypes[v.Cell]
	switch {
	case v.Op == ir.Load && v.Cell == ir.Flag:
		k.emit("setp.ne.u32", k.operand(v), k.compute(ir.I32, "ld"+form, place), "0")
	case v.Op == ir.Load:
		k.emit("ld"+form, k.operand(v), place)
	case v.Op == ir.Store && v.Cell == ir.Flag:
		k.emit("st"+form, place, k.compute(ir.I32, "selp.b32", "1", "0", k.operand(v.Args[1])))
	case v.Op == ir.Store:
		k.emit("st"+form, place, k.inRegister(v.Args[1]))
	default:
		k.emit(fmt.Sprint("red.global.", atomics[v.Op], v.Args[1].Type.Bits()), place, k.operand(v.Args[1]))
	}
}

func (k *kernel) writeSample(v *ir.Value) {
	for range 4 {
		k.texels[v] = append(k.texels[v], k.newRegister(ir.F32))
	}
	place := fmt.Sprintf("[%s, {%s, %s}]", k.bases[v.Mem], k.inRegister(v.Args[0]), k.inRegister(v.Args[1]))
	k.emit("tex.2d.v4.f32.f32", "{"+strings.Join(k.texels[v], ", ")+"}", place)
}
