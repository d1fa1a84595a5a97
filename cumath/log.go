package cumath

import "math"

var logCoefficients = [...]uint32{0x3E1039F6, 0xBDF8CDCC, 0x3E0F2955, 0xBE2AD8B9, 0x3E4CED0B, 0xBE7FFF22, 0x3EAAAA78, 0xBF000000}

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
	p := fromBits(0xBE055027)
	for _, c := range logCoefficients {
		p = FMA(p, f, fromBits(c))
	}
	return FMA(float32(int32(exponent)>>23-scale), fromBits(0x3F317218), FMA(f*p, f, f))
}
