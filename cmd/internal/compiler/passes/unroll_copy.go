package passes

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// unrolling is a loop that is to become copies of its body, each leading to the next and the last to the first.
type unrolling struct {
	loop   *ir.Loop
	copies int
	// If there is an exit, the copies are entered only when the count allows a whole
	// round, and so need not test it. The old loop stays, as the remainder loop.
	exit *countedExit
}

// build is for a loop whose phis and live-out values have been demoted.
func (u unrolling) build(f *ir.Func) {
	header := u.loop.Header
	bodies := make([]map[*ir.Block]*ir.Block, u.copies)
	for k := range bodies {
		bodies[k] = f.CopyBlocks(u.loop.Blocks)
	}
	start := f.NewBlock()
	for _, previous := range slices.Clone(header.Preds) {
		if !u.loop.Has[previous] {
			previous.Unlink(header)
			previous.Jump(start)
		}
	}
	for k, body := range bodies {
		next := start
		if k+1 < len(bodies) {
			next = bodies[k+1][header]
		}
		u.link(f, body, next)
	}
	if u.exit == nil {
		start.Jump(bodies[0][header])
		return
	}
	whole, rest := f.Branch(start, u.allowsWholeRound(f, start))
	whole.Jump(bodies[0][header])
	rest.Jump(header)
	for _, body := range bodies[:u.copies-u.exit.lead] {
		body[u.exit.block].Cond = f.Bool(true)
	}
	u.splitExits(f)
}

// link gives a copy of the body its edges.
func (u unrolling) link(f *ir.Func, copyOf map[*ir.Block]*ir.Block, nextIteration *ir.Block) {
	for _, b := range u.loop.Blocks {
		for _, next := range b.Succs {
			switch {
			case next == u.loop.Header:
				copyOf[b].Jump(nextIteration)
			case u.loop.Has[next]:
				copyOf[b].Succs = append(copyOf[b].Succs, copyOf[next])
			default:
				exit := f.NewBlock()
				copyOf[b].Jump(exit)
				exit.Jump(next)
			}
		}
	}
	for _, b := range u.loop.Blocks[1:] { // in their old order, which is that of their phis' arguments
		for _, previous := range b.Preds {
			copyOf[b].Preds = append(copyOf[b].Preds, copyOf[previous])
		}
	}
}

// splitExits keeps the old loop from branching straight to what are now joins.
func (u unrolling) splitExits(f *ir.Func) {
	for _, b := range u.loop.Blocks {
		for i, next := range b.Succs {
			if !u.loop.Has[next] {
				exit := f.NewBlock()
				exit.Preds, exit.Succs = []*ir.Block{b}, []*ir.Block{next}
				b.Succs[i], next.Preds[slices.Index(next.Preds, b)] = exit, exit
			}
		}
	}
}

// allowsWholeRound is counter + copies − 1 < bound, written so that nothing can overflow.
func (u unrolling) allowsWholeRound(f *ir.Func, b *ir.Block) *ir.Value {
	add := func(op ir.Op, args ...*ir.Value) *ir.Value {
		return f.Append(b, ir.Value{Op: op, Type: op.ResultType(args), Args: args})
	}
	// The counter is now a load, and the bound may be one, as it may be another unrolled loop's result.
	counter, bound := f.Append(b, loadOf(f, u.exit.counter.Mem, u.exit.counter.Type)), u.exit.block.Cond.Args[1]
	if u.loop.Has[bound.Block] {
		bound = f.Append(b, loadOf(f, bound.Mem, bound.Type))
	}
	t, spare := bound.Type, uint64(u.copies-1)
	less, greatest, least := u.exit.block.Cond.Op, ir.MaxS, t.SignBit()
	if less == ir.LessU {
		greatest, least = ir.MaxU, 0
	}
	lowered := add(ir.Sub, add(greatest, bound, f.Const(t, least+spare)), f.Const(t, spare))
	return add(less, counter, lowered)
}
