package passes

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

const (
	// Each load that is moved holds registers until its old place.
	maxBatchedWords = 12
	// The work between two loads is at most so many blocks for each branch. Beside more, a wait for memory matters little.
	maxSkippedBlocks = 12
	// An offset is computed early if it takes at most so many steps.
	maxOffsetDepth = 5
)

// batchLoads moves loads up to an earlier one, so that on a GPU they are in flight together. The driver does that only within
// straight code, and never past a store, since buffers may overlap. So a load that passes a store is done again if the two buffers do.
//
//	a = load X[k]                      a = load X[k];  early = load X[k+1]
//	store Y[k] exp(a)        →         store Y[k] exp(a)
//	b = load X[k+1]                    b = early;  if X and Y overlap { b = load X[k+1] }
func batchLoads(f *ir.Func) {
	f.FunnelLoops()
	flow := f.Flow()
	loopOf, isVisited := flow.Innermost(), map[*ir.Block]bool{}
	var repeats []repeat
	for _, b := range f.Blocks {
		if flow.IsCold(b) {
			continue
		}
		// Every item that starts this chain of blocks comes to its end, unless it fails.
		batch := batch{f: f, flow: flow, passesStores: loopOf[b] != nil && len(loopOf[b].Inner) == 0}
		for ; b != nil && !isVisited[b]; b = batch.skipToNext(b, loopOf) {
			isVisited[b] = true
			batch.take(b)
		}
		repeats = append(repeats, batch.repeats...)
	}
	f.ElideCopies()
	for _, r := range repeats {
		r.build(f)
	}
	f.ElideCopies()
	cleanUp(f)
}

type batch struct {
	f    *ir.Func
	flow *ir.Flow
	// passesStores is for an innermost loop. Elsewhere it would not pay to find out whether the buffers overlap.
	passesStores bool

	last     *ir.Value // the load after which the next goes, or nil
	words    int
	isParted bool        // the driver would move no load from here to there
	stores   []*ir.Value // to buffers, since the first load
	repeats  []repeat
}

// repeat is a load that has been done early too, before stores to some other buffers.
type repeat struct {
	load, early *ir.Value
	stored      []*ir.Memory
}

// skipToNext gives the next block of the chain, or nil.
func (t *batch) skipToNext(b *ir.Block, loopOf map[*ir.Block]*ir.Loop) *ir.Block {
	if b.Cond == nil {
		if len(b.Succs) == 0 || len(b.Succs[0].Preds) > 1 {
			return nil
		}
		return b.Succs[0]
	}
	r := regionAfter(t.flow, loopOf, b, maxSkippedBlocks)
	if r == nil || r.join == nil || t.flow.Parent(r.join) != b {
		return nil
	}
	for _, inside := range r.blocks {
		if loopOf[inside] != loopOf[b] {
			return nil
		}
		for _, v := range inside.Values {
			t.pass(v)
		}
	}
	t.isParted = true
	return r.join
}

// pass notes an instruction that later loads would have to pass. One that checks may be what makes them safe.
func (t *batch) pass(v *ir.Value) {
	switch {
	case v.Op == ir.Store && v.Mem.Space != ir.Buffer:
	case v.Op == ir.Store && t.passesStores:
		t.stores, t.isParted = append(t.stores, v), true
	case v.Op.HasEffect():
		t.last = nil
	}
}

func (t *batch) take(b *ir.Block) {
	for _, v := range slices.Clone(b.Values) {
		switch {
		case v.Op != ir.Load || v.Mem.Space != ir.Buffer:
			t.pass(v)
		case t.last != nil && !t.isParted:
			t.last, t.words = v, t.words+v.Type.Bits()/32
		case t.last == nil || t.words >= maxBatchedWords:
			t.last, t.words, t.isParted, t.stores = v, v.Type.Bits()/32, false, nil
		default:
			t.move(v)
		}
	}
}

func (t *batch) move(load *ir.Value) {
	var stored []*ir.Memory
	for _, store := range t.stores {
		switch {
		case store.Mem == load.Mem && !areApart(store, load):
			return
		case store.Mem != load.Mem && !slices.Contains(stored, store.Mem):
			stored = append(stored, store.Mem)
		}
	}
	if !t.canComputeEarly(load.Args[0], maxOffsetDepth) {
		return
	}
	early := t.copyUp(load)
	if t.words += max(load.Type.Bits()/32, 1); stored == nil {
		load.ReplaceWith(early)
	} else {
		t.repeats = append(t.repeats, repeat{load, early, stored})
	}
}

// areApart reports whether two accesses to one buffer plainly share no byte.
func areApart(v, w *ir.Value) bool {
	return v.Args[0] == w.Args[0] && (v.Offset()+v.Cell.Size() <= w.Offset() || w.Offset()+w.Cell.Size() <= v.Offset())
}

// isKnown reports whether a value has been computed by the end of the batch.
func (t *batch) isKnown(v *ir.Value) bool {
	if b := t.last.Block; v.Block == b {
		return slices.Index(b.Values, v) <= slices.Index(b.Values, t.last)
	}
	return v.Op == ir.Const || t.flow.Dominates(v.Block, t.last.Block)
}

func (t *batch) canComputeEarly(v *ir.Value, depth int) bool {
	isSimple := depth > 0 && v.Op.IsArithmetic() && !v.Op.IsDivision() && !v.Type.IsFloat()
	return t.isKnown(v) || isSimple && !slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return !t.canComputeEarly(arg, depth-1) })
}

// copyUp puts a copy of v at the end of the batch, after what that needs. It is left to gvn to drop the later of each pair.
func (t *batch) copyUp(v *ir.Value) *ir.Value {
	copied := t.f.NewValue(*v)
	copied.Args = slices.Clone(v.Args)
	for i, arg := range v.Args {
		if !t.isKnown(arg) {
			copied.Args[i] = t.copyUp(arg)
		}
	}
	b := t.last.Block
	copied.Block, b.Values = b, slices.Insert(b.Values, slices.Index(b.Values, t.last)+1, copied)
	t.last = copied
	return copied
}

func (r repeat) build(f *ir.Func) {
	overlaps := f.Bool(false)
	entry := f.Blocks[0]
	add := cursor{f: f, block: entry}.op
	ends := func(buffer *ir.Memory) (start, end *ir.Value) {
		start = f.Append(entry, ir.Value{Op: ir.Address, Type: ir.I64, Mem: buffer})
		length := f.Append(entry, ir.Value{Op: ir.Length, Type: ir.I64, Mem: buffer})
		return start, add(ir.Add, start, add(ir.Mul, length, f.Int(ir.I64, buffer.Size)))
	}
	for _, stored := range r.stored {
		start, end := ends(r.load.Mem)
		otherStart, otherEnd := ends(stored)
		overlaps = add(ir.Or, overlaps, add(ir.And, add(ir.LessU, start, otherEnd), add(ir.LessU, otherStart, end)))
	}

	b := r.load.Block
	rest := f.Split(b, slices.Index(b.Values, r.load))
	again, apart := f.Branch(b, overlaps)
	again.Jump(rest)
	apart.Jump(rest)
	late := f.Append(again, *r.load)
	*r.load = ir.Value{ID: r.load.ID, Op: ir.Phi, Type: late.Type, Args: []*ir.Value{late, r.early}, Block: rest, Pos: late.Pos}
}
