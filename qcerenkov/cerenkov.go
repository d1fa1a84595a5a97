package qcerenkov

import (
	"math"

	"github.com/lockstep/lockstep/cumath"
	"github.com/lockstep/lockstep/internal/photons/rounding"
	"github.com/lockstep/lockstep/internal/photons/trace"
	"github.com/lockstep/lockstep/sphoton"
)

// Where a product is fused and where it is not follows the compiled originals.

// Emitter is a checked genstep, for kernels. A Checker makes it. It may be an argument, or an element of a buffer.
type Emitter struct {
	pos                vec
	time               float32
	delta              vec
	length             float32
	axis               vec
	row                uint32
	wavelength         [2]float32
	betaInverse        float32
	maxSin2            float32
	meanPhotons, speed [2]float32
}

type (
	photon     = sphoton.Photon
	vec        = [3]float32
	arithmetic = rounding.Arithmetic
)

const (
	twoPi    float32 = 2 * math.Pi
	maxTries         = 100
)

// Photon makes a photon, but for its index, in the arithmetic that e was made for.
// It calls exhausted if the last try at a wavelength is rejected, and then uses that try.
func (e *Emitter) Photon(build sphoton.Arithmetic, stream *sphoton.Stream, index Index, exhausted func()) sphoton.Photon {
	a, rng := arithmetic(build), (*trace.Stream)(stream)
	wavelength, cos, sin2 := e.drawCone(a, rng, index, exhausted)
	sin := a.Sqrt(sin2)
	sinPhi, cosPhi := a.Sincos(twoPi * rng.Draw(trace.Azimuth))
	f := e.drawFraction(a, rng)
	frame := a.Frame(e.axis)
	return photon{
		Pos:        rounding.Along(e.pos, e.delta, f),
		Time:       e.time + a.Div(f*e.length, e.meanSpeed(f)),
		Mom:        frame.Rotate(vec{sin * cosPhi, sin * sinPhi, cos}),
		Pol:        frame.Rotate(vec{cos * cosPhi, cos * sinPhi, -sin}),
		Wavelength: wavelength, Flag: sphoton.FlagCerenkov, FlagMask: sphoton.FlagCerenkov,
	}
}

// drawCone gives a wavelength, and the angle to the step at which it is emitted.
func (e *Emitter) drawCone(a arithmetic, rng *trace.Stream, index Index, exhausted func()) (wavelength, cos, sin2 float32) {
	shortest, longest := e.wavelength[0], e.wavelength[1]
	betaInverse, maxSin2 := e.betaInverse, e.maxSin2
	for range maxTries {
		u, w := rng.Draw(trace.Wavelength), rng.Draw(trace.WavelengthTest)
		wavelength = a.Div(shortest*longest, cumath.FMA(u, longest-shortest, shortest))
		n := index(wavelength)
		cos = a.Div(betaInverse, n)
		sin2 = atLeast0((1 - cos) * (1 + cos))
		rng.Note(trace.Wavelength, wavelength)
		rng.Note(trace.RefractiveIndex, n)
		rng.Note(trace.CosTheta, cos)
		if rng.Accepts(trace.Wavelength, w*maxSin2, sin2) {
			return wavelength, cos, sin2
		}
	}
	exhausted()
	return wavelength, cos, sin2
}

// drawFraction places the photon along the step, where the yield changes linearly.
func (e *Emitter) drawFraction(a arithmetic, rng *trace.Stream) float32 {
	before, after := e.meanPhotons[0], e.meanPhotons[1]
	for {
		f, w := rng.Draw(trace.Fraction), rng.Draw(trace.FractionTest)
		yield := rounding.MulAdd(a == rounding.Plain, -f, before-after, before)
		if rng.Accepts(trace.Fraction, w*max(before, after), yield) {
			return f
		}
	}
}

// meanSpeed is over a fraction f of the step.
func (e *Emitter) meanSpeed(f float32) float32 {
	return cumath.FMA(f*(e.speed[1]-e.speed[0]), 0.5, e.speed[0])
}

// atLeast0 is CUDA's fmaxf(x, 0), which unlike Go's max passes over a NaN.
func atLeast0(x float32) float32 {
	if x > 0 {
		return x
	}
	return 0
}
