package rounding

import (
	"math"

	"github.com/lockstep/lockstep/cumath"
)

// Frame turns local directions into a frame with a given z axis.
type Frame struct {
	arithmetic Arithmetic
	u          [3]float32
	h          float32 // the distance of u from the z axis
	byH        Divisor
}

// Frame returns the frame whose z axis is the unit vector u.
func (a Arithmetic) Frame(u [3]float32) Frame {
	g := cumath.FMA(u[0], u[0], u[1]*u[1])
	return Frame{a, u, a.Sqrt(g), a.RootDivisor(g)} // Opticks' root of a subnormal is 0
}

// IsAlongZ reports whether the frame's z axis counts as the global one, or its opposite.
func (f Frame) IsAlongZ() bool { return !(f.h > 0) }

// KeepsLengths is false for a u so near the z axis, such as (3e-23, 0, 1), that
// the square of its distance from it underflows. Rotate then changes a vector's length.
func (f Frame) KeepsLengths() bool {
	const (
		safe      = 1e-18 // its square is a normal float32
		tolerance = 1e-5
	)
	if f.h == 0 || f.h > safe {
		return true
	}
	exact := math.Hypot(float64(f.u[0]), float64(f.u[1]))
	return math.Abs(exact/float64(f.h)-1) <= tolerance
}

// Rotate turns the local direction d.
func (f Frame) Rotate(d [3]float32) [3]float32 {
	return f.finish(d, cumath.FMA(f.u[0], d[1], f.u[1]*f.u[2]*d[0]))
}

// RotatePolarisation is Rotate but for one rounding, as the torch turns a polarisation.
func (f Frame) RotatePolarisation(d [3]float32) [3]float32 {
	return f.finish(d, cumath.FMA(f.u[1]*f.u[2], d[0], f.u[0]*d[1]))
}

func (f Frame) finish(d [3]float32, y float32) [3]float32 {
	switch a, u := f.arithmetic, f.u; {
	case !f.IsAlongZ():
		x := MulAdd(a == Plain, u[0]*u[2], d[0], -float32(u[1]*d[1]))
		return [3]float32{
			cumath.FMA(u[0], d[2], a.Over(x, f.byH)),
			cumath.FMA(u[1], d[2], a.Over(y, f.byH)),
			MulAdd(a == Plain, u[2], d[2], -float32(f.h*d[0])),
		}
	case u[2] < 0:
		return [3]float32{-d[0], d[1], -d[2]}
	}
	return d
}
