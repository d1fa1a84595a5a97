package storch

import (
	"math"

	"github.com/lockstep/lockstep/cumath"
	"github.com/lockstep/lockstep/internal/photons/rounding"
	"github.com/lockstep/lockstep/internal/photons/trace"
	"github.com/lockstep/lockstep/kmath"
	"github.com/lockstep/lockstep/sphoton"
)

// Where a product is fused and where it is not follows the compiled originals.

// Emitter is a checked torch, for kernels. It may be an argument, or an element of a buffer.
type Emitter struct {
	pos, mom                 vec
	zenith, azimuth          [2]float32
	spherePol                [2]float32 // before rotation
	time, wavelength, radius float32
	numPhoton                uint32
	shape                    Shape
}

type (
	vec        = [3]float32
	arithmetic = rounding.Arithmetic
)

// ray is a photon's position and direction, and its polarisation before that is turned about the direction.
type ray struct{ pos, mom, pol vec }

const twoPi float32 = 2 * math.Pi

var minusY = vec{0, -1, 0}

// Photon makes photon id, but for its index, in the arithmetic that e was made for.
// Only Opticks calls planck, which samples the PlanckTable at (u, ½).
func (e *Emitter) Photon(build sphoton.Arithmetic, id uint64, stream *sphoton.Stream, planck func(u float32) float32) sphoton.Photon {
	a, rng := arithmetic(build), (*trace.Stream)(stream)
	p := e.photon(a, e.shape, id, rng)
	if a == rounding.Opticks && e.wavelength <= 0 {
		p.Wavelength = planck(rng.Draw(trace.Wavelength))
	}
	return p
}

func (e *Emitter) photon(a arithmetic, shape Shape, id uint64, rng *trace.Stream) sphoton.Photon {
	r := e.ray(a, shape, id, rng)
	frame := a.Frame(r.mom)
	pol := frame.RotatePolarisation(r.pol)
	if a != rounding.Plain && Line <= shape && shape <= Rectangle && frame.IsAlongZ() {
		minusZero := kmath.Copysign[float32](0, -1)
		pol = vec{minusZero, -1, minusZero}
	}
	return sphoton.Photon{
		Pos: r.pos, Time: e.time, Mom: r.mom, Pol: pol, Wavelength: e.wavelength,
		Flag: sphoton.FlagTorch, FlagMask: sphoton.FlagTorch,
	}
}

func (e *Emitter) ray(a arithmetic, shape Shape, id uint64, rng *trace.Stream) ray {
	switch shape {
	case Disc:
		return e.disc(a, rng)
	case Line:
		return ray{e.inBeam(a, e.radius*(2*(e.fraction(a, id)-0.5)), 0), e.mom, minusY}
	case Point:
		return ray{e.inBeam(a, 0, 0), e.mom, minusY}
	case Circle:
		return e.circle(a, id)
	case Rectangle:
		return e.rectangle(a, uint32(id))
	case SphereMarsaglia:
		return e.radial(e.marsagliaDirection(a, rng))
	}
	return e.radial(e.sphereDirection(a, rng))
}

func (e *Emitter) draw(rng *trace.Stream) (zenith, azimuth float32) {
	return e.inWindow(rng.Draw(trace.Zenith), rng.Draw(trace.Azimuth))
}

// inWindow turns two uniforms into a zenith and an azimuth.
func (e *Emitter) inWindow(u, v float32) (zenith, azimuth float32) {
	return cumath.FMA(u, e.zenith[1]-e.zenith[0], e.zenith[0]), cumath.FMA(v, e.azimuth[1]-e.azimuth[0], e.azimuth[0])
}

func (e *Emitter) fraction(a arithmetic, id uint64) float32 {
	return a.Div(float32(id), float32(e.numPhoton))
}

func (e *Emitter) shifted(p vec) vec { return vec{p[0] + e.pos[0], p[1] + e.pos[1], p[2] + e.pos[2]} }

func (e *Emitter) inBeam(a arithmetic, x, y float32) vec {
	return e.shifted(a.Frame(e.mom).Rotate(vec{x, y, 0}))
}

// mix goes a fraction f of the way from one end to the other. One of the two products is fused.
func mix(ends [2]float32, f float32, fusesFirst bool) float32 {
	if fusesFirst {
		return cumath.FMA(1-f, ends[0], f*ends[1])
	}
	return cumath.FMA(f, ends[1], (1-f)*ends[0])
}

func (e *Emitter) disc(a arithmetic, rng *trace.Stream) ray {
	zenith, azimuth := e.draw(rng)
	r := e.radius * zenith
	sin, cos := a.Sincos(twoPi * azimuth)
	return ray{e.inBeam(a, r*cos, r*sin), e.mom, vec{sin, -cos, 0}}
}

func (e *Emitter) angleOnCircle(a arithmetic, id uint64) float32 {
	return twoPi * mix(e.azimuth, e.fraction(a, id), a == rounding.Opticks)
}

func (e *Emitter) circle(a arithmetic, id uint64) ray {
	sin, cos := a.Sincos(e.angleOnCircle(a, id))
	r, mom := e.radius, vec{cos, 0, sin}
	if r < 0 {
		r, mom = -r, vec{-cos, 0, -sin}
	}
	return ray{vec{cumath.FMA(r, cos, e.pos[0]), 0 + e.pos[1], cumath.FMA(r, sin, e.pos[2])}, mom, minusY}
}

func (e *Emitter) rectangle(a arithmetic, id uint32) ray {
	perSide := e.numPhoton / 4
	side, f := id/perSide, a.Div(float32(id%perSide), float32(perSide))
	inward, x, z := float32(1), e.azimuth[0], e.zenith[0]
	if side%2 == 1 {
		inward, x, z = -1, e.azimuth[1], e.zenith[1]
	}
	if side < 2 {
		return ray{e.shifted(vec{x, 0, mix(e.zenith, f, a != rounding.Plain)}), vec{inward, 0, 0}, minusY}
	}
	return ray{e.shifted(vec{mix(e.azimuth, f, a != rounding.Plain), 0, z}), vec{0, 0, inward}, minusY}
}

func (e *Emitter) marsagliaDirection(a arithmetic, rng *trace.Stream) vec {
	for {
		if u, v, b := marsagliaPoint(e.draw(rng)); rng.Accepts(trace.PointInDisc, b, 1) {
			t := 2 * a.Sqrt(1-b)
			return vec{t * u, t * v, float32(2*b) - 1}
		}
	}
}

func marsagliaPoint(zenith, azimuth float32) (u, v, square float32) {
	u, v = float32(2*zenith)-1, float32(2*azimuth)-1
	return u, v, cumath.FMA(u, u, v*v)
}

func (e *Emitter) sphereDirection(a arithmetic, rng *trace.Stream) vec {
	zenith, azimuth := e.draw(rng)
	c := 1 - float32(2*zenith)
	s := a.Sqrt(rounding.MulAdd(a == rounding.Plain, -c, c, 1))
	sin, cos := a.Sincos(twoPi * azimuth)
	return vec{s * cos, s * sin, c}
}

// radial starts on the sphere, and goes inward if the radius has its sign bit set.
func (e *Emitter) radial(d vec) ray {
	r, sense := cumath.Abs(e.radius), kmath.Copysign(1, e.radius)
	return ray{vec{d[0] * r, d[1] * r, d[2] * r}, vec{sense * d[0], sense * d[1], sense * d[2]}, vec{e.spherePol[0], e.spherePol[1], 0}}
}
