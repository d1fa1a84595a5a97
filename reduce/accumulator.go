package reduce

import (
	"fmt"
	"math"
	"math/big"
	"math/bits"

	"github.com/lockstep/lockstep/backend"
)

// Accumulator is an exact sum of floats, and their number. However the same
// values are split into buffers, batches and shards, it ends in the same state.
//
// The zero value is empty, a copy is independent of its original, and == compares
// exact states. It holds up to 2^64 − 1 values. One goroutine at a time may change it.
type Accumulator struct {
	magnitude  string // big-endian, in units of 2^unitExponent, with no leading zeros
	negative   bool
	infinities infinities
	count      uint64
}

// newAccumulator drops the finite part after an infinity, when it can no longer matter.
func newAccumulator(units *big.Int, met infinities, count uint64) Accumulator {
	if met != 0 {
		return Accumulator{infinities: met, count: count}
	}
	return Accumulator{magnitude: string(units.Bytes()), negative: units.Sign() < 0, count: count}
}

func accumulatorOf(d *digits, count int) Accumulator {
	return newAccumulator(d.units(), infinities(d[infinitiesAt]), uint64(count))
}

// Add adds values that are on the host. Accumulate adds a buffer, and is far quicker for many.
// Its only error is that of Merge.
func (a *Accumulator) Add(values ...float64) error {
	var d digits
	for _, x := range values {
		d.addFloat(x)
	}
	return a.Merge(accumulatorOf(&d, len(values)))
}

// Merge adds all that other holds. If that would make 2^64 values or more, it
// changes nothing, and the error matches backend.ErrOverflow.
func (a *Accumulator) Merge(other Accumulator) error {
	count, carry := bits.Add64(a.count, other.count, 0)
	if carry != 0 {
		return fmt.Errorf("%w: an accumulator cannot count %d and %d values", backend.ErrOverflow, a.count, other.count)
	}
	if *a == (Accumulator{}) {
		*a = other
		return nil
	}
	units := a.finitePart()
	*a = newAccumulator(units.Add(units, other.finitePart()), a.infinities|other.infinities, count)
	return nil
}

func (a Accumulator) finitePart() *big.Int {
	units := new(big.Int).SetBytes([]byte(a.magnitude))
	if a.negative {
		units.Neg(units)
	}
	return units
}

// String gives the rounded sum and the count, for a person.
func (a Accumulator) String() string { return fmt.Sprintf("%v from %d values", a.Sum(), a.count) }

// Count is the number of values that have been added.
func (a Accumulator) Count() uint64 { return a.count }

// Sum is the exact sum, rounded once, as the function Sum gives it.
func (a Accumulator) Sum() float64 {
	if a.infinities != 0 {
		return a.infinities.sum()
	}
	exact := new(big.Float).SetInt(a.finitePart())
	rounded, _ := exact.SetMantExp(exact, unitExponent).Float64()
	return rounded
}

// Mean is the exact sum divided by Count, rounded once. So it is finite even
// where Sum overflows. The mean of nothing is NaN.
func (a Accumulator) Mean() float64 {
	switch {
	case a.count == 0:
		return nan()
	case a.infinities != 0:
		return a.infinities.sum()
	}
	divisor := new(big.Int).SetUint64(a.count)
	divisor.Lsh(divisor, -unitExponent)
	rounded, _ := new(big.Rat).SetFrac(a.finitePart(), divisor).Float64()
	return rounded
}

// nan is the NaN of the kernel language.
func nan() float64 { return math.Float64frombits(math.MaxInt64) }

func (met infinities) sum() float64 {
	switch met {
	case plusInfinity:
		return math.Inf(1)
	case minusInfinity:
		return math.Inf(-1)
	}
	return nan()
}
