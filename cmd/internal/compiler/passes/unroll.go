package passes

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

const (
	maxUnrolledTrips = 17   // 16 iterations, and a last test
	maxUnrolledSize  = 2000 // instructions in one loop
	maxPeriodSize    = 3000
	// No loop is unrolled once the kernel has this many instructions.
	maxGrownSize = 40_000
	maxNesting   = 4
)

// wholeLoop unrolls a short loop wholly, which makes its indices constant.
func wholeLoop(f *ir.Func, loop *ir.Loop) ring {
	return ring{loop: loop, copies: trips(f, loop, min(maxUnrolledTrips, maxUnrolledSize/max(ir.Size(loop.Blocks), 1)))}
}

// onePeriod unrolls a loop in which a variable goes round a short cycle.
// A generator's place in its block is such a variable: each copy of
// the body then knows which word it draws, and only one in four makes a block.
func onePeriod(f *ir.Func, loop *ir.Loop) ring {
	return ring{loop, period(f, loop), findCountedExit(loop)}
}

func period(f *ir.Func, loop *ir.Loop) int {
	const maxPeriod = 4
	size, r := ir.Size(loop.Blocks), rehearse(f, loop)
	states := [][]*ir.Value{r.carried}
	for len(states) <= 2*maxPeriod && 2*size <= maxPeriodSize {
		if !r.iterate() {
			return 1
		}
		states = append(states, r.carried)
	}
	period := 1
	for phi := range states[0] {
		for _, n := range []int{1, 2, maxPeriod} {
			if repeats(states, phi, n) {
				period = max(period, n)
				break
			}
		}
	}
	if period*size > maxPeriodSize {
		return 1
	}
	return period
}

func repeats(states [][]*ir.Value, phi, period int) bool {
	for i := range states {
		if states[i][phi] == nil || states[i][phi] != states[i%period][phi] {
			return false
		}
	}
	return true
}

// unrollShortLoops goes from the inner loops outward.
func unrollShortLoops(f *ir.Func) {
	for range maxNesting {
		if !unrollOnce(f, wholeLoop) {
			return
		}
	}
}

// unrollOnce makes rings of the loops that ask for it, if none inside them does.
// What is constant in each copy is left to propagate, which also opens the ring
// of a loop that has been unrolled wholly.
func unrollOnce(f *ir.Func, choose func(*ir.Func, *ir.Loop) ring) (changed bool) {
	var rings []ring
	loopOf, size := map[*ir.Block]*ir.Loop{}, ir.Size(f.Blocks)
	for _, loop := range f.Flow().Loops() {
		if size > maxGrownSize || slices.ContainsFunc(loop.Blocks, func(b *ir.Block) bool { return loopOf[b] != nil }) {
			continue
		}
		if r := choose(f, loop); r.copies > 1 {
			rings = append(rings, r)
			size += r.copies * ir.Size(loop.Blocks)
			for _, b := range loop.Blocks {
				loopOf[b] = loop
			}
		}
	}
	if len(rings) == 0 {
		return false
	}
	for _, r := range rings {
		demotePhis(f, r.loop.Header)
	}
	demoteResults(f, loopOf)
	for _, r := range rings {
		r.build(f)
	}
	promoteAll(f, 1)
	propagate(f)
	promoteAll(f, 1)
	return true
}
