package ptx

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// An address is computed where it is used, which spares registers. But two kinds are computed early, right after their offset:
// the start of a slice that a loop reads, and a place that several blocks share, if they are short branches or the copies in a round.
type earlyAddresses struct {
	wanted map[*ir.Value][]*ir.Memory // by offset
	early  map[address]string
}

func findEarlyAddresses(f *ir.Func, loopOf map[*ir.Block]*ir.Loop) earlyAddresses {
	e := earlyAddresses{map[*ir.Value][]*ir.Memory{}, map[address]string{}}
	want := func(memory *ir.Memory, offset *ir.Value) {
		if !slices.Contains(e.wanted[offset], memory) {
			e.wanted[offset] = append(e.wanted[offset], memory)
		}
	}
	usedIn := map[address]*ir.Block{}
	for v := range f.Values {
		if !v.Op.IsAccess() || v.Mem.Space != ir.Buffer {
			continue
		}
		offset, loop := v.Args[0], loopOf[v.Block]
		other := usedIn[address{v.Mem, offset}]
		usedIn[address{v.Mem, offset}] = v.Block
		isOfIteration := loop != nil && loop.Has[offset.Block]
		isAboveBranches := offset.Speculated // some pass has moved it there
		if other != nil && other != v.Block && (isAboveBranches || isOfIteration && loop.Header.IsUnrolled) {
			want(v.Mem, offset)
		}
		if offset.Op == ir.Add && isOfIteration && !loop.Has[offset.Args[0].Block] {
			want(v.Mem, offset.Args[0])
		}
	}
	return e
}

// writeEarlyAddresses follows the instruction that computes an offset.
func (k *kernel) writeEarlyAddresses(offset *ir.Value) {
	for _, memory := range k.wanted[offset] {
		key := address{memory, offset}
		if sum := k.sum(k.bases[memory], key); k.early[key] == "" {
			k.early[key] = sum
		} else { // in the second form of a loop: see shared_table.go
			k.emit("mov.b64", k.early[key], sum)
		}
	}
}
