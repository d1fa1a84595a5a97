package passes

import (
	"cmp"
	"maps"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

const (
	// An item of the copy takes at most so many instructions.
	maxShortWork = 1 << 14
	// A kernel of more instructions loses little to its polls.
	maxShortSize = 600
	// No copy is made for loops that would have to have fewer iterations.
	minShortTrips = 8
)

// unswitchShortLoops is for a GPU, and a kernel in which the arguments bound the length of every loop. It makes a copy
// for the case that all are short. That needs no polls, which would be a third of the work in a 5 by 5 filter.
//
//	for dx := -r; dx <= r; dx++ { ... }      →      if 2*r <= 16 { the loop, known to be short } else { the loop }
func unswitchShortLoops(f *ir.Func) {
	if ir.Size(f.Blocks) > maxShortSize {
		return
	}
	f.FunnelLoops()
	known := analyseRanges(f)
	loops := known.flow.Loops()
	fixed, spans := map[*ir.Loop]int{}, map[*ir.Loop]polynomial{}
	for _, loop := range loops {
		if fixed[loop] = mostTrips(f, loop, ir.Size(loop.Blocks)+1); fixed[loop] > 0 {
			continue
		}
		if spans[loop] = known.span(loop); spans[loop] == nil {
			return
		}
	}
	trips := maxShortWork
	for trips >= minShortTrips && workOf(f, loops, fixed, trips) > maxShortWork {
		trips /= 2
	}
	// The strips of a loop that stands alone spare it nearly all its polls.
	isNested := func(loop *ir.Loop) bool { return spans[loop] != nil && (loop.Parent != nil || len(loop.Inner) > 0) }
	if !slices.ContainsFunc(loops, isNested) || trips < minShortTrips {
		return
	}
	u := unswitch(f)
	for _, loop := range loops {
		header := u.copyOf[loop.Header]
		if header.MostTrips = fixed[loop]; spans[loop] != nil {
			const testsAtTheEnds = 2
			header.MostTrips = trips + testsAtTheEnds
			u.require(u.compareDistance(spans[loop], findCountedExit(loop).counter.Type, trips))
		}
	}
	u.finish()
}

// workOf is the instructions of an item, if each loop without a fixed length has so many iterations. Inner loops come first.
func workOf(f *ir.Func, loops []*ir.Loop, fixed map[*ir.Loop]int, trips int) float64 {
	times := map[*ir.Block]float64{}
	for _, loop := range loops {
		for _, b := range loop.Blocks {
			times[b] = max(times[b], 1) * float64(cmp.Or(fixed[loop], trips))
		}
	}
	var work float64
	for _, b := range f.Blocks {
		work += max(times[b], 1) * float64(len(b.Values))
	}
	return work
}

// span is at least the distance from a counter's start to its bound, in terms of the arguments. It is nil if there is no such thing.
// It looks through a clamp at either end, as in k := max(x-r, 0); k < min(x+r, n).
func (k *facts) span(loop *ir.Loop) polynomial {
	exit := findCountedExit(loop)
	if exit == nil || !k.cannotWrap(exit) || !k.flow.Dominates(exit.block, loop.Header.Preds[1]) {
		return nil
	}
	low, high := exit.counter.Args[0], exit.bound()
	if exit.step < 0 {
		low, high = high, low
	}
	unclamped := func(v *ir.Value, clamp ir.Op) []*ir.Value {
		if v.Op == clamp && exit.block.Cond.Op == ir.LessS {
			return append([]*ir.Value{v}, v.Args...)
		}
		return []*ir.Value{v}
	}
	invariants := Invariants{}
	isVarying := func(m monomial) bool {
		return m[0] != nil && !invariants.Has(m[0]) || m[1] != nil && !invariants.Has(m[1])
	}
	for _, from := range unclamped(low, ir.MaxS) {
		for _, to := range unclamped(high, ir.MinS) {
			distance := polynomial{}
			distance.add(to, monomial{}, 1, 0)
			distance.add(from, monomial{}, -1, 0)
			if !slices.ContainsFunc(slices.Collect(maps.Keys(distance)), isVarying) {
				return distance
			}
		}
	}
	return nil
}

// compareDistance computes whether it is at most so long, without a sign. So a distance that has wrapped is either too long, or in truth negative.
func (u *unswitching) compareDistance(distance polynomial, t ir.Type, most int) *ir.Value {
	order := func(v *ir.Value) int {
		if v == nil {
			return -1
		}
		return v.ID
	}
	byAge := func(a, b monomial) int { return cmp.Or(order(a[0])-order(b[0]), order(a[1])-order(b[1])) }
	sum := u.f.Const(t, 0)
	for _, m := range slices.SortedFunc(maps.Keys(distance), byAge) {
		term := u.f.Int(t, distance[m])
		for _, factor := range m {
			if factor != nil {
				term = u.add(ir.Mul, term, u.invariant(factor))
			}
		}
		sum = u.add(ir.Add, sum, term)
	}
	return u.add(ir.LessU, sum, u.f.Int(t, int64(most)+1))
}
