// Package interp runs the IR one instruction at a time. It is the oracle that
// the passes and the back ends are tested against, so it is as plain as can be.
package interp

import (
	"maps"
	"math"
	"slices"
	"unsafe"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/kernelabi/digits"
	"github.com/lockstep/lockstep/internal/memory/memview"
)

// Inputs are what a run works on.
type Inputs struct {
	Args     []byte // the argument block
	Buffers  map[*ir.Memory][]byte
	Textures map[*ir.Memory]func(x, y float32) [4]float32
	// Reserve gives a slot among the staged records of a list.
	Reserve func(staged *ir.Memory) uint64
}

// Fault is the failure of an item.
type Fault struct {
	Item, Site int
	Member     int // if the site is within Together
}

// Run does items lo to hi-1 in order, up to the first that fails. It panics on an
// access outside its memory, which correct IR never makes. It cannot run what has been spread over several lanes.
func Run(f *ir.Func, lo, hi int, in Inputs) *Fault {
	m := machine{Inputs: in, values: make([]uint64, f.NumValues()), variables: map[variable][]byte{}, claims: map[uint64]int{}}
	m.next, m.end = lo, hi
	refills := f.Has(ir.Take)
	for m.next < hi {
		if !refills {
			m.take()
		}
		if failed := m.run(f.Blocks[0]); failed != nil && failed.Op != ir.Take {
			return &Fault{m.item, int(failed.Imm), m.member}
		}
	}
	return nil
}

// take reports whether there was another item.
func (m *machine) take() bool {
	m.item = m.next
	m.next++
	return m.item < m.end
}

type machine struct {
	Inputs
	item, next, end int
	values          []uint64
	variables       map[variable][]byte
	member          int
	entered         *ir.Value // the Member of the region in hand
	texels          map[*ir.Value][4]float32
	claims          map[uint64]int // by site
}

// variable has a member if it is Private.
type variable struct {
	memory *ir.Memory
	member int
}

// run does one item, or all of them if it takes them itself. It gives the instruction at which it stopped, if it did.
func (m *machine) run(b *ir.Block) *ir.Value {
	m.texels = map[*ir.Value][4]float32{}
	for {
		for _, v := range b.Values[len(b.Phis()):] {
			if !m.step(v) {
				return v
			}
		}
		if m.hasNextMember(b) {
			m.member, b = m.member+1, m.entered.Block
			continue
		}
		if len(b.Succs) == 0 {
			return nil
		}
		next := b.Succs[0]
		if b.Cond != nil && m.get(b.Cond) == 0 {
			next = b.Succs[1]
		}
		m.enter(next, slices.Index(next.Preds, b))
		b = next
	}
}

// hasNextMember reports whether b ends a region, and that has yet to be run for a higher member.
func (m *machine) hasNextMember(b *ir.Block) bool {
	joins := slices.ContainsFunc(b.Values, func(v *ir.Value) bool { return v.Op == ir.Join })
	return joins && m.entered != nil && m.member+1 < int(m.entered.Imm)
}

// enter sets all the phis at once.
func (m *machine) enter(b *ir.Block, edge int) {
	var incoming []uint64
	for _, phi := range b.Phis() {
		incoming = append(incoming, m.get(phi.Args[edge]))
	}
	for i, phi := range b.Phis() {
		m.values[phi.ID] = incoming[i]
	}
}

func (m *machine) get(v *ir.Value) uint64 {
	if v.Op == ir.Const {
		return v.Imm
	}
	return m.values[v.ID]
}

func (m *machine) step(v *ir.Value) (ok bool) {
	var operands [3]uint64
	for i, arg := range v.Args {
		operands[i] = m.get(arg)
	}
	x, y, result := operands[0], operands[1], &m.values[v.ID]
	if v.Op.IsAccess() {
		*result = access(v, slices.Clip(m.memory(v.Mem))[x+v.Imm:], y)
		return true
	}
	switch v.Op {
	case ir.Item:
		*result = uint64(m.item)
	case ir.Length:
		*result = uint64(int64(len(m.memory(v.Mem))) / v.Mem.Size)
	case ir.Address:
		*result = uint64(uintptr(unsafe.Pointer(unsafe.SliceData(m.memory(v.Mem)))))
	case ir.Tally:
		shape := memview.As[digits.Shape](m.Args[v.Mem.At+digits.CellsAt:])[0]
		tally := digits.NewTally(shape, memview.As[int64](m.memory(v.Mem)), v.Args[1].Type.Bits()/8)
		tally.Add(int(x), v.Args[1].Type.Float(y))
	case ir.Reserve:
		*result = m.Reserve(v.Mem)
	case ir.Sample:
		m.texels[v] = m.Textures[v.Mem](math.Float32frombits(uint32(x)), math.Float32frombits(uint32(y)))
	case ir.Channel:
		*result = uint64(math.Float32bits(m.texels[v.Args[0]][v.Imm]))
	case ir.Check:
		return x == 1
	case ir.Index:
		*result = x
		return x < y
	case ir.Claim:
		if x == 1 {
			m.claims[v.Imm]++
		}
		return m.claims[v.Imm] <= 1 || x == 0
	case ir.Fork:
		m.member, *result = 0, 1
	case ir.Member:
		m.entered, *result = v, uint64(m.member)
	case ir.Enter:
		m.member = int(x)
	case ir.Zero:
		maps.DeleteFunc(m.variables, func(each variable, _ []byte) bool { return each.memory == v.Mem })
	case ir.Poll, ir.Spend, ir.Join:
	case ir.Take:
		*result = math.MaxUint64
		if x == 1 {
			*result = uint64(m.next)
			return m.take()
		}
	default:
		*result = ir.Eval(v, x, y, operands[2])
	}
	return true
}

// access gives what the cell held before.
func access(v *ir.Value, cell []byte, operand uint64) uint64 {
	old := v.Cell.Read(cell)
	switch {
	case v.Op == ir.Store:
		v.Cell.Write(cell, operand)
	case v.Op.IsAtomic():
		x := v.Args[1]
		v.Cell.Write(cell, ir.Eval(&ir.Value{Op: v.Op.Combiner(), Type: x.Type, Args: []*ir.Value{x, x}}, old, operand, 0))
	}
	return old
}

func (m *machine) memory(mem *ir.Memory) []byte {
	switch mem.Space {
	case ir.Arguments:
		return m.Args
	case ir.Buffer:
		return m.Buffers[mem]
	case ir.Table:
		return mem.Data
	}
	key, size := variable{memory: mem}, mem.Size
	switch mem.Space {
	case ir.Private:
		key.member = m.member
	case ir.Shared:
		size = mem.WordBytes()
	}
	bytes := m.variables[key]
	if bytes == nil {
		bytes = make([]byte, size)
		m.variables[key] = bytes
	}
	return bytes
}
