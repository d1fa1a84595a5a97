package passes

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/divergence"
	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// jam rewrites a function for Coarsen. Where all turns take the same way it keeps the blocks, and gives each turn a copy
// of each instruction that differs between them. A branch at which they may part is copied with its whole region, for one turn after another.
//
//	a = load X[i]                a0 = load X[i];  a1 = load X[i+32]
//	if a < 0 { A }       →       if a0 < 0 { A0 };  if a1 < 0 { A1 }
type jam struct {
	f        *ir.Func
	byTurn   *divergence.Analysis // what differs between the turns
	distance *ir.Value            // of a turn's item from the first

	common   []*ir.Block // in no region
	regionAt map[*ir.Block]*branchRegion
	regionOf map[*ir.Block]*branchRegion

	count    int
	copies   map[*ir.Value][]*ir.Value // for each turn, or one for all
	unmapped []unmapped
	// A common block's copy starts at one block, and ends at another if it branches to a region.
	start, end map[*ir.Block]*ir.Block
	// met has, for a phi at the join of a region, what each turn brings from that region.
	met map[meeting][]*ir.Value
}

// unmapped is a copy that still has the operands of its original, since some may not have been copied yet.
type unmapped struct {
	value *ir.Value
	turn  int
}

type meeting struct {
	phi    *ir.Value
	region *branchRegion
}

// newJam is nil if the turns may leave a common loop at different times.
func newJam(f *ir.Func, byTurn *divergence.Analysis, distance *ir.Value) *jam {
	j := &jam{f: f, byTurn: byTurn, distance: distance, regionAt: map[*ir.Block]*branchRegion{}, regionOf: map[*ir.Block]*branchRegion{}}
	loopOf := byTurn.Flow.Innermost()
	for _, b := range f.Blocks {
		if j.regionOf[b] != nil {
			continue
		}
		if loop := byTurn.LoopAt(b); loop != nil && loop.Diverges {
			return nil
		}
		if j.common = append(j.common, b); !byTurn.Branches[b] {
			continue
		}
		r := regionAfter(byTurn.Flow, loopOf, b, len(f.Blocks))
		if r == nil {
			return nil
		}
		j.regionAt[b] = r
		for _, inside := range r.blocks {
			j.regionOf[inside] = r
		}
	}
	return j
}

// isShared reports whether one instruction serves all the turns.
func (j *jam) isShared(v *ir.Value) bool {
	differs := func(v *ir.Value) bool { return j.byTurn.Varying[v] }
	return j.regionOf[v.Block] == nil && v.Op != ir.Store && !differs(v) && !slices.ContainsFunc(v.Args, differs)
}

func (j *jam) build(count int) {
	j.count, j.copies, j.met = count, map[*ir.Value][]*ir.Value{}, map[meeting][]*ir.Value{}
	j.start, j.end = map[*ir.Block]*ir.Block{}, map[*ir.Block]*ir.Block{}
	for turn := range count {
		j.copies[j.distance] = append(j.copies[j.distance], j.f.Int(ir.I64, int64(turn*warpLanes)))
	}
	for _, b := range j.common {
		j.copyCommon(b)
	}
	for _, u := range j.unmapped {
		for i, arg := range u.value.Args {
			u.value.Args[i] = j.of(arg, u.turn)
		}
	}
	for _, b := range j.common {
		j.linkCommon(b)
	}
	j.f.SetEntry(j.start[j.common[0]])
	j.f.Blocks = slices.DeleteFunc(j.f.Blocks, func(b *ir.Block) bool { return j.start[b] != nil || j.regionOf[b] != nil })
	j.f.Order()
}

// of is a value's copy for a turn.
func (j *jam) of(v *ir.Value, turn int) *ir.Value {
	if v == nil || v.Op == ir.Const {
		return v
	}
	return j.copies[v][min(turn, len(j.copies[v])-1)]
}

func (j *jam) newBlockLike(b *ir.Block) *ir.Block {
	copied := j.f.NewBlock()
	copied.Cold, copied.MostTrips, copied.IsUnrolled = b.Cold, b.MostTrips, b.IsUnrolled
	return copied
}

func (j *jam) copyValue(v *ir.Value, to *ir.Block, turn int) *ir.Value {
	copied := j.f.Append(to, *v)
	copied.Args = slices.Clone(v.Args)
	j.copies[v], j.unmapped = append(j.copies[v], copied), append(j.unmapped, unmapped{copied, turn})
	return copied
}

// copyCommon leaves the operands of the phis to linkCommon. It keeps each turn's stores together, so that neighbouring ones can move as one.
func (j *jam) copyCommon(b *ir.Block) {
	to := j.newBlockLike(b)
	j.start[b], j.end[b] = to, to
	for rest := b.Values; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[0].Op == ir.Store && rest[n].Op == ir.Store {
			n++
		}
		for turn := range j.count {
			for _, v := range rest[:n] {
				if v == j.distance || turn > 0 && j.isShared(v) {
					continue
				}
				if copied := j.copyValue(v, to, turn); v.Op == ir.Phi {
					copied.Args = nil
				}
			}
		}
		rest = rest[n:]
	}
	if r := j.regionAt[b]; r != nil {
		for turn := range j.count {
			j.end[b] = j.copyRegion(r, j.end[b], turn)
		}
	}
}

// copyRegion ends a block with a turn's branch, and gives the block at which that turn's sides meet.
func (j *jam) copyRegion(r *branchRegion, from *ir.Block, turn int) (after *ir.Block) {
	copyOf := map[*ir.Block]*ir.Block{r.branch: from}
	for _, b := range r.blocks {
		copyOf[b] = j.newBlockLike(b)
		for _, v := range b.Values {
			j.copyValue(v, copyOf[b], turn)
		}
	}
	after = j.f.NewBlock()
	var left []*ir.Block // the originals of the predecessors of after
	for _, b := range append([]*ir.Block{r.branch}, r.blocks...) {
		copyOf[b].Cond = j.of(b.Cond, turn)
		if len(b.Succs) == 0 || b.Succs[0] == r.join {
			copyOf[b].Jump(after)
			left = append(left, b)
			continue
		}
		for _, next := range b.Succs {
			copyOf[b].Succs = append(copyOf[b].Succs, copyOf[next])
		}
	}
	for _, b := range r.blocks {
		for _, previous := range b.Preds {
			copyOf[b].Preds = append(copyOf[b].Preds, copyOf[previous])
		}
	}
	if r.join == nil {
		return after
	}
	for _, phi := range r.join.Phis() {
		brought := j.f.Append(after, *phi)
		brought.Args = nil
		for _, b := range left {
			brought.Args = append(brought.Args, phi.Args[slices.Index(r.join.Preds, b)])
		}
		j.met[meeting{phi, r}], j.unmapped = append(j.met[meeting{phi, r}], brought), append(j.unmapped, unmapped{brought, turn})
	}
	return after
}

// linkCommon gives a block's copy its edges, and its phis their operands. All the edges from one region have become one.
func (j *jam) linkCommon(b *ir.Block) {
	switch r := j.regionAt[b]; {
	case r == nil:
		j.end[b].Cond = j.of(b.Cond, 0)
		for _, next := range b.Succs {
			j.end[b].Succs = append(j.end[b].Succs, j.start[next])
		}
	case r.join != nil:
		j.end[b].Succs = []*ir.Block{j.start[r.join]}
	}
	to := j.start[b]
	for edge, previous := range b.Preds {
		r := j.regionOf[previous]
		if r != nil {
			previous = r.branch
		}
		if slices.Contains(to.Preds, j.end[previous]) {
			continue
		}
		to.Preds = append(to.Preds, j.end[previous])
		for _, phi := range b.Phis() {
			for turn, copied := range j.copies[phi] {
				if r != nil {
					copied.Args = append(copied.Args, j.met[meeting{phi, r}][turn])
				} else {
					copied.Args = append(copied.Args, j.of(phi.Args[edge], turn))
				}
			}
		}
	}
}
