package ptx

import (
	"cmp"
	"fmt"
	"math"
	"slices"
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
	length := k.newRegister(ir.I64)
	k.loadLength(length, buffer)
	return length
}

func (k *kernel) loadLength(register string, buffer *ir.Memory) {
	k.emit("ld.param.u64", register, at(k.args(), buffer.At+8))
}

// used lists the memories of a space that any of the entry's code names.
func (k *kernel) used(space ir.Space) []*ir.Memory {
	all := k.f.Used(space)
	if k.coarse == nil {
		return all
	}
	return append(all, slices.DeleteFunc(k.coarse.f.Used(space), func(m *ir.Memory) bool { return slices.Contains(all, m) })...)
}

// findBases puts the address of each memory in a register.
func (k *kernel) findBases() {
	for _, buffer := range k.used(ir.Buffer) {
		k.bases[buffer] = k.globalAddress(buffer.At)
	}
	for _, texture := range k.used(ir.Texture) {
		k.bases[texture] = k.compute(ir.I64, "ld.param.u64", at(k.args(), texture.At))
	}
	for _, table := range k.used(ir.Table) {
		k.bases[table] = k.compute(ir.I64, "mov.u64", k.table(table))
	}
	for _, local := range k.f.Used(ir.Local) {
		k.bases[local] = k.compute(ir.I64, "mov.u64", localSymbol(local))
	}
	for _, shared := range k.sharedVariables {
		k.bases[shared] = k.word64("add.s64", k.startOfVariables(), fmt.Sprint(k.offsetOf[shared]))
	}
	for _, memo := range k.f.Used(ir.Memo) {
		k.bases[memo] = k.compute(ir.I64, "mov.b64", "0")
	}
}

// addressOf is that of an access, with another constant offset in place of its own.
func (k *kernel) addressOf(v *ir.Value, offset int64) string {
	memory, _ := k.memoryOf(v)
	base, key := k.bases[memory], address{memory, v.Args[0]}
	switch isFixed := key.offset.IsConst(0); {
	case v.Mem.Space == ir.Arguments && isFixed:
		base = k.args()
	case isFixed:
	case k.addresses[key] != "":
		base = k.addresses[key]
	case k.early[key] != "":
		base = k.early[key]
	default:
		if v.Mem.Space == ir.Arguments {
			base = k.compute(ir.I64, "mov.u64", k.args())
		}
		base = k.sum(base, key)
		k.addresses[key] = base
	}
	if offset < math.MinInt32 || offset > math.MaxInt32 {
		return at(k.compute(ir.I64, "add.s64", base, literal(ir.I64, uint64(offset))), 0)
	}
	return at(base, offset)
}

// sum computes an address, from the start of its memory. The first term of its offset may have an address
// already: that of an earlier access, as the pass "strides" leaves it, or the start of a slice.
func (k *kernel) sum(start string, a address) string {
	if a.offset.Op == ir.Add {
		first := address{a.memory, a.offset.Args[0]}
		if known := cmp.Or(k.addresses[first], k.early[first]); known != "" {
			return k.advance(known, a.offset.Args[1])
		}
	}
	return k.advance(start, a.offset)
}

// advance adds to an address. That is one instruction if the bytes are a word times a constant.
func (k *kernel) advance(base string, bytes *ir.Value) string {
	index, size := bytes, int64(1)
	if factor, isScaled := bytes.Factor(); isScaled && math.MinInt32 < factor && factor <= math.MaxInt32 {
		index, size = bytes.Args[0], factor
	}
	switch {
	case index.Op == ir.SignExtend:
		return k.compute(ir.I64, "mad.wide.s32", k.operand(index.Args[0]), fmt.Sprint(size), base)
	case index.Op == ir.ZeroExtend && size > 0:
		return k.compute(ir.I64, "mad.wide.u32", k.operand(index.Args[0]), fmt.Sprint(size), base)
	case index.Op != ir.Const && k.rangeOf(index).Within(math.MinInt32, math.MaxInt32):
		return k.compute(ir.I64, "mad.wide.s32", k.compute(ir.I32, "cvt.u32.u64", k.operand(index)), fmt.Sprint(size), base)
	}
	return k.compute(ir.I64, "add.s64", base, k.operand(bytes))
}

var (
	// Buffers may overlap, so only tables may use the cache that is not coherent.
	spaces    = map[ir.Space]string{ir.Arguments: "param", ir.Buffer: "global", ir.Local: "local", ir.Shared: "shared", ir.Table: "global.nc"}
	cellTypes = map[ir.Cell]string{
		ir.Flag: "u8", ir.Int8: "s8", ir.Uint8: "u8", ir.Int16: "s16", ir.Uint16: "u16",
		ir.Word32: "u32", ir.Word64: "u64", ir.Float32: "f32", ir.Float64: "f64",
	}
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
	if group := k.wide[v]; group != nil {
		k.writeWide(group, v)
		return
	}
	_, space := k.memoryOf(v)
	place, form := k.addressOf(v, v.Offset()), "."+space+"."+cellTypes[v.Cell]
	switch {
	case v.Op == ir.Load && v.Cell == ir.Flag:
		flag := k.newRegister(ir.I32)
		k.load(v, "ld"+form, ir.I32, place, flag)
		k.emit("setp.ne.u32", k.operand(v), flag, "0")
	case v.Op == ir.Load:
		k.load(v, "ld"+form, v.Type, place, k.operand(v))
	case v.Op == ir.Store && v.Cell == ir.Flag:
		k.emit("st"+form, place, k.compute(ir.I32, "selp.b32", "1", "0", k.operand(v.Args[1])))
	default:
		k.emit("st"+form, place, k.inRegister(beforeExtension(v.Args[1], v.Cell)))
	}
}

// beforeExtension looks through the two shifts that extend the sign of a narrow cell, since a store ignores those bits.
func beforeExtension(x *ir.Value, cell ir.Cell) *ir.Value {
	unused := uint64(32 - 8*cell.Size())
	if cell.Size() < 4 && x.Op == ir.ShrS && x.Args[1].IsConst(unused) && x.Args[0].Op == ir.Shl && x.Args[0].Args[1].IsConst(unused) {
		return x.Args[0].Args[0]
	}
	return x
}

func (k *kernel) writeSample(v *ir.Value) {
	for range 4 {
		k.texels[v] = append(k.texels[v], k.newRegister(ir.F32))
	}
	place := fmt.Sprintf("[%s, {%s, %s}]", k.bases[v.Mem], k.inRegister(v.Args[0]), k.inRegister(v.Args[1]))
	k.emit("tex.2d.v4.f32.f32", "{"+strings.Join(k.texels[v], ", ")+"}", place)
}
