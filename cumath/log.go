package cumath

import "math"

// Log is logf.
func Log(x float32) float32 {
	const leastNormal = 1 << 23
	var scale int32
	switch {
	case math.Float32bits(x)-leastNormal < infBits-leastNormal: // positive and normal
	case x == 0:
		return fromBits(signBit | infBits)
	case !(x > 0):
		return NaN()
	case x > math.MaxFloat32:
		return x
	default:
		x, scale = x*0x1p23, 23
	}
	b := math.Float32bits(x)
	exponent := (b - 0x3F2AAAAB) & 0xFF800000
	f := fromBits(b-exponent) - 1
	// The exponent is left shifted by 23, and ln 2 scaled to match.
	return FMA(float32(int32(exponent)-scale<<23), 0x1.62e43p-24, log1p(f))
}

// portableLog1p takes an f from −1/3 to 1/3, which is a multiple of 2^-24.
func portableLog1p(f float32) float32 {
	p := quickFMA(fromBits(0xBE055027), f, fromBits(0x3E1039F6))
	p = quickFMA(p, f, fromBits(0xBDF8CDCC))
	p = quickFMA(p, f, fromBits(0x3E0F2955))
	p = quickFMA(p, f, fromBits(0xBE2AD8B9))
	p = quickFMA(p, f, fromBits(0x3E4CED0B))
	p = quickFMA(p, f, fromBits(0xBE7FFF22))
	p = quickFMA(p, f, fromBits(0x3EAAAA78))
	p = quickFMA(p, f, -0.5)
	return quickFMA(f*p, f, f)
}

// quickFMA rounds twice, which a test shows to do no harm for any argument of portableLog1p. In a kernel it is FMA.
func quickFMA(a, b, c float32) float32 { return float32(float64(a)*float64(b) + float64(c)) }
