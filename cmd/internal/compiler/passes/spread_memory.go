package passes

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// What the pass "spread" makes of an item's variables.
//
//	            on a GPU                   on a CPU
//	Local       a copy for each thread     one for all lanes if it is the item's, and else one for each
//	Private     a thread's Local           a Shared array, in which the members' cells lie side by side
//	Shared      shared memory              the worker's own memory, where an atomic need not be one

// replaceMemories gives instructions other memories. Those of a function are shared with its clones, and so cannot be changed.
func replaceMemories(f *ir.Func, replacements map[*ir.Memory]*ir.Memory) {
	for v := range f.Values {
		if m := replacements[v.Mem]; m != nil {
			v.Mem = m
		}
	}
}

func (s spreader) like(m *ir.Memory, space ir.Space, size int64) *ir.Memory {
	return s.f.NewMemory(ir.Memory{Space: space, Name: m.Name, Size: size, Pos: m.Pos})
}

// shareLocalsOf keeps one copy of each variable that the blocks use, so that what is loaded from it is uniform.
func (s spreader) shareLocalsOf(blocks []*ir.Block) {
	shared := map[*ir.Memory]*ir.Memory{}
	for _, b := range blocks {
		for _, v := range b.Values {
			if v.Op.IsAccess() && v.Mem.Space == ir.Local && shared[v.Mem] == nil {
				shared[v.Mem] = s.like(v.Mem, ir.Shared, v.Mem.Size)
			}
		}
	}
	replaceMemories(s.f, shared)
}

func (s spreader) placePrivateArrays() {
	isIndexed := map[*ir.Memory]bool{}
	for v := range s.f.Values {
		isIndexed[v.Mem] = isIndexed[v.Mem] || v.Op.IsAccess() && v.Args[0].Op != ir.Const
	}
	members, locals := roundUp(mostMembers(s.f), s.lanes), map[*ir.Memory]*ir.Memory{}
	for _, row := range s.f.Used(ir.Private) {
		if members == s.lanes && (s.isGPU || !isIndexed[row]) {
			locals[row] = s.like(row, ir.Local, row.Size)
			continue
		}
		if !isIndexed[row] && !s.isGPU {
			s.cacheInRegions(row)
		}
		s.interleave(row, members)
	}
	replaceMemories(s.f, locals)
}

// cacheInRegions has each region load its cells of a private array at its start, and store them at its end. In between they can be in registers.
func (s spreader) cacheInRegions(row *ir.Memory) {
	cache, regions := s.like(row, ir.Local, row.Size), s.f.Regions()
	var accesses []*ir.Value
	type copying struct{ loaded, stored []localCell }
	copies := make([]copying, len(regions))
	for k, r := range regions {
		seen := map[localCell]ir.Op{}
		for _, b := range r.Blocks {
			for _, v := range b.Values {
				if v.Mem != row {
					continue
				}
				cell := localCell{row, v.Args[0].Int() + v.Offset(), v.Cell}
				if _, isSeen := seen[cell]; !isSeen {
					copies[k].loaded, seen[cell] = append(copies[k].loaded, cell), ir.Load
				}
				if v.Op == ir.Store && seen[cell] != ir.Store {
					copies[k].stored, seen[cell] = append(copies[k].stored, cell), ir.Store
				}
				accesses = append(accesses, v)
			}
		}
	}
	for _, v := range accesses {
		v.Mem = cache
	}
	copyCells := func(c cursor, cells []localCell, from, to *ir.Memory) {
		for _, cell := range cells {
			if 0 <= cell.offset && cell.offset < row.Size { // or else it follows a check that fails
				c.store(to, cell.cell, c.int64(cell.offset), c.load(from, cell.cell, c.int64(cell.offset)))
			}
		}
	}
	for k, r := range regions {
		insertAt(s.f, r.Member, 1, func(c cursor) { copyCells(c, copies[k].loaded, row, cache) })
		if r.Join != nil {
			insertAt(s.f, r.Join, 0, func(c cursor) { copyCells(c, copies[k].stored, cache, row) })
		}
	}
}

// insertAt adds instructions so many places after v.
func insertAt(f *ir.Func, v *ir.Value, places int, write func(cursor)) {
	b := v.Block
	at := slices.Index(b.Values, v) + places
	rest := slices.Clone(b.Values[at:])
	b.Values = b.Values[:at]
	write(cursor{f, b, v.Pos})
	b.Values = append(b.Values, rest...)
}

// interleave puts the private arrays of all members in one. In vector code a cell of one member is followed by that of the next.
// A GPU's thread has a Local array for the members that it is in its turns, one after another.
func (s spreader) interleave(row *ir.Memory, members int64) {
	space, placeOf := ir.Shared, func(_ cursor, member *ir.Value) *ir.Value { return member }
	if s.isGPU {
		space, members = ir.Local, members/s.lanes
		placeOf = func(c cursor, member *ir.Value) *ir.Value { return c.op(ir.DivU, member, c.int64(s.lanes)) }
	}
	all, regions := s.like(row, space, row.Size*members), s.f.Regions()
	if len(regions) == 0 {
		replaceMemories(s.f, map[*ir.Memory]*ir.Memory{row: all})
		return
	}
	// The member goes through a variable, since a block in which it fails may be in several regions.
	member := newSlot(s.f, regions[0].Member)
	for _, r := range regions {
		insertAt(s.f, r.Member, 1, func(c cursor) { c.store(member, ir.Word64, c.int64(0), placeOf(c, r.Member)) })
	}
	for _, b := range s.f.Blocks {
		old := b.Values
		b.Values = nil
		for _, v := range old {
			if v.Mem == row && v.Op.IsAccess() {
				c, byteStride, memberStride := cursor{s.f, b, v.Pos}, members, v.Cell.Size()
				if s.lanes == 1 || s.isGPU {
					byteStride, memberStride = 1, row.Size
				}
				ofMember := c.op(ir.Mul, c.load(member, ir.Word64, c.int64(0)), c.int64(memberStride))
				v.Args[0], v.Imm = c.op(ir.Add, c.op(ir.Mul, v.Args[0], c.int64(byteStride)), ofMember), uint64(v.Offset()*byteStride)
			}
			if v.Mem == row {
				v.Mem = all
			}
			b.Values = append(b.Values, v)
		}
	}
}

// rewriteEach calls write for each instruction of a kind, which it replaces.
func (s spreader) rewriteEach(isOfKind func(*ir.Value) bool, write func(cursor, *ir.Value) cursor) {
	for _, b := range s.f.Blocks {
		if !slices.ContainsFunc(b.Values, isOfKind) {
			continue
		}
		rewrite(s.f, b, func(c cursor, v *ir.Value) cursor {
			if isOfKind(v) {
				return write(c, v)
			}
			c.keep(v)
			return c
		})
	}
	simplifyCFG(s.f) // which brings each fork back to its branch
}

// expandZeros has members clear each shared variable. On a GPU they take turns, with four words each if its size allows.
func (s spreader) expandZeros() {
	s.rewriteEach(func(v *ir.Value) bool { return v.Op == ir.Zero && v.Mem.Space == ir.Shared }, func(c cursor, v *ir.Value) cursor {
		const wordBytes, quadBytes = 4, 16
		partBytes := int64(wordBytes)
		if s.isGPU && v.Mem.Size%quadBytes == 0 {
			partBytes = quadBytes
		}
		parts := v.Mem.WordBytes() / partBytes
		members := parts
		if s.isGPU {
			members = min(parts, s.lanes)
		}
		if parts == 0 {
			return c
		}
		return c.region(members, func(c cursor, member *ir.Value) cursor {
			start := c.op(ir.Mul, member, c.int64(partBytes))
			for first := int64(0); first < parts; first += members {
				c = c.when(c.op(ir.LessS, member, c.int64(parts-first)), func(c cursor) cursor {
					for offset := int64(0); offset < partBytes; offset += wordBytes {
						c.store(v.Mem, ir.Word32, c.op(ir.Add, start, c.int64(first*partBytes+offset)), s.f.Int(ir.I32, 0))
					}
					return c
				})
			}
			return c
		})
	})
}

// expandSharedAtomics makes plain updates of them, but for the additions of vector code, which has an instruction for those.
// The other operations may be done twice without harm. So lanes that meet in a cell try again, until none has anything to change.
func (s spreader) expandSharedAtomics() {
	isExpanded := func(v *ir.Value) bool {
		return v.Op.IsAtomic() && v.Mem.Space == ir.Shared && (s.lanes == 1 || v.Op != ir.AtomicAdd)
	}
	s.rewriteEach(isExpanded, func(c cursor, v *ir.Value) cursor {
		offset := c.op(ir.Add, v.Args[0], c.int64(v.Offset()))
		if s.lanes == 1 {
			c.store(v.Mem, v.Cell, offset, c.op(v.Op.Combiner(), c.load(v.Mem, v.Cell, offset), v.Args[1]))
			return c
		}
		header := s.f.NewBlock()
		header.MostTrips = int(s.lanes) + 1
		c.block.Jump(header)
		c = c.in(header)
		bitsOf := func(x *ir.Value) *ir.Value {
			if !x.Type.IsFloat() {
				return x
			}
			return c.add(ir.Value{Op: ir.Bitcast, Type: x.Type.Integer(), Args: []*ir.Value{x}})
		}
		old := c.load(v.Mem, v.Cell, offset)
		updated := c.op(v.Op.Combiner(), old, v.Args[1])
		done, again := s.f.Branch(header, c.op(ir.Equal, bitsOf(old), bitsOf(updated)))
		c.in(again).store(v.Mem, v.Cell, offset, updated)
		again.Jump(header)
		return c.in(done)
	})
}
