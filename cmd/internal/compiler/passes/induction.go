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

// countedExit is a branch that stays in its loop while counter + lead < bound,
// where the counter goes up by one in each iteration and the bound does not change.
type countedExit struct {
	block   *ir.Block
	counter *ir.Value
	lead    int
}

func findCountedExit(loop *ir.Loop) *countedExit {
	for _, b := range loop.Blocks {
		if b.Cond == nil || b.Cond.Op != ir.LessS && b.Cond.Op != ir.LessU || loop.Has[b.Succs[1]] || loop.Has[b.Cond.Args[1].Block] {
			continue
		}
		exit := &countedExit{block: b, counter: b.Cond.Args[0]}
		if exit.counter.Op == ir.Add && exit.counter.Args[1].IsConst(1) {
			exit.counter, exit.lead = exit.counter.Args[0], 1
		}
		if countsByOne(loop, exit.counter) {
			return exit
		}
	}
	return nil
}

func countsByOne(loop *ir.Loop, phi *ir.Value) bool {
	if phi.Op != ir.Phi || phi.Block != loop.Header {
		return false
	}
	for i, next := range phi.Args {
		if loop.Has[loop.Header.Preds[i]] && (next.Op != ir.Add || next.Args[0] != phi || !next.Args[1].IsConst(1)) {
			return false
		}
	}
	return true
}
