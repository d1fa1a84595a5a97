package passes

import (
	"fmt"
	"strings"
	"sync"

	"github.com/lockstep/lockstep/cmd/internal/compiler/divergence"
	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/kernelabi/layout"
)

const (
	raceAdvice  = "add floats to a reduce.Tally and integers with sync/atomic, keep extremes with reduce.AtomicMin and AtomicMax, or append to a reduce.List"
	raceCause   = "it races with a lower item, as both store to one element of %s at %s: " + raceAdvice
	raceWarning = "%s: warning: the index into %s comes from data, and if two items have the same one they race: " + raceAdvice +
		"; if they never do, spell the assignment out, as x[k] = x[k] + y"

	memberRaceAdvice  = "give each t an element of an array and combine those after the call, add integers with sync/atomic, or give each t a generator of its own"
	memberRaceCause   = "the calls of Together race, as several t store to one element of %s at %s: " + memberRaceAdvice
	memberRaceWarning = "%s: warning: the index into %s comes from data, and if two t have the same one they race: add integers with sync/atomic" +
		"; if they never do, spell the assignment out, as x[k] = x[k] + y"
)

// warnOfUpdates notes each += and its kin whose index comes from data, as in bins[b]++. Only a test can tell whether items meet there.
// Random numbers count as data, and so do a float that is cut to an integer, and what a branch on data chooses.
func warnOfUpdates(f *ir.Func, fromItem valueSet) {
	fromData := forwardSlice(f, func(v *ir.Value) bool {
		scatters := strings.HasPrefix(v.Pos.File, layout.Module+"/philox/") || v.Op == ir.FloatToSigned || v.Op == ir.FloatToUnsigned
		return v.Op == ir.Sample || v.Op == ir.Load && (v.Mem.Space.IsCommon() || v.Mem.Space == ir.Private) || scatters && fromItem[v]
	})
	byBranches := sync.OnceValue(func() *divergence.Analysis {
		return divergence.Analyse(f, func(v *ir.Value) bool { return fromData[v] })
	})
	warnings := map[ir.Space]string{ir.Buffer: raceWarning, ir.Shared: memberRaceWarning}
	for v := range f.Values {
		if statement := f.Statements[v]; statement != nil && statement.Update != "" && v.Mem.Space.IsCommon() && byBranches().VariesAt(v.Args[0], v.Block) {
			f.Warnings = append(f.Warnings, fmt.Sprintf(warnings[v.Mem.Space], statement.Update, v.Mem.Name))
		}
	}
}
