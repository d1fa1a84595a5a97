package bitdiff

import (
	"math"
	"sync"
)

// minifloat is the format of a float of 8 or 16 bits: a sign, an exponent and a fraction, as in IEEE 754.
type minifloat struct {
	fractionBits int
	minExponent  int // of a normal number
	// overflow is the least magnitude that is not finite. It is an infinity, unless the format has none.
	overflow    uint64
	hasInfinity bool

	decoding sync.Once
	values   []float32
}

var minifloats = [kindCount]*minifloat{
	Float8E5M2: {fractionBits: 2, minExponent: -14, overflow: 0x7C, hasInfinity: true},
	Float8E4M3: {fractionBits: 3, minExponent: -6, overflow: 0x7F},
	BFloat16:   {fractionBits: 7, minExponent: -126, overflow: 0x7F80, hasInfinity: true},
	Float16:    {fractionBits: 10, minExponent: -14, overflow: 0x7C00, hasInfinity: true},
}

// Values lists every value of a float of 8 or 16 bits, by its bits. It is nil for any other kind.
func (k Kind) Values() []float32 {
	f := minifloats[k]
	if f == nil {
		return nil
	}
	f.decoding.Do(func() {
		sign := k.signBit()
		f.values = make([]float32, 2*sign)
		for magnitude := range sign {
			f.values[magnitude] = f.decode(magnitude)
			f.values[sign|magnitude] = -f.values[magnitude]
		}
	})
	return f.values
}

// Greatest is the largest finite float of a kind.
func (k Kind) Greatest() float64 {
	switch k {
	case Float64:
		return math.MaxFloat64
	case Float32:
		return math.MaxFloat32
	}
	return k.Float(minifloats[k].overflow - 1)
}

func (k Kind) signBit() uint64 { return 1 << (8*k.Size() - 1) }

func (f *minifloat) decode(magnitude uint64) float32 {
	switch {
	case magnitude == f.overflow && f.hasInfinity:
		return float32(math.Inf(1))
	case magnitude >= f.overflow:
		return float32(math.NaN())
	}
	// The subnormals have the same unit in the last place as the first binade of normals.
	binade := max(magnitude>>f.fractionBits, 1) - 1
	units := magnitude - binade<<f.fractionBits
	return float32(math.Ldexp(float64(units), f.minExponent+int(binade)-f.fractionBits))
}

// Round gives the bits of the float of kind k that is nearest to x, with ties to even. x is no NaN.
func (k Kind) Round(x float64) uint64 {
	switch k {
	case Float64:
		return math.Float64bits(x)
	case Float32:
		return uint64(math.Float32bits(float32(x)))
	}
	sign := math.Float64bits(x) >> 63
	return sign*k.signBit() | minifloats[k].round(math.Abs(x))
}

func (f *minifloat) round(size float64) uint64 {
	const fractionBits, bias = 52, 1023 // of a float64
	powerOfTwo := func(exponent int) uint64 { return uint64(exponent+bias) << fractionBits }
	bits := math.Float64bits(size)
	if bits < powerOfTwo(f.minExponent) { // subnormal
		return uint64(int64(math.RoundToEven(size * math.Float64frombits(powerOfTwo(f.fractionBits-f.minExponent)))))
	}
	// With the exponent rebiased, this rounds off the end of the fraction. A carry out of that is a step of the exponent.
	bits -= powerOfTwo(f.minExponent - 1)
	dropped := uint(fractionBits - f.fractionBits)
	isOdd := bits >> dropped & 1
	return min((bits+1<<(dropped-1)-1+isOdd)>>dropped, f.overflow)
}
