// Package ir is the compiler's one intermediate form: the work of one item, in
// static single assignment, over scalars of five types.
//
// It has no calls and no pointers. An access names its Memory and an offset in
// bytes. Faults are instructions, not edges, so that a back end which runs many
// items at once can turn them into masks. The flow graph is reducible, and a
// block that follows a branch has no other predecessor.
package ir

import (
	"fmt"
	"math"
	"slices"
)

// Type is the type of a value. Integers have no sign: operations do. Go's
// narrow integers are I32, extended as their sign asks.
type Type uint8

// The types.
const (
	Void Type = iota
	Bool
	I32
	I64
	F32
	F64
	Texel // the result of Sample, used only by Channel in the same block
)

func (t Type) String() string {
	return [...]string{"void", "bool", "i32", "i64", "f32", "f64", "texel"}[t]
}

// Bits is the width of a scalar.
func (t Type) Bits() int { return [...]int{Bool: 1, I32: 32, I64: 64, F32: 32, F64: 64, Texel: 0}[t] }

// Mask has a one in each of the type's bits.
func (t Type) Mask() uint64 { return 1<<t.Bits() - 1 }

// SignBit is the type's top bit.
func (t Type) SignBit() uint64 { return 1 << (t.Bits() - 1) }

// IsFloat reports whether t is F32 or F64.
func (t Type) IsFloat() bool { return t == F32 || t == F64 }

// Integer is the integer type as wide as the float type t.
func (t Type) Integer() Type {
	if t == F32 {
		return I32
	}
	return I64
}

// NaN is the one NaN that arithmetic on the float type t gives.
func (t Type) NaN() uint64 { return t.Mask() >> 1 }

// Signed reads the bits of an integer as two's complement.
func (t Type) Signed(bits uint64) int64 {
	if t == I32 {
		return int64(int32(bits))
	}
	return int64(bits)
}

// Float reads the bits of a float.
func (t Type) Float(bits uint64) float64 {
	if t == F32 {
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

// Round gives the bits of the float of type t that is nearest to x.
func (t Type) Round(x float64) uint64 {
	switch {
	case math.IsNaN(x):
		return t.NaN()
	case t == F32:
		return uint64(math.Float32bits(float32(x)))
	}
	return math.Float64bits(x)
}

// Pos is a place in the source. File is not an absolute path.
type Pos struct {
	File         string
	Line, Column int
}

func (p Pos) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// Value is an instruction and its result. Constants belong to no block.
type Value struct {
	ID    int
	Op    Op
	Type  Type
	Cell  Cell // of an access
	Args  []*Value
	Imm   uint64 // see the Op
	Mem   *Memory
	Block *Block
	Pos   Pos
	// Small means that the kernel's guard has shown this integer to be within MaxSmall of 0, wherever its result matters.
	Small bool
	// Speculated means that it is computed for items that did not ask for it, in which Small need not hold.
	Speculated bool

	name string // that it had in the text that Parse read
}

// MaxSmall is above the guard's own bound, by what passes may add when they move constants from one sum to another.
const MaxSmall = 1<<31 - 1<<24

// IsConst reports whether v is the constant with these bits, cut to its width.
func (v *Value) IsConst(bits uint64) bool { return v.Op == Const && v.Imm == bits&v.Type.Mask() }

// Int is the value of an integer constant.
func (v *Value) Int() int64 { return v.Type.Signed(v.Imm) }

// Offset is the constant part of an access's offset.
func (v *Value) Offset() int64 { return int64(v.Imm) }

// Factor reports whether v is its first operand times a constant.
func (v *Value) Factor() (factor int64, isScaled bool) {
	switch {
	case v.Op == Mul && v.Args[1].Op == Const:
		return v.Args[1].Int(), true
	case v.Op == Shl && v.Args[1].Op == Const && v.Args[1].Imm < uint64(v.Type.Bits()-1):
		return 1 << v.Args[1].Imm, true
	}
	return 0, false
}

// ReplaceWith makes v stand for w, until Func.ElideCopies rewrites its uses.
func (v *Value) ReplaceWith(w *Value) { v.Op, v.Args, v.Mem, v.Imm = Copy, []*Value{w}, nil, 0 }

// Resolved looks through copies.
func (v *Value) Resolved() *Value {
	for v.Op == Copy {
		v = v.Args[0]
	}
	return v
}

// Block is a run of values, phis first. With no successor it ends the item.
// With two it goes to the first if Cond is true.
type Block struct {
	ID           int
	Values       []*Value
	Cond         *Value
	Succs, Preds []*Block
	// Cold, in a side of a branch, means that items seldom take that side, so its code had better be small than quick.
	Cold bool
	// MostTrips, in the header of a loop, bounds its iterations. It is 0 if only analysis can tell.
	MostTrips int
	// IsUnrolled, in the header of a loop, means that an iteration is already several of the source's.
	IsUnrolled bool

	name string // that it had in the text that Parse read
}

// Phis are the block's first values, with one argument for each predecessor.
func (b *Block) Phis() []*Value {
	n := 0
	for n < len(b.Values) && b.Values[n].Op == Phi {
		n++
	}
	return b.Values[:n]
}

// Func is a kernel. Blocks[0] is the entry.
type Func struct {
	Name   string
	Blocks []*Block
	Args   *Memory
	// Ints are the offsets of the arguments that are of Go's type int, and so are likely to be sizes.
	Ints []int64
	// Handles are the buffers and textures among the arguments, in their order there.
	Handles []*Memory
	// Sites say what fails at each Check, Index and Claim, and where.
	Sites []string
	// Claims is the number of sites, at the end of those, that are for a Claim. It is set by NumberSites.
	Claims int
	// Statements has the source of each store to a buffer or a Shared variable, until a pass copies that.
	Statements map[*Value]*Statement
	// Warnings are for the kernel's author.
	Warnings []string
	// Work is the most instructions that an item can take, or 0 if that is unknown and it polls.
	Work int

	// IsFast marks a kernel's fast version, which runs only where its guard holds.
	IsFast bool
	// RowsBy, unless it is 0, marks a fast version that takes a row of items at a time. It is the offset of the reciprocal of a row's length.
	RowsBy int64
	// Cooperates marks a kernel that calls backend.Together. Lanes is how many share an item's members, once it has been spread.
	Cooperates bool
	Lanes      int

	values, blocks, memories int
	constants                map[constant]*Value
}

// Statement is an assignment to a buffer's element or a Shared variable, in one inlined call.
type Statement struct {
	// Site is its line, as a failure names that.
	Site string
	// Update is its position if it is such as x += y or x++, in code that the kernel's author can change.
	Update string
}

type constant struct {
	typ  Type
	bits uint64
}

// NumValues is more than any value's ID.
func (f *Func) NumValues() int { return f.values }

// NumBlocks is more than any block's ID.
func (f *Func) NumBlocks() int { return f.blocks }

// Size is the number of instructions in the blocks.
func Size(blocks []*Block) (n int) {
	for _, b := range blocks {
		n += len(b.Values)
	}
	return n
}

// NewBlock adds an empty block.
func (f *Func) NewBlock() *Block {
	b := &Block{ID: f.blocks}
	f.blocks++
	f.Blocks = append(f.Blocks, b)
	return b
}

// NewValue numbers a copy of v, which is in no block yet.
func (f *Func) NewValue(v Value) *Value {
	v.ID, v.Block, v.name = f.values, nil, ""
	f.values++
	return &v
}

// Append adds a copy of v to the end of b.
func (f *Func) Append(b *Block, v Value) *Value {
	added := f.NewValue(v)
	added.Block = b
	b.Values = append(b.Values, added)
	return added
}

// Const is the constant with these bits, cut to the type's width. Equal constants are one Value.
func (f *Func) Const(t Type, bits uint64) *Value {
	key := constant{t, bits & t.Mask()}
	if f.constants == nil {
		f.constants = map[constant]*Value{}
	}
	v := f.constants[key]
	if v == nil {
		v = f.NewValue(Value{Op: Const, Type: t, Imm: key.bits})
		f.constants[key] = v
	}
	return v
}

// Int is an integer constant.
func (f *Func) Int(t Type, n int64) *Value { return f.Const(t, uint64(n)) }

// Bool is true or false.
func (f *Func) Bool(truth bool) *Value { return f.Const(Bool, bit(truth)) }

// Values visits every instruction.
func (f *Func) Values(yield func(*Value) bool) {
	for _, b := range f.Blocks {
		for _, v := range b.Values {
			if !yield(v) {
				return
			}
		}
	}
}

// Has reports whether an instruction has one of the operations.
func (f *Func) Has(ops ...Op) bool {
	for v := range f.Values {
		if slices.Contains(ops, v.Op) {
			return true
		}
	}
	return false
}

// Period is a power of two that divides an offset. It is 0 if the offset is.
func (v *Value) Period() int64 { return v.period(0) }

func (v *Value) period(depth int) int64 {
	const maxDepth = 4
	switch factor, isScaled := v.Factor(); {
	case v.IsConst(0):
		return 0
	case isScaled && factor > 0:
		return CommonPeriod(factor, 0) // the product may wrap, which keeps only its powers of two
	case (v.Op == SignExtend || v.Op == ZeroExtend) && depth < maxDepth:
		return v.Args[0].period(depth + 1)
	case v.Op == Add && depth < maxDepth:
		return CommonPeriod(v.Args[0].period(depth+1), v.Args[1].period(depth+1))
	}
	return 1
}

// CommonPeriod is the greatest power of two that divides both numbers, or 0 if both are.
func CommonPeriod(p, q int64) int64 { return (p | q) & -(p | q) }
