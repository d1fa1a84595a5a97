// Package digits is how a tally holds exact sums, on every device.
//
// A cell is a fixed-point number that spans every exponent, as in Kulisch's accumulator. It is kept as signed digits of
// 64 bits, which overlap: the worth of each is only some 16 or 32 bits above the last. So a term adds to just one or two,
// in any order. A digit that wraps carries 1 or −1 to the digit that is worth 2^64 of it.
//
// A tally's words lie in planes: the first digit of every cell, then the second, and so on. Terms of like size
// thus touch no more memory than a plain array would. A last plane notes the infinities that each cell has met.
package digits

import (
	"math"
	"math/bits"
	"sync/atomic"
)

// Form says what the digits of a cell are worth.
type Form struct {
	Spacing      int // bits from one digit to the next
	Count        int // of digits, with room for the carries of 2^50 terms
	UnitExponent int // the first digit counts units of 2^UnitExponent
}

// The forms. That of a tally with a quantum has the quantum as its unit, and no plane for infinities.
var (
	OfFloat32 = Form{Spacing: 16, Count: 20, UnitExponent: -150}
	OfFloat64 = Form{Spacing: 32, Count: 68, UnitExponent: -1075}
	OfQuantum = Form{Spacing: 64, Count: 2}
)

// The reasons for which an item fails in adding a term.
const (
	BadCell = "the tally's cell is out of range"
	BadTerm = "the term is NaN, or beyond the limit of its tally's Quantum"
)

// CarryStep is how many digits up a carry goes.
func (f Form) CarryStep() int { return 64 / f.Spacing }

// The bits of a word in the plane of infinities. A NaN sets both.
const (
	PlusInfinity  = 1
	MinusInfinity = 2
)

// Shape follows the buffer of a tally's words among a kernel's arguments. The limit of a term, in its own type, comes next.
type Shape struct {
	Cells int
	// Scales are 0 unless there is a quantum. Their product is then its inverse, which one float64 might not hold.
	Scales [2]float64
}

// Where those lie, from the start of the buffer.
const (
	CellsAt  = 16
	ScalesAt = 24
	LimitAt  = 40
)

// HasQuantum reports whether terms are rounded.
func (s *Shape) HasQuantum() bool { return s.Scales[0] != 0 }

// Quanta rounds a term that is within the limit.
func (s *Shape) Quanta(x float64) int64 {
	return int64(math.RoundToEven(x * s.Scales[0] * s.Scales[1]))
}

// Split32 gives what a finite float32 adds, and to which digit.
func Split32(bits uint32) (digit int, amount int64) {
	position := max(bits>>23&0xFF, 1)
	significand := int64(bits&math.MaxInt32 - (position-1)<<23)
	sign := int64(int32(bits) >> 31)
	return int(position >> 4), (significand ^ sign - sign) << (position & 15)
}

// Split64 gives what a finite float64 adds to a digit, and to the next.
func Split64(bits uint64) (digit int, low, high int64) {
	position := max(bits>>52&0x7FF, 1)
	sign, shift := int64(bits)>>63, position&31
	significand := int64(bits&math.MaxInt64-(position-1)<<52) ^ sign - sign
	return int(position >> 5), significand << shift & math.MaxUint32, significand >> (32 - shift)
}

// Infinities gives the bits that a term sets in the last plane, which are none if it is finite.
func Infinities(x float64) int64 {
	switch {
	case math.Abs(x) <= math.MaxFloat64:
		return 0
	case x > 0:
		return PlusInfinity
	case x < 0:
		return MinusInfinity
	}
	return PlusInfinity | MinusInfinity
}

// Wraps reports whether the sum of x and y, which is given too, has overflowed.
func Wraps(x, y, sum int64) bool { return (x^sum)&(y^sum) < 0 }

// Tally is a tally's words in host memory. Its methods are atomic, and take a cell that is in range.
type Tally struct {
	Shape
	Words []int64
	Form  Form
}

// NewTally takes the size of a term in bytes.
func NewTally(shape Shape, words []int64, termBytes int) Tally {
	return Tally{shape, words, shape.FormFor(termBytes)}
}

// FormFor takes the size of a term in bytes.
func (s *Shape) FormFor(termBytes int) Form {
	switch {
	case s.HasQuantum():
		return OfQuantum
	case termBytes == 4:
		return OfFloat32
	}
	return OfFloat64
}

// Add adds a term, which is a float32 if the tally's terms are.
func (t *Tally) Add(cell int, x float64) {
	switch met := Infinities(x); {
	case t.HasQuantum():
		t.AddToWord(cell, t.Quanta(x))
	case met != 0:
		atomic.OrInt64(&t.Words[t.Form.Count*t.Cells+cell], met)
	case t.Form == OfFloat32:
		digit, amount := Split32(math.Float32bits(float32(x)))
		t.AddToWord(digit*t.Cells+cell, amount)
	default:
		digit, low, high := Split64(math.Float64bits(x))
		t.AddToWord(digit*t.Cells+cell, low)
		t.AddToWord((digit+1)*t.Cells+cell, high)
	}
}

// AddSum is Add for an exact sum of terms, in a tally with no quantum. It leaves it to addToWord to add to each digit.
func (t *Tally) AddSum(cell int, x float64, addToWord func(word int, amount int64)) {
	const greatestPart = 0x1p127
	switch {
	case Infinities(x) != 0:
		t.Add(cell, x)
	case t.Form == OfFloat64:
		digit, low, high := Split64(math.Float64bits(x))
		addToWord(digit*t.Cells+cell, low)
		addToWord((digit+1)*t.Cells+cell, high)
	default:
		for x != 0 {
			part := x
			if math.Abs(x) > greatestPart { // the digits above those of a term are for carries alone
				part = math.Copysign(greatestPart, x)
			}
			digit, amount, rest := splitSumOf32(part)
			addToWord(digit*t.Cells+cell, amount)
			x = x - part + rest
		}
	}
}

// splitSumOf32 gives what an exact sum of float32 adds to one digit, and the rest of it. That is 0 unless it has many bits.
func splitSumOf32(x float64) (digit int, amount int64, rest float64) {
	const (
		fractionBits = 52
		mostBits     = 47 // which a shift by 15 leaves clear of the sign
		highestDigit = 15 // of a term
	)
	word := math.Float64bits(x)
	significand := word&(1<<fractionBits-1) | 1<<fractionBits
	dropped := max(bits.TrailingZeros64(significand), fractionBits+1-mostBits)
	position := int(word>>fractionBits&0x7FF) + OfFloat64.UnitExponent - OfFloat32.UnitExponent + dropped
	if significand&(1<<dropped-1) != 0 {
		rest = x - math.Float64frombits(word&^(1<<dropped-1))
	}
	sign := int64(word) >> 63
	digit = min(position>>4, highestDigit)
	return digit, (int64(significand>>dropped) ^ sign - sign) << (position - digit<<4), rest
}

// AddToWord adds to one digit of one cell, and carries.
func (t *Tally) AddToWord(word int, amount int64) {
	for amount != 0 {
		sum := atomic.AddInt64(&t.Words[word], amount)
		if !Wraps(sum-amount, amount, sum) {
			return
		}
		word += t.Form.CarryStep() * t.Cells
		amount = amount>>63 | 1
	}
}
