package reduce

import (
	"math"
	"math/bits"

	"github.com/lockstep/lockstep/internal/inputerr"
)

// A value's bin is ⌊(x − lo)·n/(hi − lo)⌋ in exact arithmetic. It is first estimated in fixed point, a little too high.
// That settles it unless the estimate is just above an edge. Then the value is in the bin that starts there,
// or else in the one below, by the sign of
//
//	n·x − (n − edge)·lo − edge·hi
//
// For round ends, such as 0 and 490, two FMAs give that sign. For others it takes an exact sum.
// binning.cuh does the same, but has a shorter way for round ends.

// A float64 just above 2^32 has 20 bits after its point. With at most 2^30 bins, an estimate is off by less than 2 of those units.
const (
	pointBits  = 20
	anchor     = 0x1p32 + 2*0x1p-20
	anchorHigh = 0x41F00000 // its upper word
	doubtful   = 4          // so a smaller fraction leaves the bin in doubt
)

// binning is the bins of one call, as the kernels take them.
type binning struct {
	Lo, Hi float64
	Count  float64 // n
	// Origin is lo as the values are seen: 64-bit integers are taken as their distance from First, which loses no low bits.
	Origin float64
	Scale  float64 // bins for each unit of distance
	// If IsRound is 1, n times any edge is exactly Start + edge·Width, and a multiple of Grid.
	Start, Width, Grid float64
	// Shrink is a power of two that keeps the exact sum finite.
	Shrink float64
	// First and Last are the 64-bit integers at the ends of the bins, as keys: with Flip inverted, so that they order as unsigned.
	First, Last, Flip uint64
	IsRound           uint32
	N                 int32
	ZeroBin           int32 // of a value that is seen as 0, if the ends are not round: such values are common, and often on an edge
	// Doubtful is the least fraction of an estimate that settles the bin.
	Doubtful uint32
}

func newBinning(n int, lo, hi float64) (binning, error) {
	b := binning{Lo: lo, Hi: hi, Count: float64(n), N: int32(n), Scale: float64(n) / (hi - lo), Shrink: 1, Doubtful: doubtful}
	switch {
	case n < 1 || n > MaxBins:
		return b, inputerr.Errorf("bins: the buffer has %d, and there may be 1 to %d", n, MaxBins)
	case !(lo < hi):
		return b, inputerr.Errorf("lo (%v) must be less than hi (%v)", lo, hi)
	case math.IsInf(hi-lo, 0):
		return b, inputerr.Errorf("the width from lo (%v) to hi (%v) is not finite", lo, hi)
	case math.IsInf(b.Scale, 0):
		return b, inputerr.Errorf("the width from lo (%v) to hi (%v) is too small for %d bins", lo, hi, n)
	}
	if max(-lo, hi) > 0x1p980 {
		b.Shrink = 0x1p-64
	}
	b.measureFrom(0)
	return b, nil
}

// takeIntegers has the CPU take each estimate as it is, if the ends are round and close. For then an integer that is below an edge is well below it.
func (b *binning) takeIntegers() {
	leastGap := min(1, b.Grid) / b.Width // in bins
	if b.IsRound != 0 && leastGap*(1<<pointBits) >= doubtful {
		b.Doubtful, b.IsRound = 0, 0
	}
}

// measureFrom has the values seen as their distances from base.
func (b *binning) measureFrom(base float64) {
	lo, loError := exactSum(b.Lo, -base)
	hi, hiError := exactSum(b.Hi, -base)
	b.Origin, b.Start, b.Width, b.Grid = lo, lo*b.Count, hi-lo, min(lowestBit(lo), lowestBit(hi))
	isExact := loError == 0 && hiError == 0 && b.Last-b.First <= 1<<53
	isRound := 2*max(-lo, hi)*b.Count/b.Grid < 0x1p50 && b.Grid > 0x1p-980
	b.IsRound = 0
	if isExact && isRound {
		b.IsRound = 1
	}
	switch bin, isInDoubt := b.estimate(0); {
	case base < b.Lo:
		b.ZeroBin = -1
	case base >= b.Hi:
		b.ZeroBin = b.N
	case isInDoubt:
		b.ZeroBin = b.settle(base, 0, bin)
	default:
		b.ZeroBin = bin
	}
}

// lowestBit is the greatest power of two of which x is a multiple.
func lowestBit(x float64) float64 {
	if x == 0 {
		return math.Inf(1)
	}
	fraction, exponent := math.Frexp(math.Abs(x))
	return math.Ldexp(1, exponent-53+bits.TrailingZeros64(uint64(fraction*0x1p53)))
}

// takeWideIntegers fits the bins to int64 or uint64. If they lie wholly outside the type's range,
// the kernels count no value in a bin, but cannot tell on which side it is. The results say which then.
func (b *binning) takeWideIntegers(isSigned bool) (allUnder, allOver bool) {
	least, limit := 0.0, 0x1p64
	if isSigned {
		least, limit, b.Flip = -0x1p63, 0x1p63, 1<<63
	}
	key := func(whole float64) uint64 {
		if isSigned {
			return uint64(int64(whole)) ^ b.Flip
		}
		return uint64(whole)
	}
	first, end := max(math.Ceil(b.Lo), least), math.Ceil(b.Hi)
	if first >= limit || end <= least {
		b.First, b.Last = 1, 0
		return first >= limit, end <= least
	}
	b.First, b.Last = key(first), math.MaxUint64
	if end < limit {
		b.Last = key(end) - 1
	}
	b.measureFrom(first)
	return false, false
}

func (b *binning) anchored(seen float64) float64 { return (seen-b.Origin)*b.Scale + anchor }

// estimate gives a bin that is negative or at least n for a value outside.
func (b *binning) estimate(seen float64) (bin int32, isInDoubt bool) {
	fixed := math.Float64bits(b.anchored(seen))
	const fromHigh = 32 - pointBits
	high := min(max(int32(fixed>>32), anchorHigh-1), anchorHigh+2+b.N>>fromHigh) - anchorHigh
	low := uint32(fixed)
	return high<<fromHigh | int32(low>>pointBits), low%(1<<pointBits) < b.Doubtful
}

// settleRound corrects any estimate, if the ends are round.
func (b *binning) settleRound(seen float64, bin int32) int32 {
	edge := math.Floor(b.anchored(seen)) - 0x1p32
	if math.FMA(seen, b.Count, math.FMA(edge, -b.Width, -b.Start)) < 0 {
		return bin - 1
	}
	return bin
}

// settle gives the bin of the value high + low, if that is near an edge and within the bins.
func (b *binning) settle(high, low float64, edge int32) int32 {
	switch {
	case edge <= 0:
		return 0
	case edge >= b.N:
		return b.N - 1
	case b.isBelow(high, low, float64(edge)):
		return edge - 1
	}
	return edge
}

// slotOf gives a value's bin, or a slot after the bins. isRound is a constant in each kernel, which so has only its own way.
func (b *binning) slotOf(x float64, isRound bool) int32 {
	bin, isInDoubt := b.estimate(x)
	switch {
	case isRound:
		bin = b.settleRound(x, bin)
	case !isInDoubt:
	case x == 0:
		bin = b.ZeroBin
	case x < b.Lo:
		bin = -1
	case x >= b.Hi:
		bin = b.N
	default:
		bin = b.settle(x, 0, bin)
	}
	slot := min(uint32(min(bin, b.N+overSlot)), uint32(b.N+underSlot)) // a negative bin is a large unsigned one
	if math.IsNaN(x) {
		return b.N + nanSlot
	}
	return int32(slot)
}

// slotOfWide is slotOf for the bits of a 64-bit integer.
func (b *binning) slotOfWide(x uint64, isRound bool) int32 {
	key := x ^ b.Flip
	seen := float64(key - b.First)
	slot, isInDoubt := b.estimate(seen)
	switch {
	case isRound:
		slot = b.settleRound(seen, slot)
	case !isInDoubt:
	default:
		const lowBits = 1<<11 - 1 // the rest fit in a float64
		high := float64(x &^ lowBits)
		if b.Flip != 0 {
			high = float64(int64(x &^ lowBits))
		}
		slot = b.settle(high, float64(x&lowBits), slot)
	}
	if key > b.Last {
		slot = b.N + overSlot
	}
	if key < b.First {
		slot = b.N + underSlot
	}
	return slot
}

// isBelow compares high + low with an inner edge. It adds the terms up as Shewchuk's
// expansions do: into numbers whose bits do not overlap, so that the last which is not zero has the sum's sign.
func (b *binning) isBelow(high, low, edge float64) bool {
	var terms [7]float64
	terms[0], terms[1] = exactProduct(b.shrunk(high), b.Count)
	terms[2], terms[3] = exactProduct(b.shrunk(b.Lo), edge-b.Count)
	terms[4], terms[5] = exactProduct(b.shrunk(b.Hi), -edge)
	terms[6] = float64(b.shrunk(low) * b.Count)
	for next := range terms {
		for earlier := range next {
			terms[next], terms[earlier] = exactSum(terms[next], terms[earlier])
		}
	}
	leading := 0.0
	for _, term := range terms {
		if term != 0 {
			leading = term
		}
	}
	return leading < 0
}

// shrunk leaves small numbers alone, which could lose their bits. Beside an end that needs shrinking only their signs matter.
func (b *binning) shrunk(x float64) float64 {
	if math.Abs(x) < 1 {
		return x
	}
	return float64(x * b.Shrink)
}

// exactProduct gives the rounded product and what that lacks. As whole is an integer, nothing underflows.
func exactProduct(x, whole float64) (product, rest float64) {
	product = float64(x * whole)
	return product, math.FMA(x, whole, -product)
}

// exactSum gives the rounded sum and what that lacks, by Knuth's method.
func exactSum(x, y float64) (sum, rest float64) {
	sum = x + y
	fromY := sum - x
	return sum, (x - (sum - fromY)) + (y - fromY)
}
