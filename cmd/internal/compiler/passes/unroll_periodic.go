package passes

import "github.com/lockstep/lockstep/cmd/internal/compiler/ir"

// unrollPeriodicLoops unrolls a loop in which a variable goes round a short cycle, so that it is constant in each copy.
//
//	for ; k < n; k++ {                             for ; k+1 < n; k += 2 { even(); odd() }
//	    if isOdd { odd() } else { even() }    →    and then the old loop, for what remains
//	    isOdd = !isOdd
//	}
//
// A generator's place in its block of four words is such a variable: only one copy in four then makes a block.
func unrollPeriodicLoops(f *ir.Func) { unrollOnce(f, byPeriod) }

// maxPeriodSize is the most instructions in all the copies of one loop.
const maxPeriodSize = 3000

func byPeriod(f *ir.Func, loop *ir.Loop) unrolling {
	return unrolling{loop: loop, copies: period(f, loop), exit: findCountedExit(loop)}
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
