package passes

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// unrollPeriodicLoops unrolls a loop in which a variable goes round a short cycle, so that it is constant in each copy.
//
//	for ; k < n; k++ {                             for ; k+1 < n; k += 2 { even(); odd() }
//	    if isOdd { odd() } else { even() }    →    and then the old loop, for what remains
//	    isOdd = !isOdd
//	}
//
// A generator's place in its block of four words is such a variable: only one copy in four then makes a block.
func unrollPeriodicLoops(f *ir.Func) {
	if f.Cooperates {
		for _, loop := range f.Flow().Loops() {
			carryThirds(f, loop)
		}
		f.ElideCopies()
	}
	unrollOnce(f, byPeriod)
}

// carryThirds makes such a variable of each (k+c) % 3, in a loop around calls of Together. That is
// how a wavefront picks its three latest diagonals, whose addresses are then constants in each copy.
//
//	for k := range n { use(rows[k%3]) }     →     for r := 0; ...; r = (r == 2 ? 0 : r+1) { use(rows[r]) }
func carryThirds(f *ir.Func, loop *ir.Loop) {
	header := loop.Header
	if len(header.Preds) != 2 || loop.Has[header.Preds[0]] || !slices.ContainsFunc(loop.Blocks, forks) {
		return
	}
	constant := func(n int64) *ir.Value { return f.Const(ir.I64, uint64(n)) }
	for _, b := range loop.Blocks {
		for _, v := range slices.Clone(b.Values) {
			first, isCounted := firstThird(loop, v)
			if !isCounted {
				continue
			}
			third := f.Append(header, ir.Value{Op: ir.Phi, Type: ir.I64, Pos: v.Pos})
			header.Values = slices.Insert(header.Values[:len(header.Values)-1], 0, third)
			inLatch := func(op ir.Op, typ ir.Type, args ...*ir.Value) *ir.Value {
				return f.Append(header.Preds[1], ir.Value{Op: op, Type: typ, Args: args, Pos: v.Pos})
			}
			next := inLatch(ir.Select, ir.I64, inLatch(ir.Equal, ir.Bool, third, constant(2)), constant(0), inLatch(ir.Add, ir.I64, third, constant(1)))
			third.Args = []*ir.Value{constant(first), next}
			v.Op, v.Args, v.Imm = ir.Copy, []*ir.Value{third}, 0
		}
	}
}

func forks(b *ir.Block) bool { return b.Cond != nil && b.Cond.Op == ir.Fork }

// firstThird gives what v is in the first iteration, if it is (k+c) % 3 and k counts up from a constant. Such a k never wraps.
func firstThird(loop *ir.Loop, v *ir.Value) (first int64, isCounted bool) {
	if v.Op != ir.RemU || v.Type != ir.I64 || !v.Args[1].IsConst(3) {
		return 0, false
	}
	counter := v.Args[0]
	if counter.Op == ir.Add && counter.Args[1].Op == ir.Const {
		counter, first = counter.Args[0], counter.Args[1].Int()
	}
	if step := stepOf(loop, counter); step == nil || !step.IsConst(1) || counter.Args[0].Op != ir.Const {
		return 0, false
	}
	first += counter.Args[0].Int()
	return first % 3, first >= 0
}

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
		for _, n := range []int{1, 2, 3, maxPeriod} {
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
