package ptx

import (
	"fmt"
	"math/bits"

	"github.com/lockstep/lockstep/cmd/internal/compiler/divergence"
	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/cmd/internal/compiler/passes"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

// Privatization. Atomic operations on one address wait for one another, so a block gathers its items' updates, and passes them on at its end.
//
//	the update is                              it is gathered in
//	an atomic, where the arguments alone say   a register of each thread: atomic.go
//	a term, for a cell that they alone say     columns in shared memory: columns.go
//	any other                                  a cache in shared memory, if that has a row to spare: cache.go
//
// Those take time to clear and to empty. So only as many blocks are launched as the card holds, and they take tiles of items by turns.
//
//	round: clear;  barrier
//	tile:  the thread's items of the tile;  tile += blocks;  if there is such a tile, and the columns have room, go to tile
//	       barrier;  empty;  if there is such a tile, go to round

const (
	maxSharedBytes = kernelabi.MaxSharedBytes
	maxCaches      = 16
	longKernel     = 1000 // instructions
	maxHeld        = 8    // each takes up to three registers
)

// target is the cells of one buffer that are updated in one way.
type target struct {
	memory  *ir.Memory
	op      ir.Op
	operand ir.Type
}

func isUpdate(op ir.Op) bool { return op == ir.Tally || op.IsAtomic() }

func targetOf(v *ir.Value) target { return target{v.Mem, v.Op, v.Args[1].Type} }

// private is a kernel's plan for its updates.
type private struct {
	caches    []*cache
	columns   []*columns
	held      []*held
	cacheOf   map[*ir.Value]*cache
	columnsOf map[*ir.Value]*columns
	heldOf    map[*ir.Value]*held
	// columnCount is that of each table of columns.
	columnCount int64

	sharedTable sharedTable

	invariants passes.Invariants
	tile       string // the register of the block's tile
	tilesLeft  string // in this round
	// isPlain means that the code in hand runs only if no tally has a quantum, and every cache may be used.
	isPlain bool
}

func (p *private) hasPrivateCopies() bool { return len(p.caches) > 0 }

// planPrivateCopies follows findRecords, which also takes shared memory.
func (k *kernel) planPrivateCopies(items *divergence.Analysis) {
	k.private = private{cacheOf: map[*ir.Value]*cache{}, columnsOf: map[*ir.Value]*columns{}, heldOf: map[*ir.Value]*held{}, invariants: passes.Invariants{}}
	if k.privateBytes+maxCaches*leastCacheBytes > maxSharedBytes { // the item's own variables have left no room
		return
	}
	deferrable, caches := passes.DeferrableAtomics(k.f), map[target]*cache{}
	isLong := ir.Size(k.f.Blocks) >= longKernel
	for v := range k.f.Values {
		if v.Op != ir.Tally && !deferrable[v] || isLong && k.isCount(v) {
			continue
		}
		c := caches[targetOf(v)]
		if c == nil && len(caches) < maxCaches {
			c = &cache{target: targetOf(v), rows: leastRows}
			caches[c.target], k.caches = c, append(k.caches, c)
		}
		if k.cacheOf[v] = c; c != nil && !k.planForFixedPlace(v) {
			c.isBusy = true
		}
	}
	k.sizeColumns()
	k.sizeCaches()
	k.planSharedTable(items)
}

// isCount reports whether v adds a constant to a fixed cell, once at most. The driver makes that one operation for
// a whole warp. In a long kernel those are too few to wait for one another, and registers are too dear to gather them.
func (k *kernel) isCount(v *ir.Value) bool {
	return v.Op == ir.AtomicAdd && v.Args[1].Op == ir.Const && k.invariants.IsFixed(v.Args[0]) && k.loopOf[v.Block] == nil
}

// planForFixedPlace reports whether v has a quicker way than the cache.
func (k *kernel) planForFixedPlace(v *ir.Value) bool {
	switch {
	case !k.invariants.IsFixed(v.Args[0]):
		return false
	case v.Op == ir.Tally:
		return k.loopOf[v.Block] == nil && k.planColumns(v)
	}
	return k.planHeld(v)
}

// again computes a fixed value anew, without its checks, where the item's own code may not have run.
func (k *kernel) again(fixed *ir.Value) string {
	ofItem := k.names
	defer func() { k.names = ofItem }()
	k.names = newNames()
	var write func(v *ir.Value)
	write = func(v *ir.Value) {
		if v.Op == ir.Const || k.of[v] != "" {
			return
		}
		for _, arg := range v.Args {
			write(arg)
		}
		if v.Op == ir.Index {
			k.of[v] = k.inRegister(v.Args[0])
		} else {
			k.writeValue(v)
		}
	}
	write(fixed)
	return k.inRegister(fixed)
}

// takeShared gives the offset of so many more bytes.
func (k *kernel) takeShared(bytes int64) (offset int64) {
	k.privateBytes += bytes
	return k.privateBytes - bytes
}

// sharedAt is the address of so many bytes from the start of the private copies, for each of count.
func (k *kernel) sharedAt(count string, bytes int64) string {
	return k.word32("mad.lo.u32", count, fmt.Sprint(bytes), k.word32("mov.u32", "private"))
}

func log2(powerOfTwo int64) int { return bits.TrailingZeros64(uint64(powerOfTwo)) }

// startRounds comes before the code of the thread's first item.
func (k *kernel) startRounds() {
	k.tile = k.word32("mov.u32", "%ctaid.x")
	for _, c := range k.caches {
		if c.op != ir.Tally { // nothing else can reach a tally's words
			c.isApart = k.isApart(c.memory)
		}
	}
	hasTable := k.sharedTable.original != nil
	if hasTable {
		k.passGate()
		k.copySharedTable()
	}
	k.label("round")
	for _, c := range k.caches {
		k.clearCache(c)
	}
	for _, c := range k.columns {
		k.clearColumns(c)
	}
	for _, h := range k.held {
		k.clearHeld(h)
	}
	k.startCountingTiles()
	k.emit("barrier.sync", "0")
	if !hasTable { // as late as can be, since what comes before may overlap the last launch
		k.passGate()
	}
	k.label("tile")
}

// leaveTile ends the thread's part of a tile, if the predicate holds.
func (k *kernel) leaveTile(predicate string) {
	if k.hasPrivateCopies() {
		k.emitIf(predicate, "bra", "$tiled")
	} else {
		k.emitIf(predicate, "ret")
	}
}

// endRounds follows the code of the items. A thread whose item has failed or been stopped does not come here, and no barrier waits for it.
// It then leaves its share of the copies unemptied, which is harmless, since the run fails.
func (k *kernel) endRounds() {
	k.label("tiled")
	hasMore := ""
	if !k.refills {
		k.emit("bar.warp.sync", wholeWarp)
		k.emit("add.s32", k.tile, k.tile, k.word32("mov.u32", "%nctaid.x"))
		first := k.word32("mul.lo.s32", k.tile, fmt.Sprint(k.tileItems()))
		hasMore = k.compute(ir.Bool, "setp.lt.u32", first, k.itemCount())
		k.emitIf(k.both(hasMore, k.countTile()), "bra", "$tile")
	}
	for _, h := range k.held {
		k.emptyHeld(h)
	}
	k.emit("barrier.sync", "0")
	for _, c := range k.caches {
		k.emptyCache(c)
	}
	for _, c := range k.columns {
		k.emptyColumns(c)
	}
	if len(k.columns) > 0 {
		k.emitIf("!"+hasMore, "ret")
		k.emit("barrier.sync", "0")
		k.emit("bra", "$round")
		return
	}
	k.emit("ret")
}

// forRows writes a loop in which the block's threads share out so many rows. The body may go on to the next by the label that it is given.
func (k *kernel) forRows(rows string, body func(row, next string)) {
	again, next, done := k.newLabel("row"), k.newLabel("nextrow"), k.newLabel("rows")
	row := k.word32("mov.u32", "%tid.x")
	k.label(again)
	k.emitIf(k.compute(ir.Bool, "setp.ge.u32", row, rows), "bra", "$"+done)
	body(row, "$"+next)
	k.label(next)
	k.emit("add.s32", row, row, fmt.Sprint(k.threads))
	k.emit("bra", "$"+again)
	k.label(done)
}
