package reduce

import (
	"math"
	"math/big"

	tallydigits "github.com/lockstep/lockstep/internal/kernelabi/digits"
)

// The fields of a float64. A finite one is its significand, an integer, times
// 2^(max(exponent, 1) + unitExponent).
const (
	fractionBits = 52
	fractionMask = 1<<fractionBits - 1
	exponentMask = 0x7FF // which is also the exponent of NaN and the infinities
	signBit      = 63
	unitExponent = -1075
)

// The digits are 16 bits apart, and reach a 64-bit number at the greatest exponent.
const (
	digitBits  = 16
	digitMask  = 1<<digitBits - 1
	digitCount = (exponentMask + 64 + digitBits) / digitBits
)

// digits is what a kernel makes of a sum; see sum.cu. Digit k counts units of
// 2^(16k + unitExponent). Nothing is carried, so digits add in any order, and
// have room for 2^42 values. The last cell is no digit, but the infinities.
type digits [digitCount + 1]int64

const infinitiesAt = digitCount

// infinities are those that a sum has met. A NaN counts as both.
type infinities uint8

const (
	plusInfinity   infinities = tallydigits.PlusInfinity
	minusInfinity  infinities = tallydigits.MinusInfinity
	bothInfinities            = plusInfinity | minusInfinity
)

func (d *digits) addFloat(x float64) {
	bits := math.Float64bits(x)
	significand, exponent := bits&fractionMask, exponentOf(bits)
	switch {
	case math.IsNaN(x):
		d[infinitiesAt] |= int64(bothInfinities)
	case exponent == exponentMask:
		d[infinitiesAt] |= int64(plusInfinity) << (bits >> signBit)
	case exponent == 0:
		d.addSignificands(significand, bits)
	default:
		d.addSignificands(significand|1<<fractionBits, bits)
	}
}

func exponentOf(bits uint64) uint64 { return bits >> fractionBits & exponentMask }

// addSignificands adds a sum of significands, of floats with the sign and the exponent that bits has.
func (d *digits) addSignificands(total, bits uint64) {
	sign := int64(bits)>>signBit | 1
	position := max(exponentOf(bits), 1)
	digit, shift := position/digitBits, position%digitBits
	d[digit] += sign * int64(total<<shift&digitMask)
	for rest := total >> (digitBits - shift); rest != 0; rest >>= digitBits {
		digit++
		d[digit] += sign * int64(rest&digitMask)
	}
}

// units is the finite part of the sum, in units of 2^unitExponent.
func (d *digits) units() *big.Int {
	total, term := new(big.Int), new(big.Int)
	for k, digit := range d[:digitCount] {
		if digit != 0 {
			term.SetInt64(digit)
			total.Add(total, term.Lsh(term, uint(k*digitBits)))
		}
	}
	return total
}
