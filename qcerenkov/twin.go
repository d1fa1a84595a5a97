package qcerenkov

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/cumath"
	"github.com/lockstep/lockstep/internal/texvector"
	"github.com/lockstep/lockstep/philox"
	"github.com/lockstep/lockstep/sphoton"
)

// Where a product is fused and where it is not follows Simphony's compiled kernel.

type photon = sphoton.Photon

const (
	twoPi    float32 = 2 * math.Pi
	maxTries         = 100
)

// eachStep passes each step's part of the range to generate, which counts its exhausted photons.
func (a *cerenkovArgs) eachStep(r backend.Range, generate func(s *step, id uint64, out []photon) uint64) {
	starts, out, place := a.Starts.Data(), a.Out.Data()[r.Lo:r.Hi], a.First+uint64(r.Lo)
	next, _ := slices.BinarySearch(starts, place+1)
	var exhausted uint64
	for ; len(out) > 0; next++ {
		s, n := &a.Steps.Data()[next-1], min(uint64(len(out)), starts[next]-place)
		exhausted += generate(s, place+s.Skipped, out[:n])
		out, place = out[n:], place+n
	}
	atomic.AddUint64(&a.Exhausted.Data()[0], exhausted)
}

func exactTwin(r backend.Range, a *cerenkovArgs) {
	v := a.newVectorArgs()
	a.eachStep(r, func(s *step, id uint64, out []photon) uint64 {
		samples := a.Index.Data()[int(s.Row)*int(a.Width):][:a.Width]
		if r.Path.Lanes() > 0 {
			v.step, v.samples = *s, &samples[0]
			return v.photons(r.Path, id, out)
		}
		return a.photons(s, id, out, func(x float32) float32 {
			x = max(x, 0)
			whole, last := float32(math.Floor(float64(x))), float32(len(samples)-1)
			t := x - whole
			return cumath.FMA(1-t, samples[int(min(whole, last))], t*samples[int(min(whole+1, last))])
		})
	})
}

func textureTwin(r backend.Range, a *textureArgs) {
	table, vectors := texvector.NewTable(r.Path, &a.Table)
	v := a.Run.newVectorArgs()
	v.table = vectorTable(table)
	a.Run.eachStep(r, func(s *step, id uint64, out []photon) uint64 {
		y := centre(float32(s.Row), a.Table.Height())
		if vectors {
			v.step, v.y = *s, y
			return v.photons(r.Path, id, out)
		}
		return a.Run.photons(s, id, out, func(x float32) float32 { return a.Table.At(centre(x, a.Table.Width()), y) })
	})
}

// photons is given the refractive index by position in the table.
func (a *cerenkovArgs) photons(s *step, id uint64, out []photon, index func(x float32) float32) (exhausted uint64) {
	frame, shortest, longest := sphoton.NewFrame(s.Axis), s.Wavelength[0], s.Wavelength[1]
	before, after := s.MeanPhotons[0], s.MeanPhotons[1]
	var rng philox.State
	for i := range out {
		rng.Init(a.Seed, id, a.Offset)

		var wavelength, cosTheta, sin2Theta float32
		rejected := true
		for try := 0; rejected && try < maxTries; try++ {
			wavelength = shortest * longest / cumath.FMA(rng.Uniform(), longest-shortest, shortest)
			cosTheta = s.BetaInverse / index((wavelength-a.Low)/a.Spacing)
			sin2Theta = max(0, (1-cosTheta)*(1+cosTheta))
			rejected = rng.Uniform()*s.MaxSin2 > sin2Theta
		}
		if rejected {
			exhausted++
		}
		sinTheta := cumath.Sqrt(sin2Theta)
		sinPhi, cosPhi := cumath.Sincos(twoPi * rng.Uniform())

		f := rng.Uniform()
		for rng.Uniform()*max(before, after) > cumath.FMA(-f, before-after, before) {
			f = rng.Uniform()
		}
		out[i] = photon{
			Pos:        [3]float32{cumath.FMA(f, s.Delta[0], s.Pos[0]), cumath.FMA(f, s.Delta[1], s.Pos[1]), cumath.FMA(f, s.Delta[2], s.Pos[2])},
			Time:       s.Time + f*s.Length/cumath.FMA(f*(s.Speed[1]-s.Speed[0]), 0.5, s.Speed[0]),
			Mom:        frame.Rotate([3]float32{sinTheta * cosPhi, sinTheta * sinPhi, cosTheta}),
			Pol:        frame.Rotate([3]float32{cosTheta * cosPhi, cosTheta * sinPhi, -sinTheta}),
			Wavelength: wavelength, Flag: sphoton.FlagCerenkov, FlagMask: sphoton.FlagCerenkov,
			Identity: uint32(id>>32) << 24, Index: uint32(id),
		}
		id++
	}
	return exhausted
}
