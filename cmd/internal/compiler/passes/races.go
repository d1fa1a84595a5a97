package passes

import (
	"fmt"
	"maps"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/divergence"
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
	if f.Cooperates {
		warnOfCollisions(f)
	}
	candidates := storesToSharedPlaces(f, fromItem, func(*ir.Block) bool { return true })
	maps.DeleteFunc(candidates, func(store *ir.Value, _ []*ir.Loop) bool { return store.Mem.Space != ir.Buffer })
	if len(candidates) == 0 && !f.Cooperates {
		return
	}
	// The operands alone do not tell all: a branch on an item's data may choose between constants.
	items := Divergence(f)
	maps.DeleteFunc(candidates, func(store *ir.Value, _ []*ir.Loop) bool { return !storesOwnValue(items, store) })
	starts := blockStarts{}
	if f.Cooperates {
		starts.insertMemberChecks(f)
	}
	regionOf := ir.RegionOf(f.Regions())
	eachStatement(f, candidates, func(store *ir.Value, loops []*ir.Loop) {
		if r := regionOf[store.Block]; r == nil {
			starts.addClaim(f, store, loops)
		} else if r.Join != nil {
			starts.addClaimAfter(f, r, store, loops)
		}
	})
	for b, instructions := range starts {
		phis := len(b.Phis())
		b.Values = slices.Insert(b.Values, phis, instructions...)
	}
	mem2reg(f, 1)
}

// storesOwnValue reports whether those who come to a store together have the same place, but perhaps not the same value.
func storesOwnValue(varying *divergence.Analysis, store *ir.Value) bool {
	return !varying.VariesAt(store.Args[0], store.Block) && varying.VariesAt(store.Args[1], store.Block)
}

// storesToSharedPlaces finds the stores to buffers and shared variables whose offsets have no operand that varies. If an offset
// changes within the loops around its store, as that of sums[k] does, it comes with those loops. Only a loop whose header counts is such.
func storesToSharedPlaces(f *ir.Func, varies valueSet, counts func(*ir.Block) bool) map[*ir.Value][]*ir.Loop {
	around := map[*ir.Block][]*ir.Loop{}
	for _, loop := range f.Flow().Loops() { // each comes after those inside it
		for _, b := range loop.Blocks {
			if counts(loop.Header) {
				around[b] = append(around[b], loop)
			}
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
		if v.Op != ir.Store || !v.Mem.Space.IsCommon() || varies[v.Args[0]] {
			continue
		}
		if !changes(v.Args[0]) {
			loops = nil
		}
		stores[v] = loops
	}
	return stores
}

// eachStatement visits, in order, the first of each statement's stores in a block.
func eachStatement(f *ir.Func, stores map[*ir.Value][]*ir.Loop, visit func(*ir.Value, []*ir.Loop)) {
	for _, b := range f.Blocks {
		visited := map[*ir.Statement]bool{}
		for _, v := range slices.Clone(b.Values) {
			if loops, isListed := stores[v]; isListed && !visited[f.Statements[v]] {
				visited[f.Statements[v]] = true
				visit(v, loops)
			}
		}
	}
}

// blockStarts are instructions that are to go at the start of each block.
type blockStarts map[*ir.Block][]*ir.Value

// addClaim puts a Claim before a store. An item makes it only the first time that it comes there.
func (starts blockStarts) addClaim(f *ir.Func, store *ir.Value, loops []*ir.Loop) {
	isFirst := starts.firstTimeFlag(f, f.Blocks[0], store.Pos, loops)
	insertAt(f, store, 0, func(c cursor) {
		c.add(newClaim(f, store, c.add(isFirst.load())))
		c.add(isFirst.store(f.Bool(false)))
	})
}

func newClaim(f *ir.Func, store, isMade *ir.Value) ir.Value {
	f.Sites = append(f.Sites, fmt.Sprintf(raceCause, store.Mem.Name, f.Statements[store].Site))
	return ir.Value{Op: ir.Claim, Args: []*ir.Value{isMade}, Imm: uint64(len(f.Sites) - 1), Pos: store.Pos}
}

// firstTimeFlag is true from the start of a block until its user clears it, or one of the loops starts a second
// iteration. Where an offset changes in loops, it is the same for all only in their first iterations.
func (starts blockStarts) firstTimeFlag(f *ir.Func, from *ir.Block, pos ir.Pos, loops []*ir.Loop) flag {
	isFirst := starts.newFlag(f, from, pos)
	for _, loop := range loops {
		isNew := starts.newFlag(f, from, pos)
		both := []*ir.Value{starts.add(f, loop.Header, isFirst.load()), starts.add(f, loop.Header, isNew.load())}
		stillFirst := starts.add(f, loop.Header, ir.Value{Op: ir.And, Type: ir.Bool, Args: both, Pos: pos})
		starts.add(f, loop.Header, isFirst.store(stillFirst))
		starts.add(f, loop.Header, isNew.store(f.Bool(false)))
	}
	return isFirst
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

// newFlag gives one that is true at the start of a block.
func (starts blockStarts) newFlag(f *ir.Func, from *ir.Block, pos ir.Pos) flag {
	made := flag{f.NewMemory(ir.Memory{Space: ir.Local, Name: "unclaimed", Size: 1, Pos: pos}), f.Int(ir.I64, 0)}
	starts.add(f, from, made.store(f.Bool(true)))
	return made
}

func (g flag) load() ir.Value {
	return ir.Value{Op: ir.Load, Type: ir.Bool, Cell: ir.Flag, Mem: g.memory, Args: []*ir.Value{g.offset}, Pos: g.memory.Pos}
}

func (g flag) store(x *ir.Value) ir.Value {
	return ir.Value{Op: ir.Store, Cell: ir.Flag, Mem: g.memory, Args: []*ir.Value{g.offset, x}, Pos: g.memory.Pos}
}
