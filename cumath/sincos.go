package cumath

import (
	"math"
	"math/bits"
)

// Sin is sinf.
func Sin(x float32) float32 { return sinQuadrant(reduce(x)) }

// Cos is cosf.
func Cos(x float32) float32 {
	r, quadrant := reduce(x)
	return sinQuadrant(r, quadrant+1)
}

// Sincos is sincosf: Sin and Cos for the price of one reduction.
func Sincos(x float32) (sin, cos float32) {
	r, quadrant := reduce(x)
	sin, cos = sinNear0(r), cosNear0(r)
	if quadrant&1 != 0 {
		sin, cos = cos, sin
	}
	return inHalfTurn(sin, quadrant), inHalfTurn(cos, quadrant+1)
}

// reduce writes x as r + quadrant·π/2.
func reduce(x float32) (r float32, quadrant int32) {
	if !(Abs(x) < 105615) {
		return reduceLarge(x)
	}
	quadrant = int32(math.RoundToEven(float64(float32(x * fromBits(0x3F22F983)))))
	j := float32(quadrant)
	r = FMA(j, fromBits(0xBFC90FDA), x)
	r = FMA(j, fromBits(0xB3A22168), r)
	return FMA(j, fromBits(0xA7C234C5), r), quadrant
}

// reduceLarge is Payne and Hanek's reduction at CUDA's precision: x·2/π is cut
// to 62 bits after the point, and the rest is done in float64.
func reduceLarge(x float32) (r float32, quadrant int32) {
	b := math.Float32bits(x)
	if b&infBits == infBits {
		return NaN(), 0
	}
	twoOverPi := [3]uint64{0xDB6295993C439041, 0xFC2757D1F534DDC0, 0xA2F9836E4E441529} // times 2^192, low word first
	significand := uint64(b&(1<<23-1) | 1<<23)
	var product [4]uint64
	for i, word := range twoOverPi {
		hi, lo := bits.Mul64(significand, word)
		sum, carry := bits.Add64(product[i], lo, 0)
		product[i], product[i+1] = sum, hi+carry
	}
	shift := 192 + 150 - 62 - b>>23&0xFF
	word := min(shift/64, 2) // which it is for any large x; saying so spares a kernel two bounds checks
	fixed := product[word]>>(shift%64) | product[word+1]<<(64-shift%64)

	quadrant = int32(fixed >> 62)
	fraction, negative := fixed<<2, b&signBit != 0
	if fraction>>63 == 1 { // nearer to the next quadrant
		quadrant++
		fraction, negative = ^fraction, !negative
	}
	const halfPi = 0x1.921fb54442d19p0 // CUDA rounds it up, not to the nearest
	r = float32(float64(int64(fraction)) * (halfPi * 0x1p-64))
	if negative {
		r = -r
	}
	if b&signBit != 0 {
		quadrant = -quadrant
	}
	return r, quadrant
}

func sinQuadrant(r float32, quadrant int32) float32 {
	if quadrant&1 == 0 {
		return inHalfTurn(sinNear0(r), quadrant)
	}
	return inHalfTurn(cosNear0(r), quadrant)
}

func sinNear0(r float32) float32 {
	z := float32(r * r)
	p := FMA(FMA(fromBits(0xB94D4153), z, fromBits(0x3C0885E4)), z, fromBits(0xBE2AAAA8))
	return FMA(p, FMA(z, r, 0), r)
}

func cosNear0(r float32) float32 {
	z := float32(r * r)
	p := FMA(FMA(fromBits(0x37CBAC00), z, fromBits(0xBAB607ED)), z, fromBits(0x3D2AAABB))
	return FMA(FMA(p, z, fromBits(0xBEFFFFFF)), z, 1)
}

// inHalfTurn gives a sine its sign.
func inHalfTurn(v float32, quadrant int32) float32 {
	if quadrant&2 != 0 {
		return 0 - v
	}
	return v
}
