package passes

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// enumerateMembers tries every member, where an index depends on nothing else. That drops the checks which
// ranges cannot, as in a butterfly. It also shows when a shared variable is filled before it is read, and so need not be zeroed.
//
//	zero tile
//	fork 256 { k = index (2*t - t%8) 512;  store tile[k] x;  store tile[k+8] y }      →      the same, with no zero and no index
func enumerateMembers(f *ir.Func) {
	if !f.Cooperates {
		return
	}
	members := ir.NewTabulation(ir.Member)
	for v := range f.Values {
		if v.Op != ir.Index || v.Args[1].Op != ir.Const {
			continue
		}
		if indices := members.Of(v.Args[0]); indices != nil && slices.Max(indices) < v.Args[1].Imm {
			v.ReplaceWith(v.Args[0])
		}
	}
	f.ElideCopies()
	dropIdleZeros(f)
	cleanUp(f)
}

func dropIdleZeros(f *ir.Func) {
	z := zeroFinder{known: analyseRanges(f), members: ir.NewTabulation(ir.Member)}
	for _, m := range f.Used(ir.Shared) {
		if m.Size > maxZeroedBytes {
			continue
		}
		read, fills := z.bytesRead(f, m), map[*ir.Value]bool{}
		for _, r := range f.Regions() {
			fills[r.Fork] = z.fills(r, m, read)
		}
		for _, b := range f.Blocks {
			for i := len(b.Values) - 1; i >= 0; i-- {
				if v := b.Values[i]; v.Op == ir.Zero && v.Mem == m && !isReadUnfilled(b, i, m, fills) {
					b.Values = slices.Delete(b.Values, i, i+1)
				}
			}
		}
	}
}

// A larger variable will be refused.
const maxZeroedBytes = 1 << 16

type zeroFinder struct {
	known   *facts
	members *ir.Tabulation
}

func isReadOf(v *ir.Value, m *ir.Memory) bool {
	return v.Mem == m && v.Op.IsAccess() && v.Op != ir.Store
}

// mark notes the bytes of an access at one variable offset, as far as they are in the variable.
func mark(bytes []bool, access *ir.Value, offset int64) {
	for k := range access.Cell.Size() {
		if at := offset + access.Offset() + k; 0 <= at && at < int64(len(bytes)) {
			bytes[at] = true
		}
	}
}

// bytesRead has those of m that any instruction may read.
func (z zeroFinder) bytesRead(f *ir.Func, m *ir.Memory) []bool {
	read := make([]bool, m.Size)
	for v := range f.Values {
		if !isReadOf(v, m) {
			continue
		}
		offsets := z.members.Of(v.Args[0])
		for _, offset := range offsets {
			mark(read, v, int64(offset))
		}
		if offsets == nil {
			reach := footprint{access: v, stride: v.Cell.Size()}
			reach.narrow(z.known.at(v.Args[0], v.Block))
			for at := reach.first; at <= reach.last; at += reach.stride {
				mark(read, v, at-v.Offset())
			}
		}
	}
	return read
}

// fills reports whether a region is sure to store to all those bytes, and reads none itself.
func (z zeroFinder) fills(r *ir.Region, m *ir.Memory, bytes []bool) bool {
	var written []bool
	for _, b := range r.Blocks {
		for _, v := range b.Values {
			if isReadOf(v, m) {
				return false
			}
			if v.Mem != m || r.Join == nil || !z.known.flow.Dominates(b, r.Join.Block) {
				continue
			}
			if written == nil {
				written = make([]bool, m.Size)
			}
			for _, offset := range z.members.Of(v.Args[0]) {
				mark(written, v, int64(offset))
			}
		}
	}
	for at, isWritten := range written {
		if bytes[at] && !isWritten {
			return false
		}
	}
	return written != nil
}

// isReadUnfilled reports whether some way from a place in b comes to a read of m before it comes to a fork that fills it.
func isReadUnfilled(b *ir.Block, from int, m *ir.Memory, fills map[*ir.Value]bool) bool {
	seen := map[*ir.Block]bool{}
	var reads func(b *ir.Block, from int) bool
	reads = func(b *ir.Block, from int) bool {
		if slices.ContainsFunc(b.Values[from:], func(v *ir.Value) bool { return isReadOf(v, m) }) {
			return true
		}
		return !fills[b.Cond] && slices.ContainsFunc(b.Succs, func(next *ir.Block) bool {
			isNew := !seen[next]
			seen[next] = true
			return isNew && reads(next, 0)
		})
	}
	return reads(b, from)
}
