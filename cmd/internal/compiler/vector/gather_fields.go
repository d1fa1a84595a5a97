package vector

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"
)

// A gather takes about as long for each lane whether that loads 4 bytes, 8 or 16. So neighbouring fields are gathered together.
//
//	x = gather P[o];  y = gather P[o+4]          a quad for each lane, from P[o],
//	z = gather P[o+8];  m = gather P[o+12]   →   and shuffles that part the xs, ys, zs and ms

// gatherFields gives such words of the loads as it can get two or more at a time, by the constant parts of their offsets.
func (l *lowering) gatherFields(loads []*ir.Value, mask *code.Value) map[int64]*code.Value {
	var wanted []int64
	for _, v := range loads {
		for k := int64(0); k+4 <= v.Cell.Size(); k += 4 {
			wanted = append(wanted, v.Offset()+k)
		}
	}
	slices.Sort(wanted)
	wanted = slices.Compact(wanted)
	words := map[int64]*code.Value{}
	if len(loads) < 2 || len(wanted) < 2 || !areNear(loads) {
		return words
	}
	first, end := wanted[0], wanted[len(wanted)-1]+4 // all between those is in the buffer
	offsetOf := func(start int64) *code.Value { return l.add(l.value(loads[0].Args[0]).low, l.u32(uint32(start))) }
	for len(wanted) > 0 {
		start, got := min(wanted[0], end-quadBytes), []*code.Value{}
		switch {
		case len(wanted) > 2 && wanted[2] < wanted[0]+quadBytes && start >= first:
			got = l.gatherQuads(loads[0].Mem, mask, offsetOf(start))
		case len(wanted) > 1 && wanted[1] == wanted[0]+4:
			start = wanted[0]
			got = l.toWords(l.gatherPairs(loads[0].Mem, mask, offsetOf(start))).parts()
		default:
			wanted = wanted[1:]
		}
		for k, word := range got {
			words[start+4*int64(k)] = word
		}
		wanted = slices.DeleteFunc(wanted, func(offset int64) bool { return words[offset] != nil })
	}
	return words
}

// gatherPairs gives 8 bytes for each lane, in halves.
func (l *lowering) gatherPairs(memory *ir.Memory, mask, offset *code.Value) value {
	l.pointAt(memory)
	masks := l.splitMask(mask)
	return value{l.emit(code.GatherPairs, masks.low, offset), l.emit(code.GatherPairs, masks.high, l.emit(code.UpperHalf, offset))}
}

// gatherQuads gives four words for each lane. A lane that is not active reads the buffer's start, which is there if any lane is active.
func (l *lowering) gatherQuads(memory *ir.Memory, mask, offset *code.Value) (words []*code.Value) {
	depth, rows := l.Depth(), make([]*code.Variable, quadWords)
	for k := range rows {
		rows[k] = &code.Variable{}
	}
	if mask.Op != code.AllLanes {
		l.If(code.IfAny, code.EachVector, mask)
	}
	l.pointAt(memory)
	for k, row := range rows {
		l.Set(row, l.Emit(code.GatherQuads, l.forQuads(0, 0, k), l.keep(mask, offset)))
	}
	l.CloseTo(depth)
	for _, row := range rows {
		words = append(words, row.Value)
	}
	return l.transposeInQuads(words)
}

// forQuads gives the immediates of a GatherQuads or a LookupQuads, for a place within each quad of lanes.
func (l *lowering) forQuads(a, b int64, place int) code.Immediates {
	if l.quadOffsets == 0 {
		l.quadOffsets = l.reserve(l.machine.Bytes())
	}
	return code.Immediates{a, b, l.quadOffsets, l.quadOffsets + 4*int64(place)}
}
