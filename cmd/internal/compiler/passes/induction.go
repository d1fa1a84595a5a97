package passes

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// An induction variable, or counter, is a phi at a loop's header that each iteration raises by a constant.

// No item does 2^57 additions, which would take years. So a counter of 64 bits
// that takes small steps stays within maxGrowth of its start. It is this that
// shows that Philox's block number never carries into its subsequence.
const (
	maxStep   = 8
	maxGrowth = maxStep << 57
)

// isIncrementOf reports whether v is the phi plus some small steps, on every path.
func isIncrementOf(v, phi *ir.Value, seen map[*ir.Value]bool) bool {
	if v == phi || seen[v] {
		return true
	}
	seen[v] = true
	isOther := func(arg *ir.Value) bool { return !isIncrementOf(arg, phi, seen) }
	switch v.Op {
	case ir.Add:
		return v.Args[1].Op == ir.Const && v.Args[1].Imm <= maxStep && isIncrementOf(v.Args[0], phi, seen)
	case ir.Select:
		return !slices.ContainsFunc(v.Args[1:], isOther)
	case ir.Phi:
		return !slices.ContainsFunc(v.Args, isOther)
	}
	return false
}

// boundCounter narrows what is known of a phi at a loop's header, if it is such a counter.
func (k *facts) boundCounter(phi *ir.Value, known fact) fact {
	var start fact
	for i, previous := range phi.Block.Preds {
		switch {
		case !k.flow.IsBackEdge(previous, phi.Block) && k.reached[previous.ID]:
			start = start.join(k.at(phi.Args[i], previous))
		case k.flow.IsBackEdge(previous, phi.Block) && !isIncrementOf(phi.Args[i], phi, map[*ir.Value]bool{}):
			return known
		}
	}
	if phi.Type != ir.I64 || start.hi > math.MaxInt64-2*maxGrowth {
		return known
	}
	return known.within(start.lo, start.hi+maxGrowth)
}

// countedExit is a branch that ends its loop once a counter, plus so many steps, comes to a bound that does not change.
type countedExit struct {
	block   *ir.Block
	counter *ir.Value
	step    int64
	lead    int // 1 if the test is of the next iteration's counter, and else 0
	// side is the counter's place in the comparison, and stays is the result with which the loop goes on.
	side  int
	stays bool
}

func (e *countedExit) bound() *ir.Value { return e.block.Cond.Args[1-e.side] }

func findCountedExit(loop *ir.Loop) *countedExit {
	const longestStep = 1 << 16
	for _, b := range loop.Blocks {
		if b.Cond == nil || b.Cond.Op != ir.LessS && b.Cond.Op != ir.LessU || loop.Has[b.Succs[0]] == loop.Has[b.Succs[1]] {
			continue
		}
		for side, tested := range b.Cond.Args {
			exit := &countedExit{block: b, counter: tested, side: side, stays: loop.Has[b.Succs[0]]}
			if tested.Op == ir.Add {
				exit.counter, exit.lead = tested.Args[0], 1
			}
			step := stepOf(loop, exit.counter)
			if step == nil || step.Op != ir.Const || loop.Has[exit.bound().Block] || exit.lead == 1 && tested.Args[1] != step {
				continue
			}
			exit.step = step.Int()
			mustRise := exit.stays == (side == 0)
			if mustRise == (exit.step > 0) && -longestStep <= exit.step && exit.step <= longestStep {
				return exit
			}
		}
	}
	return nil
}

// stepOf is what each iteration adds to a phi at the loop's header, or nil if that is not always the same.
func stepOf(loop *ir.Loop, phi *ir.Value) (step *ir.Value) {
	if phi.Op != ir.Phi || phi.Block != loop.Header {
		return nil
	}
	for i, next := range phi.Args {
		if !loop.Has[loop.Header.Preds[i]] {
			continue
		}
		if next.Op != ir.Add || next.Args[0] != phi || loop.Has[next.Args[1].Block] || step != nil && step != next.Args[1] {
			return nil
		}
		step = next.Args[1]
	}
	return step
}
