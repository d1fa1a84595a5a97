// Package rounding is the arithmetic that the photon sources share, as each build of them rounds it.
package rounding

import (
	"github.com/lockstep/lockstep/cumath"
	"github.com/lockstep/lockstep/internal/inputerr"
)

// Arithmetic is sphoton.Arithmetic, with its operations. The formulas take it as a parameter.
//
// They convert each product that a sum takes, so that ordinary Go does not fuse them.
type Arithmetic uint32

// The arithmetics.
const (
	Plain Arithmetic = iota
	Simphony
	Opticks
)

// Check refuses a number that is none of those.
func (a Arithmetic) Check() error {
	if a > Opticks {
		return inputerr.Errorf("arithmetic: %d is unknown", a)
	}
	return nil
}

// LeastNormal is the smallest float32 that Opticks does not flush to zero.
const LeastNormal = 0x1p-126

// MulAdd is x·y + z, rounded once if it is fused, and otherwise twice.
func MulAdd(fused bool, x, y, z float32) float32 {
	if fused {
		return cumath.FMA(x, y, z)
	}
	return float32(x*y) + z
}

// Divisor is a number that is ready for the Over of the Arithmetic that made it.
type Divisor float32

// Divisor prepares y.
func (a Arithmetic) Divisor(y float32) Divisor {
	if a == Opticks {
		return Divisor(cumath.FastRcp(y))
	}
	return Divisor(y)
}

// RootDivisor prepares √y.
func (a Arithmetic) RootDivisor(y float32) Divisor {
	if a == Opticks {
		return Divisor(cumath.FastRsqrt(y))
	}
	return Divisor(cumath.Sqrt(y))
}

// Over is x divided by y.
func (a Arithmetic) Over(x float32, y Divisor) float32 {
	if a == Opticks {
		return float32(x * float32(y))
	}
	return x / float32(y)
}

// Div is x / y.
func (a Arithmetic) Div(x, y float32) float32 { return a.Over(x, a.Divisor(y)) }

// Sqrt is √x.
func (a Arithmetic) Sqrt(x float32) float32 {
	if a == Opticks {
		return cumath.FastSqrt(x)
	}
	return cumath.Sqrt(x)
}

// Sincos is the sine and the cosine of x.
func (a Arithmetic) Sincos(x float32) (sin, cos float32) {
	if a == Opticks {
		return cumath.FastSin(x), cumath.FastCos(x)
	}
	return cumath.Sincos(x)
}

// Log is ln x.
func (a Arithmetic) Log(x float32) float32 {
	const ln2 = 0x1.62e43p-1
	if a == Opticks {
		return float32(cumath.FastLog2(x) * ln2)
	}
	return cumath.Log(x)
}

// Unit is v over its length.
func (a Arithmetic) Unit(v [3]float32) [3]float32 {
	scale := a.Over(1, a.RootDivisor(SquaredLength(v)))
	return [3]float32{v[0] * scale, v[1] * scale, v[2] * scale}
}

// SquaredLength rounds as Unit does.
func SquaredLength(v [3]float32) float32 {
	return cumath.FMA(v[2], v[2], cumath.FMA(v[0], v[0], v[1]*v[1]))
}

// Along is the point a fraction f of the way along a step.
func Along(start, step [3]float32, f float32) [3]float32 {
	return [3]float32{cumath.FMA(f, step[0], start[0]), cumath.FMA(f, step[1], start[1]), cumath.FMA(f, step[2], start[2])}
}
