package passes

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// ring is a loop that is to become copies of its body, each leading to the next and the last to the first.
type ring struct {
	loop   *ir.Loop
	copies int
	// If there is an exit, the ring is entered only when the count allows a
	// whole round, and so need not test it. The old loop does what is left.
	exit *countedExit
}

// build is for a loop whose phis and results have been demoted.
func (r ring) build(f *ir.Func) {
	header := r.loop.Header
	bodies := make([]map[*ir.Block]*ir.Block, r.copies)
	for k := range bodies {
		bodies[k] = f.CopyBlocks(r.loop.Blocks)
	}
	start := f.NewBlock()
	for _, previous := range slices.Clone(header.Preds) {
		if !r.loop.Has[previous] {
			previous.Unlink(header)
			previous.Jump(start)
		}
	}
	for k, body := range bodies {
		next := start
		if k+1 < len(bodies) {
			next = bodies[k+1][header]
		}
		r.link(f, body, next)
	}
	if r.exit == nil {
		start.Jump(bodies[0][header])
		return
	}
	whole, rest := f.Branch(start, r.allowsWholeRound(f, start))
	whole.Jump(bodies[0][header])
	rest.Jump(header)
	for _, body := range bodies[:r.copies-r.exit.lead] {
		body[r.exit.block].Cond = f.Bool(true)
	}
	r.splitExits(f)
}

// link gives a copy of the body its edges.
func (r ring) link(f *ir.Func, copyOf map[*ir.Block]*ir.Block, nextIteration *ir.Block) {
	for _, b := range r.loop.Blocks {
		for _, next := range b.Succs {
			switch {
			case next == r.loop.Header:
				copyOf[b].Jump(nextIteration)
			case r.loop.Has[next]:
				copyOf[b].Succs = append(copyOf[b].Succs, copyOf[next])
			default:
				exit := f.NewBlock()
				copyOf[b].Jump(exit)
				exit.Jump(next)
			}
		}
	}
	for _, b := range r.loop.Blocks[1:] { // in their old order, which is that of their phis' arguments
		for _, previous := range b.Preds {
			copyOf[b].Preds = append(copyOf[b].Preds, copyOf[previous])
		}
	}
}

// splitExits keeps the old loop from branching straight to what are now joins.
func (r ring) splitExits(f *ir.Func) {
	for _, b := range r.loop.Blocks {
		for i, next := range b.Succs {
			if !r.loop.Has[next] {
				exit := f.NewBlock()
				exit.Preds, exit.Succs = []*ir.Block{b}, []*ir.Block{next}
				b.Succs[i], next.Preds[slices.Index(next.Preds, b)] = exit, exit
			}
		}
	}
}

// allowsWholeRound is counter + copies − 1 < bound, written so that nothing can overflow.
func (r ring) allowsWholeRound(f *ir.Func, b *ir.Block) *ir.Value {
	add := func(op ir.Op, args ...*ir.Value) *ir.Value {
		return f.Append(b, ir.Value{Op: op, Type: op.ResultType(args), Args: args})
	}
	// The counter is now a load, and the bound may be one, as it may be another ring's result.
	counter, bound := f.Append(b, loadOf(f, r.exit.counter.Mem, r.exit.counter.Type)), r.exit.block.Cond.Args[1]
	if r.loop.Has[bound.Block] {
		bound = f.Append(b, loadOf(f, bound.Mem, bound.Type))
	}
	t, spare := bound.Type, uint64(r.copies-1)
	less, greatest, least := r.exit.block.Cond.Op, ir.MaxS, t.SignBit()
	if less == ir.LessU {
		greatest, least = ir.MaxU, 0
	}
	lowered := add(ir.Sub, add(greatest, bound, f.Const(t, least+spare)), f.Const(t, spare))
	return add(less, counter, lowered)
}
