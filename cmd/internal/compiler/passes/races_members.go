package passes

import (
	"fmt"
	"maps"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/divergence"
	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// The same check between the members of a region. Those that come to such a store count themselves, and the item fails if there were two.
//
//	                                       count = 0
//	fork { sum = sum + x[t] }      →       fork { atomicadd count 1, the first time;  sum = sum + x[t] }
//	                                       check count < 2

// insertMemberChecks is for stores to buffers and to shared variables.
func (starts blockStarts) insertMemberChecks(f *ir.Func) {
	regionOf := ir.RegionOf(f.Regions())
	mayDifferByMember := func(v *ir.Value) bool { return regionOf[v.Block] != nil && v.Op != ir.Item && mayDifferByItem(v) }
	members := divergence.Analyse(f, mayDifferByMember)
	regionOf = ir.RegionOf(f.Regions()) // with the blocks that the analysis has added
	isOfMembers := func(b *ir.Block) bool { return regionOf[b] != nil }
	candidates := storesToSharedPlaces(f, forwardSlice(f, mayDifferByMember), isOfMembers)
	maps.DeleteFunc(candidates, func(store *ir.Value, _ []*ir.Loop) bool {
		r := regionOf[store.Block]
		return r == nil || r.Members() == 1 || r.Join == nil || !storesOwnValue(members, store) || isOfOneMember(members, store.Block)
	})
	eachStatement(f, candidates, func(store *ir.Value, loops []*ir.Loop) {
		r := regionOf[store.Block]
		count := starts.countMembers(f, r, store, loops)
		isAlone := starts.add(f, count.Block, ir.Value{Op: ir.LessU, Type: ir.Bool, Args: []*ir.Value{count, f.Int(ir.I32, 2)}, Pos: store.Pos})
		starts.add(f, count.Block, ir.Value{Op: ir.Check, Args: []*ir.Value{isAlone}, Imm: uint64(len(f.Sites)), Pos: store.Pos})
		f.Sites = append(f.Sites, fmt.Sprintf(memberRaceCause, store.Mem.Name, f.Statements[store].Site))
	})
}

// isOfOneMember reports whether b is under a condition such as t == 0, which spares it the count.
func isOfOneMember(members *divergence.Analysis, b *ir.Block) bool {
	var choosesOne func(cond *ir.Value) bool
	choosesOne = func(cond *ir.Value) bool {
		member := slices.IndexFunc(cond.Args, func(arg *ir.Value) bool { return arg.Op == ir.Member })
		isChoice := cond.Op == ir.Equal && member >= 0 && cond.Args[1-member].Op == ir.Const
		return isChoice || cond.Op == ir.And && slices.ContainsFunc(cond.Args, choosesOne)
	}
	for ; b != nil; b = members.Flow.Parent(b) {
		if len(b.Preds) == 1 && b.Preds[0].Cond != nil && b.Preds[0].Succs[0] == b && choosesOne(b.Preds[0].Cond) {
			return true
		}
	}
	return false
}

// countMembers counts those that come to a store in the first iterations of some loops. It gives the count, as it is loaded just after the region.
func (starts blockStarts) countMembers(f *ir.Func, r *ir.Region, store *ir.Value, loops []*ir.Loop) *ir.Value {
	counter := f.NewMemory(ir.Memory{Space: ir.Shared, Name: "arrivals", Size: 4, Pos: store.Pos})
	zero, none := f.Int(ir.I64, 0), f.Int(ir.I32, 0)
	insertAt(f, r.Fork, 0, func(c cursor) { c.store(counter, ir.Word32, zero, none) })
	isFirst := starts.firstTimeFlag(f, r.Blocks[0], store.Pos, loops)
	insertAt(f, store, 0, func(c cursor) {
		c.add(ir.Value{Op: ir.AtomicAdd, Cell: ir.Word32, Mem: counter, Args: []*ir.Value{zero, c.op(ir.Select, c.add(isFirst.load()), f.Int(ir.I32, 1), none)}})
		c.add(isFirst.store(f.Bool(false)))
	})
	return starts.add(f, r.Join.Block.Succs[0], ir.Value{Op: ir.Load, Type: ir.I32, Cell: ir.Word32, Mem: counter, Args: []*ir.Value{zero}, Pos: store.Pos})
}

// addClaimAfter makes an item's claim for a store in a region. It comes after the region, so that a member's failure there comes first on every device.
func (starts blockStarts) addClaimAfter(f *ir.Func, r *ir.Region, store *ir.Value, loops []*ir.Loop) {
	inner := slices.IndexFunc(loops, func(loop *ir.Loop) bool { return loop.Has[r.Fork.Block] })
	if inner < 0 {
		inner = len(loops)
	}
	count, isFirst := starts.countMembers(f, r, store, loops[:inner]), starts.firstTimeFlag(f, f.Blocks[0], store.Pos, loops[inner:])
	add := func(op ir.Op, args ...*ir.Value) *ir.Value {
		return starts.add(f, count.Block, ir.Value{Op: op, Type: ir.Bool, Args: args, Pos: store.Pos})
	}
	wasFirst, isUnreached := starts.add(f, count.Block, isFirst.load()), add(ir.Equal, count, f.Int(ir.I32, 0))
	starts.add(f, count.Block, newClaim(f, store, add(ir.And, wasFirst, add(ir.Not, isUnreached))))
	starts.add(f, count.Block, isFirst.store(add(ir.And, wasFirst, isUnreached)))
}
