// Package bounds makes the fast version of a kernel, and the guard that says when that version may run.
// This is versioning of the whole kernel, by symbolic interval analysis.
//
//	x, y := i%a.W, i/a.W                 guard:  the greatest y·W + min(x+1, W−1) is below len(In), and all fit in 32 bits
//	a.In.Data()[y*a.W+min(x+1, a.W-1)]   fast:   no check, words for x and y, and a product with a reciprocal for the division
//
// An interval always holds every value that an item can compute, so the fast version is safe. But if the guard
// asks too much, a sound kernel is left with its slow, checked version. So the guard takes over only a check whose
// interval is likely to be exact, and calls only such a number small as is likely to be an index. The others stay as they are.
// Only the guard's steps bear on safety. All that is "likely" is a guess at profit, and a wrong one costs only speed.
//
// evaluate.go finds the interval of a value, and context.go narrows that by the branches that lead to a block.
// counter.go and accumulator.go bound the variables of loops, and steps.go writes the guard.
package bounds

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/cmd/internal/compiler/passes"
	"github.com/lockstep/lockstep/internal/kernelabi"
	"github.com/lockstep/lockstep/internal/kernelabi/guard"
	"github.com/lockstep/lockstep/internal/kernelabi/layout"
)

const (
	// A longer kernel spends little of its time on indices, and two versions of it would be much code.
	maxSize = 10_000
	// maxRequirements keeps a guard to some microseconds.
	maxRequirements = 400
	// The fast version is made if it saves one instruction in so many.
	leastGain = 25
	// What the fast version saves, in instructions.
	checkCost, wideCost, divisionCost = 3, 1, 15
	// An instruction in a loop counts so many times.
	assumedTrips = 8
)

type analysis struct {
	steps
	f           *ir.Func
	flow        *ir.Flow
	loopOf      map[*ir.Block]*ir.Loop // the innermost
	weight      map[*ir.Block]float64
	rangeOf     func(*ir.Value) passes.Range
	contexts    map[*ir.Block]*context
	merged      map[*ir.Value]bound // of each phi
	depth       int                 // of the calls of evaluate
	derivations int                 // so far
	// accumulators are the phis that count or sum.
	accumulators map[*ir.Value]bool

	proved      map[*ir.Value]bool // the checks that the guard takes over
	visited     map[*ir.Value]bool // by markSmall
	reciprocals map[*ir.Value]int64
	argBytes    int64
	saved       float64
}

// Specialize gives the fast version of a kernel and its guard, or nil if that would gain too little.
func Specialize(checked *ir.Func) (*ir.Func, guard.Program) {
	if ir.Size(checked.Blocks) > maxSize {
		return nil, nil
	}
	f := checked.Clone()
	f.FunnelLoops()
	a := newAnalysis(f)
	var total float64
	for _, b := range f.Blocks {
		total += a.weight[b] * float64(len(b.Values))
		for _, v := range b.Values {
			if len(a.requirements) < maxRequirements {
				a.visit(v)
			}
		}
	}
	if a.saved*leastGain < total {
		return nil, nil
	}
	a.rewrite()
	return f, a.program()
}

func newAnalysis(f *ir.Func) *analysis {
	a := &analysis{
		steps: steps{made: map[stepKey]*step{}}, f: f, rangeOf: passes.Ranges(f), flow: f.Flow(),
		weight: map[*ir.Block]float64{}, contexts: map[*ir.Block]*context{}, merged: map[*ir.Value]bound{},
		accumulators: map[*ir.Value]bool{}, proved: map[*ir.Value]bool{}, visited: map[*ir.Value]bool{}, reciprocals: map[*ir.Value]int64{}, argBytes: f.Args.Size,
	}
	a.loopOf = a.flow.Innermost()
	for _, b := range f.Blocks {
		if a.flow.IsCold(b) {
			continue
		}
		a.weight[b] = 1
		for loop := a.loopOf[b]; loop != nil; loop = loop.Parent {
			a.weight[b] *= assumedTrips
		}
	}
	return a
}

func (a *analysis) visit(v *ir.Value) {
	switch op := v.Op; {
	case op == ir.Index:
		a.proveIndex(v)
		a.markSmall(v, maxIndexScale)
		if !a.proved[v] && v.Args[1].Small && v.Args[0].Op != ir.Item {
			a.saved += wideCost * a.weight[v.Block] // for the comparison, as the result has its own
		}
	case op == ir.Check:
		a.proveCheck(v)
	case op == ir.Phi && v.Type == ir.I64:
		if a.phi(v); a.accumulators[v] {
			a.markSmall(v, maxPlainScale)
		}
	case op.IsAccess():
		a.markSmallInOffset(v.Args[0])
	case op.IsDivision():
		a.useReciprocal(v)
		fallthrough
	case op.IsComparison() || op == ir.SignedToFloat || op == ir.UnsignedToFloat:
		for _, arg := range v.Args {
			a.markSmall(arg, maxPlainScale)
		}
	}
}

func (a *analysis) prove(check *ir.Value, requirement *step) {
	a.proved[check] = true
	a.require(requirement)
	if check.Args[0].Op != ir.Item { // the back ends have cheap ways for that
		a.saved += checkCost * a.weight[check.Block]
	}
}

func (a *analysis) proveIndex(v *ir.Value) {
	c := a.contextOf(v.Block)
	index, length := a.evaluate(v.Args[0], c), a.evaluate(v.Args[1], c)
	// A buffer that is indexed by the item's own number is nearly always as long as the run, whatever the branches around.
	isOwn := v.Args[0].Op == ir.Item && length.isInvariant()
	if slack := length.minus(index); slack.isTight() && (isOwn || c.isExplainedBy(slack)) {
		a.prove(v, a.op(guard.Inside, c.given(a, index.step), length.step))
	}
}

// proveCheck requires that the opposite of a comparison be never true.
func (a *analysis) proveCheck(v *ir.Value) {
	c := a.contextOf(v.Block)
	fails, isComparison := comparisonOf(v.Args[0], false)
	if !isComparison {
		return
	}
	slack := a.evaluate(fails.left, c).minus(a.evaluate(fails.right, c))
	hasGaps := fails.op == guard.Intersect && !slack.isInvariant() // 2*i - 1 is never 0, but its interval holds that
	if slack.isTight() && !hasGaps && c.isExplainedBy(slack) {
		a.prove(v, a.op(guard.Never, a.assume(c, v.Args[0], false).reached))
	}
}

// A number that was multiplied by more than this is likelier to be a hash than small. Within an index it may be a row's length.
const maxPlainScale, maxIndexScale = 1 << 8, 1 << 24

func (a *analysis) markSmallInOffset(offset *ir.Value) {
	switch offset.Op {
	case ir.Add:
		a.markSmallInOffset(offset.Args[0])
		a.markSmallInOffset(offset.Args[1])
	case ir.Mul, ir.Shl:
		a.markSmall(offset.Args[0], maxIndexScale)
	default:
		a.markSmall(offset, maxIndexScale)
	}
}

// markSmall marks v and what it is computed from, as far as they seem to be indices.
func (a *analysis) markSmall(v *ir.Value, maxScale float64) {
	if v.Type != ir.I64 || v.Op == ir.Const || a.visited[v] {
		return
	}
	a.visited[v] = true
	known := a.evaluate(v, a.contextOf(v.Block))
	if known.hasLo && known.hasHi && known.scale <= maxScale && !a.rangeOf(v).Within(-ir.MaxSmall, ir.MaxSmall) {
		v.Small = true
		a.require(a.op(guard.Subset, a.contextOf(v.Block).given(a, known.step), a.between(-guard.MaxSmall, guard.MaxSmall)))
		if !known.isInvariant() && v.Op != ir.Item && (v.Op != ir.Index || v.Args[0].Op != ir.Item) {
			a.saved += wideCost * a.weight[v.Block]
		}
	}
	switch {
	case v.Op == ir.Load:
		return
	case v.Op.IsDivision() || v.Op == ir.And || v.Op == ir.ShrS || v.Op == ir.ShrU:
		maxScale = maxPlainScale
	}
	for _, arg := range v.Args {
		a.markSmall(arg, maxScale)
	}
}

// useReciprocal is for a division of an index by a size among the arguments.
func (a *analysis) useReciprocal(v *ir.Value) {
	c, by := a.contextOf(v.Block), v.Args[1]
	dividend, divisor := a.evaluate(v.Args[0], c), a.evaluate(by, a.contextOf(a.f.Blocks[0]))
	isIndex := dividend.hasLo && dividend.hasHi && dividend.scale <= maxPlainScale && !mayBeNegative(v.Args[0], by)
	if !isIndex || by.Op == ir.Const || !divisor.isInvariant() || divisor.scale > maxIndexScale {
		return
	}
	at, isKnown := a.reciprocals[by]
	if !isKnown {
		if at = max(int64(kernelabi.HiddenAt(int(a.argBytes))), guard.ReciprocalBytes); at+guard.ReciprocalBytes > layout.MaxGoArgBytes {
			return
		}
		a.reciprocals[by], a.argBytes = at, at+guard.ReciprocalBytes
	}
	v.Imm = uint64(at)
	a.require(a.op(guard.Subset, c.given(a, dividend.step), a.between(0, guard.MaxSmall)))
	a.require(a.numbered(guard.Reciprocal, at, c.given(a, divisor.step)))
	a.saved += divisionCost * a.weight[v.Block]
}

// mayBeNegative guesses from the form of a dividend. It takes x - 1 to be, but not (x - 1 + n) where n is the divisor.
func mayBeNegative(v, divisor *ir.Value) bool {
	terms := termsOf(v, 1)
	if slices.Contains(terms, term{divisor, 1}) {
		return false
	}
	return slices.ContainsFunc(terms, func(t term) bool {
		x := t.value
		isOffset := x.Op == ir.Phi && slices.ContainsFunc(x.Args, func(arg *ir.Value) bool { return arg.Op == ir.Sub || arg.Op == ir.Const && arg.Int() < -1 })
		return t.sign < 0 || isOffset || x.Op == ir.Const && x.Int() < 0
	})
}

func (a *analysis) rewrite() {
	for _, b := range a.f.Blocks {
		b.Values = slices.DeleteFunc(b.Values, func(v *ir.Value) bool { return v.Op == ir.Check && a.proved[v] })
		for _, v := range b.Values {
			if a.proved[v] {
				v.ReplaceWith(v.Args[0])
			}
		}
	}
	a.f.ElideCopies()
	a.f.ResizeArgs(a.argBytes)
	a.f.IsFast = true
}

var unbounded = math.Inf(1)
