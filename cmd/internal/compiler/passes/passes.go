// Package passes is the optimizer. Each pass rewrites a kernel's IR in place, and none changes a bit
// of what the kernel computes, or which item fails where. ../README.md says how to add one.
//
// Each pass has a file, which opens with its work on a few lines of code, and cases in testdata.
// Three analyses serve them: value ranges (range_analysis.go), trip counts (tripcount.go) and induction variables (induction.go).
package passes

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// Pass is one rewriting of a function. It must leave the function as ir.Func.Verify wants it.
type Pass struct {
	// Name is what lockstep-gen -ir prints, and the folder of the pass's cases in testdata.
	Name string
	Run  func(*ir.Func)
}

// Shared is the pipeline that follows the front end. Its result is the checked version of a kernel.
var Shared = []Pass{
	{"mem2reg", func(f *ir.Func) { mem2reg(f, 1) }},
	{"privatize", privatizeArrays},
	{"races", insertRaceChecks},
	{"unroll", unrollShortLoops},
	{"vrp", propagateRanges},
	{"unswitch-cases", unswitchCases},
	{"unswitch-aligned", unswitchAligned},
	{"mem2reg-arrays", func(f *ir.Func) { mem2reg(f, maxChoices) }},
	{"unroll-periodic", unrollPeriodicLoops},
	{"unroll", unrollShortLoops}, // again, for the loops that the last pass has made short
	{"enumerate", enumerateMembers},
	{"forward", forwardLoads},
	{"licm", hoistInvariants},
}

// Fast follows package bounds, and makes the most of what the fast version may assume.
var Fast = []Pass{
	{"vrp", propagateRanges},
	{"forward", forwardLoads},
	{"licm", hoistInvariants},
}

// Each back end has a copy of each version, and passes of its own. Those
// from "polls" on count instructions, and look at every access and every float, so a new pass goes before them.
var (
	ForGPU = []Pass{
		{"spread-block", spreadOverBlock},
		{"foldbranches", foldBranches},
		{"divrem", shareDivisions},
		{"divinvariant", lowerInvariantDivisions},
		{"refill", refillLanes},
		{"unswitch-short", unswitchShortLoops},
		{"unroll-partial", unrollInnerLoops},
		{"forward", forwardLoads},
		{"strides", reduceStrides},
		{"narrow", narrowIntegers},
		{"divconst-all", lowerAllConstantDivisions},
		{"hoist", hoistCommon},
		{"batch", batchLoads},
		{"polls", insertPolls},
		{"barriers", placeBarriers},
		{"nans", canonicalizeNaNs},
	}
	// ForCoarse is for a GPU's coarse version, whose threads have their items from the start.
	ForCoarse  = slices.DeleteFunc(slices.Clone(ForGPU), func(p Pass) bool { return p.Name == "refill" })
	ForVectors = []Pass{
		{"foldbranches", foldBranches},
		{"divrem", shareDivisions},
		{"divinvariant", lowerInvariantDivisions},
		{"divconst", lowerConstantDivisions},
		{"refill", refillLanes},
		{"polls", insertPolls},
		{"nans", canonicalizeNaNs},
	}
	ForScalars = []Pass{
		SpreadOverLanes(1),
		{"polls", insertPolls},
		{"nans", canonicalizeNaNs},
	}
)

// cleanups are the cheap passes that cleanUp repeats.
var cleanups = []Pass{
	{"gvn", gvn},
	{"dce", eliminateDeadCode},
	{"simplifycfg", simplifyCFG},
}

// cleanUp runs the cleanups until the function stops shrinking. Most passes end with it, and so need not tidy after themselves.
func cleanUp(f *ir.Func) {
	for size := -1; size != ir.Size(f.Blocks)+len(f.Blocks); {
		size = ir.Size(f.Blocks) + len(f.Blocks)
		for _, pass := range cleanups {
			pass.Run(f)
		}
	}
	f.Renumber()
}

// latest limits a search for something that dominates. The latest are the
// likeliest, and a search of them all would make a pass quadratic.
func latest[T any](candidates []T) []T {
	const searched = 16
	return candidates[max(len(candidates)-searched, 0):]
}
