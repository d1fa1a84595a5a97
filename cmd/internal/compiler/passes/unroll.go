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

// fully unrolls a short loop, which makes its indices constant.
//
//	for k := range 3 { sum += v[k] }     →     sum += v[0]; sum += v[1]; sum += v[2]
func fully(f *ir.Func, loop *ir.Loop) unrolling {
	return unrolling{loop: loop, copies: maxTripCount(f, loop, min(maxUnrolledTrips, maxUnrolledSize/max(ir.Size(loop.Blocks), 1)))}
}

// byPeriod unrolls a loop in which a variable goes round a short cycle, so that it is constant in each copy.
//
//	for ; k < n; k++ {                             for ; k+1 < n; k += 2 { even(); odd() }
//	    if isOdd { odd() } else { even() }    →    and then the old loop, for what remains
//	    isOdd = !isOdd
//	}
//
// A generator's place in its block of four words is such a variable: only one copy in four then makes a block.
func byPeriod(f *ir.Func, loop *ir.Loop) unrolling {
	return unrolling{loop, period(f, loop), findCountedExit(loop)}
}

func period(f *ir.Func, loop *ir.Loop) int {
	const maxPeriod = 4
	size, s := ir.Size(loop.Blocks), simulate(f, loop)
	states := [][]*ir.Value{s.carried}
	for len(states) <= 2*maxPeriod && 2*size <= maxPeriodSize {
		if !s.iterate() {
			return 1
		}
		states = append(states, s.carried)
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
		if !unrollOnce(f, fully) {
			return
		}
	}
}

// unrollOnce unrolls each loop for which choose wants several copies, unless it does so for a loop inside.
// What is constant in each copy is left to propagateRanges, which also drops the back edge of a loop that is fully unrolled.
func unrollOnce(f *ir.Func, choose func(*ir.Func, *ir.Loop) unrolling) (changed bool) {
	var unrollings []unrolling
	loopOf, size := map[*ir.Block]*ir.Loop{}, ir.Size(f.Blocks)
	for _, loop := range f.Flow().Loops() {
		if size > maxGrownSize || slices.ContainsFunc(loop.Blocks, func(b *ir.Block) bool { return loopOf[b] != nil }) {
			continue
		}
		if u := choose(f, loop); u.copies > 1 {
			unrollings = append(unrollings, u)
			size += u.copies * ir.Size(loop.Blocks)
			for _, b := range loop.Blocks {
				loopOf[b] = loop
			}
		}
	}
	if len(unrollings) == 0 {
		return false
	}
	for _, u := range unrollings {
		demotePhis(f, u.loop.Header)
	}
	demoteLiveOuts(f, loopOf)
	for _, u := range unrollings {
		u.build(f)
	}
	mem2reg(f, 1)
	propagateRanges(f)
	mem2reg(f, 1)
	return true
}
