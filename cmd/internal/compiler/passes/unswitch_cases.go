package passes

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

const (
	minCases, maxCases = 3, 16
	// maxCaseGrowth is how many times as long the kernel may become.
	maxCaseGrowth = 2
)

// unswitchCases gives each case of a switch on an argument its own copy of what comes before and after, if that is short.
// What a case leaves constant or unused is then known throughout.
//
//	switch a.Shape { case 0: p = A; case 1: p = B; ... }      →      switch a.Shape { case 0: store Out A; case 1: store Out B; ... }
//	store Out p
func unswitchCases(f *ir.Func) {
	size := ir.Size(f.Blocks)
	argument, cases := largestSwitch(f)
	if len(cases) < minCases || len(cases) > maxCases || !casesMeet(f, argument) || !mayUnswitch(f) {
		return
	}
	trial := f.Clone()
	for _, c := range cases {
		specialize(trial, *argument, trial.Const(argument.Type, c))
		if ir.Size(trial.Blocks) > maxCaseGrowth*size {
			return
		}
	}
	*f = *trial
	propagateRanges(f)
	mem2reg(f, 1)
}

// largestSwitch gives the argument that branches compare with the most constants, and those.
func largestSwitch(f *ir.Func) (argument *ir.Value, cases []uint64) {
	casesOf := map[*ir.Value][]uint64{}
	for v := range f.Values {
		if v.Op != ir.Equal || !isArgument(v.Args[0]) || v.Args[1].Op != ir.Const {
			continue
		}
		tested, c := v.Args[0], v.Args[1].Imm
		if !slices.Contains(casesOf[tested], c) {
			casesOf[tested] = append(casesOf[tested], c)
		}
		if len(casesOf[tested]) > len(cases) {
			argument, cases = tested, casesOf[tested]
		}
	}
	return argument, cases
}

// casesMeet reports whether the cases of a switch that is in no loop meet again, and one brings a value that the arguments alone give.
func casesMeet(f *ir.Func, argument *ir.Value) bool {
	flow := f.Flow()
	loopOf, invariants := flow.Innermost(), Invariants{}
	hasInvariantOperand := func(phi *ir.Value) bool { return slices.ContainsFunc(phi.Args, invariants.Has) }
	return slices.ContainsFunc(f.Blocks, func(b *ir.Block) bool {
		if len(b.Preds) < minCases || !slices.ContainsFunc(b.Phis(), hasInvariantOperand) || loopOf[b] != nil {
			return false
		}
		test := flow.Parent(b).Cond
		return test != nil && test.Op == ir.Equal && test.Args[0] == argument
	})
}

// specialize makes a copy in which an argument is a constant. The cleanups drop the other cases there, and that one in the original.
func specialize(f *ir.Func, argument ir.Value, constant *ir.Value) {
	entry := f.Blocks[0]
	at := slices.IndexFunc(entry.Values, func(v *ir.Value) bool { return isArgument(v) && v.Imm == argument.Imm && v.Cell == argument.Cell })
	if at < 0 { // the earlier cases have left no use of it
		return
	}
	u := unswitch(f)
	u.require(u.add(ir.Equal, u.invariant(entry.Values[at]), constant))
	u.copyOf[entry].Values[at].ReplaceWith(constant)
	u.finish()
}
