// Package vector is the back end for a CPU's vector unit. It vectorizes across items, as ISPC does across
// program instances: each item has a lane of 32 bits. It is written once for any code.Machine.
//
// All lanes go through the blocks in one order, and a mask says which are active there. Only memory, phis
// and checks heed the mask: arithmetic is done in every lane. A uniform value, which is the same for all items,
// is held in every lane too, but a branch on it is a real branch. What is the same for a whole call is computed once.
//
// Control flow is in linearize.go, control.go, unswitch.go, interleave.go, refill.go, together.go and nesting.go. Memory is in groups.go,
// predict.go, strided.go, permuted.go, narrow.go, gather.go, gather_fields.go, scatter.go, memory.go, locals.go, log.go and sums.go. The other files lower arithmetic to operations on lanes.
package vector

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/lockstep/lockstep/cmd/internal/compiler/divergence"
	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/cmd/internal/compiler/passes"
	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

// Kernel is a kernel that has been analysed for all machines.
type Kernel struct {
	*linearization
	rangeOf    func(*ir.Value) passes.Range
	invariants passes.Invariants
	deferrable map[*ir.Value]bool
	entered    map[*ir.Block]*ir.Value // see ir.Func.Entered
	byLane     *ir.Tabulation
	// narrowsAtPolls means that a poll ends the lanes above one that has failed.
	narrowsAtPolls bool
	// Tables are those whose Places follow the handles'.
	Tables []*ir.Memory
	// UsesSpecialUnit means that the frame must have the special function unit's table.
	UsesSpecialUnit bool
	// Refills means that the lanes take their items one by one, as the frame's Places say.
	Refills bool
	// HasLog means that a log must come before the frame.
	HasLog bool
	// IsFallback is for the caller to set, of a version that seldom runs and so had better be small.
	IsFallback bool
}

// Analyse takes a kernel that has been through all the passes, and changes it.
func Analyse(f *ir.Func) *Kernel {
	passes.IfConvertInvariants(f)
	k := &Kernel{linearization: linearize(f), rangeOf: passes.Ranges(f), invariants: passes.Invariants{}, Tables: f.Used(ir.Table)}
	k.Refills, k.deferrable, k.narrowsAtPolls = f.Has(ir.Take), passes.DeferrableAtomics(f), k.canFail && f.Has(ir.Poll)
	k.entered, k.byLane = f.Entered(), ir.NewTabulation(ir.Lane)
	for v := range f.Values {
		k.UsesSpecialUnit = k.UsesSpecialUnit || v.Op.IsSpecial()
		k.HasLog = k.HasLog || v.Op.IsAtomic() && v.Mem.Space == ir.Buffer || v.Op == ir.Tally || v.Op == ir.Reserve
	}
	return k
}

// Lower gives the kernel's code for a machine.
func (k *Kernel) Lower(machine *code.Machine) *code.Func {
	l := &lowering{Kernel: k, words: newWords(machine), takenSide: map[*ir.Block]*ir.Block{}, locals: map[*ir.Memory]int64{}}
	l.frameBytes = int64(kernelabi.PlaceAt(int(k.f.Args.Size), len(k.f.Handles)+len(k.Tables)))
	l.laneOffsets, l.laneData = l.reserve(2*machine.Bytes()), l.reserve(2*machine.Bytes())
	l.startRunningSums()
	l.unswitch(k.f.Blocks[0], 0)
	l.endRunningSums()
	return l.Finish(machine, l.reserve(0))
}

type lowering struct {
	*Kernel
	*words

	*writing

	// takenSide has the side that the version in hand takes at each branch that has been unswitched.
	takenSide map[*ir.Block]*ir.Block
	// work counts the instructions of the IR in that version.
	work int

	sums         []*runningSum
	runningSumOf map[*ir.Value]*runningSum

	frameBytes            int64
	locals                map[*ir.Memory]int64
	laneOffsets, laneData int64 // for what goes lane by lane
	quadOffsets           int64 // likewise, for what may come between the steps of that
	bounce, bounceBytes   int64
}

// writing is the state of one walk through the blocks.
type writing struct {
	at     *ir.Block
	active lanes
	// place is each lane's item less the call's first.
	place *code.Value
	// wholeVector is the mask of the lanes that have an item which has not failed. It is nearly always full.
	wholeVector *code.Value
	// inMainLoop means that the vector is full, and that its items pass the checks which have been hoisted.
	inMainLoop bool
	// isInterleaved means that a second vector will go along. Where some lane is active, it may then be the other's.
	isInterleaved bool
	// hasMark means that a store has taken the one register from which to prefetch throughout.
	hasMark bool
	// keptOpen is the number of regions in which there is more to write after the part in hand.
	keptOpen int

	values    map[*ir.Value]value
	texels    map[*ir.Value][]*code.Value
	phis      map[*ir.Value]*variable
	liveOuts  map[*ir.Value]liveOut
	arrivals  map[*ir.Block]*arrival
	endings   map[*ir.Block]lanes
	loopMasks map[*divergence.Loop]*code.Variable
	walks     map[*divergence.Loop]*walks
}

func (l *lowering) startWriting() {
	l.writing = &writing{
		active: lanes{l.truth(true), true},
		values: map[*ir.Value]value{}, texels: map[*ir.Value][]*code.Value{}, phis: map[*ir.Value]*variable{},
		arrivals: map[*ir.Block]*arrival{}, endings: map[*ir.Block]lanes{}, loopMasks: map[*divergence.Loop]*code.Variable{}, walks: map[*divergence.Loop]*walks{},
	}
	l.findLiveOuts()
}

// reserve gives whole lines of the frame.
func (l *lowering) reserve(bytes int64) (offset int64) {
	offset = (l.frameBytes + kernelabi.LineBytes - 1) &^ (kernelabi.LineBytes - 1)
	l.frameBytes = offset + bytes
	return offset
}

// roomFor is where a variable lies in the frame.
func (l *lowering) roomFor(variable *ir.Memory, bytes int64) int64 {
	if _, has := l.locals[variable]; !has {
		l.locals[variable] = l.reserve(bytes)
	}
	return l.locals[variable]
}

// placeOf is where the frame has a memory's kernelabi.Place.
func (l *lowering) placeOf(memory *ir.Memory) int64 {
	return int64(kernelabi.PlaceAt(int(l.f.Args.Size), slices.Index(slices.Concat(l.f.Handles, l.Tables), memory)))
}

// frameInteger reads 64 bits that never change.
func (l *lowering) frameInteger(offset int64) value {
	return value{l.emitAt(code.FrameWord, offset), l.emitAt(code.FrameWord, offset+4)}
}

// inFrame is the address of a place there.
func (l *lowering) inFrame(offset int64) value {
	return l.add64(l.frameInteger(int64(unsafe.Offsetof(kernelabi.Frame{}.Self))), l.u64(uint64(offset)))
}

func (l *lowering) firstItem() value {
	return l.frameInteger(int64(unsafe.Offsetof(kernelabi.Frame{}.First)))
}

func (l *lowering) instructions(list []*ir.Value) {
	groups, done := l.findGroups(list), map[*ir.Value]bool{}
	defer l.NextStep()
	for _, v := range list {
		l.NextStep()
		l.limitNesting()
		switch g := groups[v]; {
		case g == nil:
			l.instruction(v)
		case v.Op == ir.Store && v == g.last:
			l.storeGroup(g)
		case v.Op == ir.Load && !done[v]:
			for i, x := range l.loadGroup(g) {
				l.define(g.accesses[i], x)
				done[g.accesses[i]] = true
			}
		}
	}
}

func (l *lowering) instruction(v *ir.Value) {
	switch v.Op {
	case ir.Item:
		l.define(v, value{l.add(l.firstItem().low, l.place), l.firstItem().high})
	case ir.Lane:
		l.define(v, l.extend(l.laneNumbers()))
	case ir.Enter:
		l.enter(v)
	case ir.Join:
		l.skipIfLanesAreMissing()
	case ir.Length:
		l.define(v, l.frameInteger(kernelabi.FrameBytes+v.Mem.At+8))
	case ir.Address:
		l.define(v, l.addressOf(v.Mem))
	case ir.Load:
		l.define(v, l.load(v))
	case ir.Store:
		l.store(v)
	case ir.Tally:
		l.tally(v)
	case ir.Reserve:
		l.define(v, l.reserveSlots(v.Mem))
	case ir.Sample:
		l.texels[v] = l.sample(v.Mem, l.needed(v), l.value(v.Args[0]).low, l.value(v.Args[1]).low)
	case ir.Channel:
		l.define(v, value{low: l.texels[v.Args[0]][v.Imm]})
	case ir.Check:
		if !l.inMainLoop || !l.isHoistedCheck(v) {
			l.check(l.value(v.Args[0]).low, v.Imm)
		}
	case ir.Index:
		if !l.inMainLoop || !l.isHoistedCheck(v) {
			l.check(l.isInRange(v.Args[0], v.Args[1]), v.Imm)
		}
		l.define(v, l.value(v.Args[0]))
	case ir.Claim:
		l.claim(l.value(v.Args[0]).low, v.Imm)
	case ir.Poll:
		l.poll(int(v.Imm))
	case ir.Take:
		l.define(v, l.take(l.value(v.Args[0]).low))
	default:
		switch {
		case v.Op.IsArithmetic():
			l.define(v, l.arithmetic(v))
		case v.Op == ir.AtomicAdd && v.Mem.Space == ir.Shared:
			l.addToShared(v)
		case v.Op.IsAtomic():
			l.atomic(v)
		default:
			panic(fmt.Sprint("vector: no rule for ", v.Op))
		}
	}
}

// isInRange is one comparison for the item's own number, since the rest is done once for the call.
func (l *lowering) isInRange(index, length *ir.Value) *code.Value {
	limit := l.value(length)
	if l.f.Cooperates || !countsItems(index) || !l.IsInvariant(limit.low) || !l.IsInvariant(limit.high) {
		return l.compareIntegers(ir.LessU, index, length)
	}
	return l.lessS(l.place, l.placesBelow(index, limit))
}

// placesBelow counts the call's items for which an index that counts them is less than limit.
func (l *lowering) placesBelow(index *ir.Value, limit value) *code.Value {
	first := l.ofFirstItem(index)
	left, most := l.sub64(limit, first), l.u64(kernelabi.CallItems)
	count := l.choose(l.less64(left, most, false), left.low, most.low)
	return l.keep(l.less64(first, limit, false), count)
}
