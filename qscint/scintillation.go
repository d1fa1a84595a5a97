package qscint

import (
	"math"

	"github.com/lockstep/lockstep/cumath"
	"github.com/lockstep/lockstep/internal/photons/rounding"
	"github.com/lockstep/lockstep/internal/photons/trace"
	"github.com/lockstep/lockstep/sphoton"
)

// Where a product is fused and where it is not follows the compiled originals.

// Emitter is a checked genstep, for kernels. It may be an argument, or an element of a buffer.
type Emitter struct {
	pos       vec
	time      float32
	delta     vec
	length    float32
	decayTime float32
	charge    float32
	// The speed, for the exact arithmetics and for that of Opticks.
	bySpeed, fastBySpeed rounding.Divisor
}

type (
	vec        = [3]float32
	arithmetic = rounding.Arithmetic
)

const twoPi float32 = 2 * math.Pi

// Photon makes a photon, but for its index. The function wavelength is that of an emission table.
func (e *Emitter) Photon(build sphoton.Arithmetic, stream *sphoton.Stream, wavelength func(u float32) float32) sphoton.Photon {
	a, rng := arithmetic(build), (*trace.Stream)(stream)
	p := sphoton.Photon{Flag: sphoton.FlagScintillation, FlagMask: sphoton.FlagScintillation}
	p.Mom, p.Pol = drawDirections(a, rng)
	p.Wavelength = wavelength(rng.Draw(trace.Wavelength))

	f := float32(1) // a neutral particle gives up its energy at the end of its step
	if e.charge != 0 {
		f = rng.Draw(trace.Fraction)
	}
	p.Pos = rounding.Along(e.pos, e.delta, f)
	bySpeed := e.bySpeed
	if a == rounding.Opticks {
		bySpeed = e.fastBySpeed
	}
	flight := a.Over(f*e.length, bySpeed)
	logarithm := a.Log(rng.Draw(trace.Delay))
	p.Time = e.time + rounding.MulAdd(a == rounding.Opticks, -e.decayTime, logarithm, flight)
	return p
}

// drawDirections gives any direction, and any polarisation at right angles to it.
func drawDirections(a arithmetic, rng *trace.Stream) (mom, pol vec) {
	c := 1 - float32(2*rng.Draw(trace.Zenith))
	s := a.Sqrt((1 - c) * (1 + c))
	sinPhi, cosPhi := a.Sincos(twoPi * rng.Draw(trace.Azimuth))
	m := vec{s * cosPhi, s * sinPhi, c}

	// With m, e and k = m × e are three axes.
	e := vec{c * cosPhi, c * sinPhi, -s}
	k := vec{
		float32(m[1]*e[2]) - float32(m[2]*e[1]),
		rounding.MulAdd(a == rounding.Opticks, c, e[0], float32(m[0]*s)),
		float32(m[0]*e[1]) - float32(m[1]*e[0]),
	}
	sin, cos := a.Sincos(twoPi * rng.Draw(trace.Polarisation))
	turned := func(axis int) float32 {
		if a == rounding.Opticks {
			return cumath.FMA(cos, e[axis], sin*k[axis])
		}
		return cumath.FMA(sin, k[axis], cos*e[axis])
	}
	return m, a.Unit(vec{turned(0), turned(1), float32(cos*e[2]) + float32(sin*k[2])})
}
