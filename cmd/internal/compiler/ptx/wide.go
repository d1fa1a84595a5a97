package ptx

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// Wide accesses. An element whose size is a multiple of 8 or 16 bytes is aligned to that, so its fields can move together. So it is with a table or a shared variable.
//
//	x = load P[16*j+0];  y = load P[16*j+4];  z = load P[16*j+8]     →     ld.global.v4.b32 {x, y, z, %unread}, [P+16*j]
//
// The PTX runner knows %unread, and does not take it for a use of that word.

// wideAccess is loads, which are done at the first, or stores, which are done at the last.
type wideAccess struct {
	start    int64
	accesses []*ir.Value // in their order in the block
	cells    []*ir.Value // by their offsets, with nil for a gap
}

// window is what the accesses of one group have in common.
type window struct {
	address
	op          ir.Op
	start, size int64 // of its cells
}

func (k *kernel) findWideAccesses() {
	k.wide = map[*ir.Value]*wideAccess{}
	for _, b := range k.f.Blocks {
		var open []window
		groups := map[window]*wideAccess{}
		closeIf := func(isClosed func(window) bool) {
			open = slices.DeleteFunc(open, func(w window) bool {
				if !isClosed(w) {
					return false
				}
				k.keepIfWide(groups[w], w.op)
				delete(groups, w)
				return true
			})
		}
		for _, v := range b.Values {
			if !mayBeWide(v) && !v.Op.HasEffect() {
				continue
			}
			w, cells := k.windowOf(v)
			isTaken := groups[w] != nil && groups[w].cells[(v.Offset()-w.start)/w.size] != nil
			const mostOpen = 16
			closeIf(func(other window) bool { return !mayPass(v, w, other) || other == w && isTaken || len(open) > mostOpen })
			if cells < 2 || k.records[v] != nil {
				continue
			}
			if groups[w] == nil {
				groups[w], open = &wideAccess{start: w.start, cells: make([]*ir.Value, cells)}, append(open, w)
			}
			groups[w].accesses, groups[w].cells[(v.Offset()-w.start)/w.size] = append(groups[w].accesses, v), v
		}
		closeIf(func(window) bool { return true })
	}
}

func mayBeWide(v *ir.Value) bool {
	return (v.Op == ir.Load || v.Op == ir.Store) && (v.Mem.Space.IsCommon() || v.Mem.Space == ir.Table)
}

// mayPass reports whether the accesses of an open window may change places with v. Buffers may overlap.
func mayPass(v *ir.Value, own, open window) bool {
	if v.Op.IsAccess() && (v.Mem.Space.IsCommon() || v.Mem.Space == ir.Table) && !v.Mem.MayOverlap(open.memory) {
		return true
	}
	if open.op == ir.Load {
		return v.Op == ir.Load || v.Op == ir.Index
	}
	return v.Op == ir.Store && own.address == open.address && (own.start != open.start || own == open)
}

// windowOf gives the aligned bytes around an access, and how many cells like its own they hold.
func (k *kernel) windowOf(v *ir.Value) (w window, cells int64) {
	if !mayBeWide(v) || v.Cell.Size() < 4 {
		return window{}, 0
	}
	period := v.Args[0].Period()
	if v.Mem.Space == ir.Shared { // whose offsets are in 32 bits, and may have a loop's counter
		period = k.rangeOf(v.Args[0]).Period
	}
	bytes := min(ir.CommonPeriod(v.Mem.Size, period), quadBytes)
	return window{address{v.Mem, v.Args[0]}, v.Op, v.Offset() &^ (bytes - 1), v.Cell.Size()}, bytes / v.Cell.Size()
}

func (k *kernel) keepIfWide(g *wideAccess, op ir.Op) {
	if len(g.accesses) > 1 && (op == ir.Load || len(g.accesses) == len(g.cells)) {
		for _, v := range g.accesses {
			k.wide[v] = g
		}
	}
}

func (k *kernel) writeWide(g *wideAccess, v *ir.Value) {
	isLoad := v.Op == ir.Load
	if isLoad && v != g.accesses[0] || !isLoad && v != g.accesses[len(g.accesses)-1] {
		return
	}
	word := map[int64]ir.Type{4: ir.I32, 8: ir.I64}[v.Cell.Size()]
	_, space := k.memoryOf(v)
	form, copying := fmt.Sprintf(".%s.v%d.b%d", space, len(g.cells), word.Bits()), move(word)
	var registers []string
	for _, access := range g.cells {
		switch {
		case access == nil:
			registers = append(registers, "%unread")
		case isLoad:
			registers = append(registers, k.newRegister(word))
		default:
			registers = append(registers, k.compute(word, copying, k.inRegister(access.Args[1])))
		}
	}
	if !isLoad {
		k.emit("st"+form, k.addressOf(v, g.start), braced(registers))
		return
	}
	k.load(v, "ld"+form, word, k.addressOf(v, g.start), registers...)
	for i, access := range g.cells {
		if access != nil {
			k.emit(copying, k.operand(access), registers[i])
		}
	}
}
