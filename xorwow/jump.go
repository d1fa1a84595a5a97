package xorwow

import (
	"math/bits"
	"sync"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/memory/memview"
)

// The step T is linear, so T^n equals x^n modulo T's characteristic polynomial,
// taken at T. That polynomial has 20 bytes where a jump matrix has 3200, which
// leaves room for one for each byte of n. All is derived on first use.

const (
	degree          = 160
	subsequenceBits = 67 // a subsequence is 2^67 words
)

// polynomial has the coefficient of x^i in bit i%32 of word i/32.
type polynomial [5]uint32

// characteristic gives T's polynomial less its leading term, by Berlekamp and Massey's method.
func characteristic() (p polynomial) {
	var sequence [2 * degree]uint8
	v := vector{1}
	for i := range sequence {
		v.step()
		sequence[i] = uint8(v[4] & 1)
	}
	// taps is the shortest recurrence so far, and older the one before its length last grew, gap steps ago.
	taps, older := [2*degree + 1]uint8{1}, [2*degree + 1]uint8{1}
	length, gap := 0, 1
	for n := range sequence {
		var miss uint8
		for i := range length + 1 {
			miss ^= taps[i] & sequence[n-i]
		}
		if miss == 1 {
			before := taps
			for i := gap; i < len(taps); i++ {
				taps[i] ^= older[i-gap]
			}
			if 2*length <= n {
				length = n + 1 - length
				older = before
				gap = 0
			}
		}
		gap++
	}
	for i := range degree {
		p[i/32] |= uint32(taps[degree-i]) << (i % 32)
	}
	return p
}

// times multiplies by Horner's rule, from q's highest term down: shift the sum up by
// one, take the modulus off if a term fell out at the top, and add p if q has this term.
func (p polynomial) times(q, modulus polynomial) polynomial {
	var a, b, c, d, e uint32
	for i := degree - 1; i >= 0; i-- {
		carry := -(e >> 31) // a mask of all ones, or 0
		add := -(q[i/32] >> (i % 32) & 1)
		e = (e<<1 | d>>31) ^ carry&modulus[4] ^ add&p[4]
		d = (d<<1 | c>>31) ^ carry&modulus[3] ^ add&p[3]
		c = (c<<1 | b>>31) ^ carry&modulus[2] ^ add&p[2]
		b = (b<<1 | a>>31) ^ carry&modulus[1] ^ add&p[1]
		a = a<<1 ^ carry&modulus[0] ^ add&p[0]
	}
	return polynomial{a, b, c, d, e}
}

// The units of a jump.
const (
	byWords = iota
	bySubsequences
)

// jumpTable holds at [unit][i][b] the polynomial for b·256^i units.
var jumpTable = sync.OnceValue(func() *[2][8][256]polynomial {
	table, modulus := new([2][8][256]polynomial), characteristic()
	step := polynomial{0b10} // x
	for unit := range table {
		for i := range table[unit] {
			power := polynomial{1}
			for b := range table[unit][i] {
				table[unit][i][b] = power
				power = power.times(step, modulus)
			}
			step = power
		}
		for range subsequenceBits - 64 { // from 2^64 words on to a subsequence
			step = step.times(step, modulus)
		}
	}
	return table
})

// jump moves on by n units, a byte of n at a time.
func (v *vector) jump(unit int, n uint64) {
	for i := 0; n != 0; i, n = i+1, n>>8 {
		if n%256 != 0 {
			v.apply(&jumpTable()[unit][i][n%256])
		}
	}
}

// apply uses that T^i v is a window, at i, on the sequence of words that starts with v.
func (v *vector) apply(p *polynomial) {
	var words [degree + 4]uint32
	copy(words[:], v[:])
	for i, newest := 5, v[4]; i < len(words); i++ {
		newest = feedback(words[i-5], newest)
		words[i] = newest
	}
	var a, b, c, d, e uint32
	for i, terms := range p {
		for ; terms != 0; terms &= terms - 1 {
			w := words[32*i+bits.TrailingZeros32(terms):][:5]
			a, b, c, d, e = a^w[0], b^w[1], c^w[2], d^w[3], e^w[4]
		}
	}
	*v = vector{a, b, c, d, e}
}

var jumps = backend.NewConstant("xorwow jumps", func() []uint32 { return memview.As[uint32](jumpTable()[:]) })

// Jumps is the table that the skips of lockstep::Xorwow take, in a kernel of
// your own. The device owns it.
func Jumps(dev backend.Device) (backend.Buffer[uint32], error) { return jumps.On(dev) }

// matrix is a jump whose row m is the image of bit m.
type matrix [degree]vector

func jumpMatrix(unit int, n uint64) *matrix {
	var m matrix
	for bit := range m {
		m[bit][bit/32] = 1 << (bit % 32)
		m[bit].jump(unit, n)
	}
	return &m
}

// sums gives the image of every value of the `width` bits from bit `low`.
func (m *matrix) sums(low, width int) []vector {
	sums := make([]vector, 1<<width)
	for value := 1; value < len(sums); value++ {
		for w, word := range m[low+bits.TrailingZeros(uint(value))] {
			sums[value][w] = sums[value&(value-1)][w] ^ word
		}
	}
	return sums
}

// byteTables is a matrix by bytes of the input, which makes a product 20 look-ups.
type byteTables [degree / 8][256]struct {
	v01, v23 uint64
	v4       uint32
}

var nextSubsequence = sync.OnceValue(func() *byteTables { return jumpMatrix(bySubsequences, 1).byBytes() })

func (m *matrix) byBytes() *byteTables {
	t := new(byteTables)
	for i := range t {
		for b, v := range m.sums(8*i, 8) {
			t[i][b].v01 = uint64(v[0]) | uint64(v[1])<<32
			t[i][b].v23 = uint64(v[2]) | uint64(v[3])<<32
			t[i][b].v4 = v[4]
		}
	}
	return t
}

func (t *byteTables) apply(v *vector) {
	var v01, v23 uint64
	var v4 uint32
	for i, word := range v {
		four := t[4*i:][:4]
		a, b, c, d := &four[0][byte(word)], &four[1][byte(word>>8)], &four[2][byte(word>>16)], &four[3][word>>24]
		v01 ^= a.v01 ^ b.v01 ^ c.v01 ^ d.v01
		v23 ^= a.v23 ^ b.v23 ^ c.v23 ^ d.v23
		v4 ^= a.v4 ^ b.v4 ^ c.v4 ^ d.v4
	}
	v[0], v[1] = uint32(v01), uint32(v01>>32)
	v[2], v[3] = uint32(v23), uint32(v23>>32)
	v[4] = v4
}
