package passes

import (
	"fmt"
	"maps"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// insertRaceChecks catches the commonest race: a store that is to the same element for every item, of a
// value that may differ between them. A Claim before it fails the run if two items come there.
//
//	v1 = load Count[0]            v1 = load Count[0]
//	v2 = add v1 1          →      v2 = add v1 1
//	store Count[0] v2             claim true "the site, with what to write instead"
//	                              store Count[0] v2
//
// Of any two items that make a claim the higher fails, so every device names the same item, in whatever order they run.
// The pass comes before loops are unrolled, so what is caught depends on the source and not on the optimizer.
func insertRaceChecks(f *ir.Func) {
	fromItem := forwardSlice(f, mayDifferByItem)
	warnOfUpdates(f, fromItem)
	candidates := storesToSharedPlaces(f, fromItem)
	if len(candidates) == 0 {
		return
	}
	// The operands alone do not tell all: a branch on an item's data may choose between constants.
	items := Divergence(f)
	maps.DeleteFunc(candidates, func(store *ir.Value, _ []*ir.Loop) bool {
		return items.VariesAt(store.Args[0], store.Block) || !items.VariesAt(store.Args[1], store.Block)
	})
	starts := blockStarts{}
	for _, b := range f.Blocks {
		starts.addClaims(f, b, candidates)
	}
	for b, instructions := range starts {
		phis := len(b.Phis())
		b.Values = slices.Insert(b.Values, phis, instructions...)
	}
	mem2reg(f, 1)
}

// storesToSharedPlaces finds the stores to buffers whose offsets have no operand that depends on the
// item. If an offset changes within the loops around its store, as that of sums[k] does, it comes with those loops.
func storesToSharedPlaces(f *ir.Func, fromItem valueSet) map[*ir.Value][]*ir.Loop {
	around := map[*ir.Block][]*ir.Loop{}
	for _, loop := range f.Flow().Loops() { // each comes after those inside it
		for _, b := range loop.Blocks {
			around[b] = append(around[b], loop)
		}
	}
	stores, changesInLoop := map[*ir.Value][]*ir.Loop{}, valueSet{}
	for v := range f.Values {
		loops := around[v.Block]
		changes := func(operand *ir.Value) bool {
			its := around[operand.Block]
			return loops != nil && changesInLoop[operand] && its[len(its)-1] == loops[len(loops)-1]
		}
		changesInLoop[v] = loops != nil && (v.Op == ir.Phi || slices.ContainsFunc(v.Args, changes))
		if v.Op != ir.Store || v.Mem.Space != ir.Buffer || fromItem[v.Args[0]] {
			continue
		}
		if !changes(v.Args[0]) {
			loops = nil
		}
		stores[v] = loops
	}
	return stores
}

// blockStarts are instructions that are to go at the start of each block.
type blockStarts map[*ir.Block][]*ir.Value

// addClaims gives each statement with a shared store one Claim. An item makes it only the first time that it comes there, which a flag of
// its own tells. Where the offset changes in loops, that must be in their first iterations, since only then is it the same for all.
func (starts blockStarts) addClaims(f *ir.Func, b *ir.Block, shared map[*ir.Value][]*ir.Loop) {
	old, claimed := b.Values, map[*ir.Statement]bool{}
	b.Values = nil
	for _, v := range old {
		loops, isShared := shared[v]
		if statement := f.Statements[v]; isShared && !claimed[statement] {
			claimed[statement] = true
			starts.addClaim(f, v, loops)
		}
		b.Values = append(b.Values, v)
	}
}

func (starts blockStarts) addClaim(f *ir.Func, store *ir.Value, loops []*ir.Loop) {
	isFirst := starts.newFlag(f, store.Pos)
	for _, loop := range loops {
		isNew := starts.newFlag(f, store.Pos)
		both := []*ir.Value{starts.add(f, loop.Header, isFirst.load()), starts.add(f, loop.Header, isNew.load())}
		stillFirst := starts.add(f, loop.Header, ir.Value{Op: ir.And, Type: ir.Bool, Args: both, Pos: store.Pos})
		starts.add(f, loop.Header, isFirst.store(stillFirst))
		starts.add(f, loop.Header, isNew.store(f.Bool(false)))
	}
	b := store.Block
	f.Append(b, ir.Value{Op: ir.Claim, Args: []*ir.Value{f.Append(b, isFirst.load())}, Imm: uint64(len(f.Sites)), Pos: store.Pos})
	f.Append(b, isFirst.store(f.Bool(false)))
	f.Sites = append(f.Sites, fmt.Sprintf(raceCause, store.Mem.Name, f.Statements[store].Site))
}

func (starts blockStarts) add(f *ir.Func, b *ir.Block, instruction ir.Value) *ir.Value {
	v := f.NewValue(instruction)
	v.Block, starts[b] = b, append(starts[b], v)
	return v
}

// flag is a boolean variable of each item, which promotion then turns into phis.
type flag struct {
	memory *ir.Memory
	offset *ir.Value
}

// newFlag gives one that starts as true.
func (starts blockStarts) newFlag(f *ir.Func, pos ir.Pos) flag {
	made := flag{f.NewMemory(ir.Memory{Space: ir.Local, Name: "unclaimed", Size: 1, Pos: pos}), f.Int(ir.I64, 0)}
	starts.add(f, f.Blocks[0], made.store(f.Bool(true)))
	return made
}

func (g flag) load() ir.Value {
	return ir.Value{Op: ir.Load, Type: ir.Bool, Cell: ir.Flag, Mem: g.memory, Args: []*ir.Value{g.offset}, Pos: g.memory.Pos}
}

func (g flag) store(x *ir.Value) ir.Value {
	return ir.Value{Op: ir.Store, Cell: ir.Flag, Mem: g.memory, Args: []*ir.Value{g.offset, x}, Pos: g.memory.Pos}
}
