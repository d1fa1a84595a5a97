package qcerenkov

import (
	"math"
	"sync/atomic"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/cumath"
	"github.com/lockstep/lockstep/kmath"
	"github.com/lockstep/lockstep/philox"
	"github.com/lockstep/lockstep/sphoton"
)

//go:generate go tool lockstep-gen

// An item is a photon, so the work is even however the gensteps are sized.
// Where a product is fused and where it is not follows Simphony's compiled kernel.

type cerenkovArgs struct {
	Out               backend.Buffer[photon]
	Exhausted, Starts backend.Buffer[uint64]
	Steps             backend.Buffer[step]
	Index             backend.Buffer[float32] // empty for the texture look-up
	// First is the place of item 0 among the event's Cerenkov photons.
	Seed, Offset, First uint64
	Low, Spacing        float32
	Width               uint32
}

type textureArgs struct {
	Run   cerenkovArgs
	Table backend.Texture[float32]
}

// step is what the kernels need of a genstep.
type step struct {
	Pos                vec
	Time               float32
	Delta              vec
	Length             float32
	Axis               vec
	Row                uint32
	Wavelength         [2]float32
	BetaInverse        float32
	MaxSin2            float32
	MeanPhotons, Speed [2]float32
	Skipped            uint64 // photons of other gentypes before it
	_                  uint64
}

type (
	photon = sphoton.Photon
	vec    = [3]float32
	// indexLookup gives the refractive index at a position in the table.
	indexLookup func(x float32) float32
)

const (
	twoPi    float32 = 2 * math.Pi
	maxTries         = 100
)

// The kernels' names are those that reports of conformance have.

//lockstep:kernel
func cerenkov_exact(i int, a *cerenkovArgs) {
	s := a.stepOf(i)
	samples, last := a.Index.Data()[uint64(s.Row)*uint64(a.Width):][:a.Width], a.Width-1
	a.generate(i, s, func(x float32) float32 {
		x = atLeast0(x)
		whole := kmath.Floor(x)
		t, below := x-whole, min(uint32(whole), last)
		return cumath.FMA(1-t, samples[below], t*samples[min(below+1, last)])
	})
}

//lockstep:kernel
func cerenkov_texture(i int, a *textureArgs) {
	s := a.Run.stepOf(i)
	y := centre(float32(s.Row), a.Table.Height())
	a.Run.generate(i, s, func(x float32) float32 { return a.Table.At(centre(x, a.Table.Width()), y) })
}

// atLeast0 is CUDA's fmaxf(x, 0), which unlike Go's max passes over a NaN.
func atLeast0(x float32) float32 {
	if x > 0 {
		return x
	}
	return 0
}

// centre is the normalized coordinate of texel i of n.
func centre(i float32, n int) float32 { return (i + 0.5) / float32(n) }

func (a *cerenkovArgs) stepOf(i int) *step {
	return &a.Steps.Data()[backend.Segment(a.Starts, a.First+uint64(i))]
}

// generate sets the usual offset apart, so that the compiler there knows each draw's place in its block of four.
func (a *cerenkovArgs) generate(i int, s *step, index indexLookup) {
	id := a.First + uint64(i) + s.Skipped
	if a.Offset%4 == 0 {
		a.emit(i, id, philox.New(a.Seed, id, a.Offset/4*4), s, index)
	} else {
		a.emit(i, id, philox.New(a.Seed, id, a.Offset), s, index)
	}
}

func (a *cerenkovArgs) emit(i int, id uint64, rng *philox.State, s *step, index indexLookup) {
	wavelength, cos, sin2 := a.drawCone(rng, s, index)
	sin := cumath.Sqrt(sin2)
	sinPhi, cosPhi := cumath.Sincos(twoPi * rng.Uniform())
	f := s.drawFraction(rng)
	frame := sphoton.NewFrame(s.Axis)
	a.Out.Data()[i] = photon{
		Pos:        vec{cumath.FMA(f, s.Delta[0], s.Pos[0]), cumath.FMA(f, s.Delta[1], s.Pos[1]), cumath.FMA(f, s.Delta[2], s.Pos[2])},
		Time:       s.Time + f*s.Length/cumath.FMA(f*(s.Speed[1]-s.Speed[0]), 0.5, s.Speed[0]),
		Mom:        frame.Rotate(vec{sin * cosPhi, sin * sinPhi, cos}),
		Pol:        frame.Rotate(vec{cos * cosPhi, cos * sinPhi, -sin}),
		Wavelength: wavelength, Flag: sphoton.FlagCerenkov, FlagMask: sphoton.FlagCerenkov,
		Identity: uint32(id>>32) << 24, Index: uint32(id),
	}
}

// drawCone gives a wavelength, and the angle to the step at which it is emitted. The last try is used even if it is rejected.
func (a *cerenkovArgs) drawCone(rng *philox.State, s *step, index indexLookup) (wavelength, cos, sin2 float32) {
	shortest, longest := s.Wavelength[0], s.Wavelength[1]
	betaInverse, maxSin2 := s.BetaInverse, s.MaxSin2
	for range maxTries {
		u, w := rng.Uniform(), rng.Uniform()
		wavelength = shortest * longest / cumath.FMA(u, longest-shortest, shortest)
		x := wavelength - a.Low
		if a.Spacing != 1 { // as it seldom is, and a quotient is dear
			x /= a.Spacing
		}
		cos = betaInverse / index(x)
		sin2 = atLeast0((1 - cos) * (1 + cos))
		if !(w*maxSin2 > sin2) {
			return wavelength, cos, sin2
		}
	}
	atomic.AddUint64(&a.Exhausted.Data()[0], 1)
	return wavelength, cos, sin2
}

// drawFraction places the photon along the step, where the yield changes linearly.
func (s *step) drawFraction(rng *philox.State) float32 {
	before, after := s.MeanPhotons[0], s.MeanPhotons[1]
	for {
		if f, w := rng.Uniform(), rng.Uniform(); !(w*max(before, after) > cumath.FMA(-f, before-after, before)) {
			return f
		}
	}
}
