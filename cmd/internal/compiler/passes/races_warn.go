package passes

import (
	"fmt"
	"slices"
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
	memberRaceCause   = "several t of one call of Together race, as they store to one element of %s at %s: " + memberRaceAdvice
	memberRaceWarning = "%s: warning: the index into %s comes from data, and if two t have the same one they race: add integers with sync/atomic" +
		"; if they never do, spell the assignment out, as x[k] = x[k] + y"
	collisionWarning = "%s: warning: t %d and t %d have the same index into %s, and so race: give each t an element and combine those in a later call, or add integers with sync/atomic" +
		"; if only one of them ever comes here, spell the assignment out, as x[k] = x[k] + y"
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

// warnOfCollisions notes each += and its kin whose index depends on t, and yet is the same for two, as in sums[t/32] += x.
func warnOfCollisions(f *ir.Func) {
	flow, regionOf, members := f.Flow(), ir.RegionOf(f.Regions()), ir.NewTabulation(ir.Member)
	fromMember := forwardSlice(f, func(v *ir.Value) bool { return v.Op == ir.Member })
	for v := range f.Values {
		statement := f.Statements[v]
		if statement == nil || statement.Update == "" || regionOf[v.Block] == nil || !v.Mem.Space.IsCommon() || !fromMember[v.Args[0]] {
			continue
		}
		firstAt := map[uint64]int{}
		for t, place := range members.Of(partOfMember(v.Args[0], fromMember)) {
			if !mayReach(flow, members, v.Block, t) {
				continue
			}
			if first, isTaken := firstAt[place]; isTaken {
				f.Warnings = append(f.Warnings, fmt.Sprintf(collisionWarning, statement.Update, first, t, v.Mem.Name))
				break
			}
			firstAt[place] = t
		}
	}
}

// partOfMember strips an offset of the terms and factors that all members share.
func partOfMember(offset *ir.Value, fromMember valueSet) *ir.Value {
	_, isScaled := offset.Factor()
	own := slices.DeleteFunc(slices.Clone(offset.Args), func(arg *ir.Value) bool { return !fromMember[arg] })
	if len(own) == 1 && (isScaled || offset.Op == ir.Add || offset.Op == ir.Index) {
		return partOfMember(own[0], fromMember)
	}
	return offset
}

// mayReach reports whether member t passes those branches on the way to b that depend on t alone.
func mayReach(flow *ir.Flow, members *ir.Tabulation, b *ir.Block, t int) bool {
	for ; b != nil; b = flow.Parent(b) {
		if len(b.Preds) != 1 || b.Preds[0].Cond == nil {
			continue
		}
		if taken := members.Of(b.Preds[0].Cond); taken != nil && (ir.Entry(taken, t) != 0) != (b.Preds[0].Succs[0] == b) {
			return false
		}
	}
	return true
}
