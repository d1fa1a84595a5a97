package vector

import (
	"unsafe"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/cmd/internal/compiler/passes"
	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"
	"github.com/lockstep/lockstep/internal/kernelabi"
	"github.com/lockstep/lockstep/internal/kernelabi/digits"
)

// Running sums. Terms that all go to one cell, as for a residual or a dot product, are first added up in vectors. Each lane
// has two float64: the sum, and the sum of its rounding errors, which Knuth's TwoSum finds exactly. So no bit is lost while the
// second does not round. If it would, or meets what is not finite, both go to the log, and the lanes start again from their terms.
//
//	tally Change[k] x      →      high', error = twosum high x;  low' = low + error
//	                              if that was inexact { log high and low;  high' = x;  low' = 0 }

const maxRunningSums = 32

// runningSum has the places in the frame of one Tally's vectors.
type runningSum struct {
	tally           *ir.Value
	cell, high, low int64
	// spansRows means that the code goes by rows, and that all of them add to the same cell. So the sum goes on from call to call.
	spansRows bool
}

// startRunningSums comes before the loops over the items.
func (l *lowering) startRunningSums() {
	l.runningSumOf = map[*ir.Value]*runningSum{}
	for v := range l.f.Values {
		if v.Op != ir.Tally || !l.invariants.IsFixed(v.Args[0]) || len(l.sums) == maxRunningSums {
			continue
		}
		pair := func() int64 { return l.reserve(2 * l.machine.Bytes()) }
		l.runningSumOf[v] = &runningSum{v, pair(), pair(), pair(), l.f.RowsBy != 0 && !passes.FollowsRow(l.f, v.Args[0])}
		l.sums = append(l.sums, l.runningSumOf[v])
	}
	l.forEachSumIf(unsafe.Offsetof(kernelabi.Row{}.IsFirst), func(sum *runningSum) {
		for _, offset := range []int64{sum.cell, sum.high, sum.low} {
			l.writeFrame(offset, l.constant(ir.F64, 0))
		}
	})
}

// endRunningSums comes after them.
func (l *lowering) endRunningSums() {
	l.forEachSumIf(unsafe.Offsetof(kernelabi.Row{}.IsLast), func(sum *runningSum) {
		l.startWriting()
		l.logSum(sum)
	})
}

// forEachSumIf takes the offset of a flag in the kernelabi.Row. A sum that does not span rows pays no heed to that.
func (l *lowering) forEachSumIf(flag uintptr, do func(*runningSum)) {
	for _, sum := range l.sums {
		depth := l.Depth()
		if sum.spansRows {
			word := l.emitAt(code.FrameWord, int64(kernelabi.FrameBytes+kernelabi.RowAt(int(l.f.Args.Size)))+int64(flag))
			l.If(code.IfNone, code.Immediates{}, l.equal(word, l.u32(0)))
		}
		do(sum)
		l.CloseTo(depth)
	}
}

// tally leaves each term of a tally with a quantum to the log, since that must be rounded by itself.
func (l *lowering) tally(v *ir.Value) {
	sum := l.runningSumOf[v]
	if sum == nil {
		l.update(v, l.active.mask)
		return
	}
	isExact, depth := l.equal64(l.frameInteger(kernelabi.FrameBytes+v.Mem.At+digits.ScalesAt), l.u64(0)), l.Depth()
	l.If(code.IfAny, code.Usually, isExact)
	l.addToRunningSum(sum)
	l.CloseTo(depth)
	l.If(code.IfNone, code.Immediates{}, isExact)
	l.update(v, l.active.mask)
	l.CloseTo(depth)
}

func (l *lowering) addToRunningSum(sum *runningSum) {
	f, term := l.floats(ir.F64), sum.tally.Args[1]
	x := l.resize(l.chooseValue(term.Type, l.active.mask, l.value(term), l.constant(term.Type, 0)), term.Type, ir.F64)
	l.writeFrame(sum.cell, l.toHalves(l.value(sum.tally.Args[0])))
	oldHigh, oldLow := l.readFrame(sum.high, 8), l.readFrame(sum.low, 8)

	newHigh := f.do(f.Add, oldHigh, x)
	taken := f.do(f.Sub, newHigh, oldHigh)
	rounding := f.do(f.Add, f.do(f.Sub, oldHigh, f.do(f.Sub, newHigh, taken)), f.do(f.Sub, x, taken))
	newLow := f.do(f.Add, oldLow, rounding)
	// To take the larger operand from a sum is exact, so one of these tests fails if the sum has been rounded.
	isExact := l.both(f.compare(f.Equal, f.do(f.Sub, newLow, oldLow), rounding), f.compare(f.Equal, f.do(f.Sub, newLow, rounding), oldLow))

	high, low, depth := newVariable(ir.F64, false), newVariable(ir.F64, false), l.Depth()
	high.set(l, newHigh)
	low.set(l, newLow)
	l.If(code.IfRarely, code.Immediates{}, l.not(isExact))
	l.logSum(sum)
	high.set(l, x)
	low.set(l, l.constant(ir.F64, 0))
	l.CloseTo(depth)
	l.writeFrame(sum.high, high.get(l))
	l.writeFrame(sum.low, low.get(l))
}

// logSum is for every lane, since those that are not active have sums too.
func (l *lowering) logSum(sum *runningSum) {
	request := kernelabi.NewRequest(kernelabi.AddSum, l.f.Handle(sum.tally.Mem), sum.tally.Args[1].Type.Cell().Size(), false)
	for _, part := range []int64{sum.high, sum.low} {
		l.logEntry(request, l.truth(true), l.readFrame(sum.cell, 8), l.readFrame(part, 8))
	}
}
