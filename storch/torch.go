package storch

import (
	"math"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/cumath"
	"github.com/lockstep/lockstep/kmath"
	"github.com/lockstep/lockstep/philox"
	"github.com/lockstep/lockstep/sphoton"
)

//go:generate go tool lockstep-gen

// Where a product is fused and where it is not follows Simphony's compiled kernel.

type torchArgs struct {
	Out                      backend.Buffer[sphoton.Photon]
	Seed, Offset, First      uint64
	Pos, Mom                 vec
	Zenith, Azimuth          [2]float32
	SpherePol                [2]float32 // before rotation
	Time, Wavelength, Radius float32
	NumPhoton                uint32
	Shape                    Shape
}

type vec = [3]float32

// ray is a photon's position and direction, and its polarisation before that is turned about the direction.
type ray struct{ pos, mom, pol vec }

const twoPi float32 = 2 * math.Pi

var minusY = vec{0, -1, 0}

// torch stores in each case, so that each is compiled with what its shape leaves constant.
//
//lockstep:kernel
func torch(i int, a *torchArgs) {
	switch id := a.First + uint64(i); a.Shape {
	case Disc:
		a.store(i, a.disc(id))
	case Line:
		a.store(i, ray{a.inBeam(a.Radius*(2*(a.fraction(id)-0.5)), 0), a.Mom, minusY})
	case Point:
		a.store(i, ray{a.inBeam(0, 0), a.Mom, minusY})
	case Circle:
		a.store(i, a.circle(id))
	case Rectangle:
		a.store(i, a.rectangle(uint32(id)))
	case SphereMarsaglia:
		a.store(i, a.radial(a.marsagliaDirection(id)))
	case Sphere:
		a.store(i, a.radial(a.sphereDirection(id)))
	}
}

func (a *torchArgs) store(i int, r ray) {
	a.Out.Data()[i] = sphoton.Photon{
		Pos: r.pos, Time: a.Time, Mom: r.mom, Pol: sphoton.NewFrame(r.mom).RotatePolarisation(r.pol),
		Wavelength: a.Wavelength, Flag: sphoton.FlagTorch, FlagMask: sphoton.FlagTorch,
	}
}

func (a *torchArgs) draw(rng *philox.State) (zenith, azimuth float32) {
	return a.inWindow(rng.Uniform(), rng.Uniform())
}

// inWindow turns two uniforms into a zenith and an azimuth.
func (a *torchArgs) inWindow(u, v float32) (zenith, azimuth float32) {
	return cumath.FMA(u, a.Zenith[1]-a.Zenith[0], a.Zenith[0]), cumath.FMA(v, a.Azimuth[1]-a.Azimuth[0], a.Azimuth[0])
}

func (a *torchArgs) fraction(id uint64) float32 { return float32(uint32(id)) / float32(a.NumPhoton) }

func (a *torchArgs) shifted(p vec) vec { return vec{p[0] + a.Pos[0], p[1] + a.Pos[1], p[2] + a.Pos[2]} }

func (a *torchArgs) inBeam(x, y float32) vec {
	return a.shifted(sphoton.NewFrame(a.Mom).Rotate(vec{x, y, 0}))
}

func mix(ends [2]float32, f float32) float32 { return cumath.FMA(f, ends[1], (1-f)*ends[0]) }

func (a *torchArgs) disc(id uint64) ray {
	zenith, azimuth := a.draw(philox.New(a.Seed, id, a.Offset))
	r := a.Radius * zenith
	sin, cos := cumath.Sincos(twoPi * azimuth)
	return ray{a.inBeam(r*cos, r*sin), a.Mom, vec{sin, -cos, 0}}
}

func (a *torchArgs) circle(id uint64) ray {
	sin, cos := cumath.Sincos(twoPi * mix(a.Azimuth, a.fraction(id)))
	r, mom := a.Radius, vec{cos, 0, sin}
	if r < 0 {
		r, mom = -r, vec{-cos, 0, -sin}
	}
	return ray{vec{cumath.FMA(r, cos, a.Pos[0]), 0 + a.Pos[1], cumath.FMA(r, sin, a.Pos[2])}, mom, minusY}
}

func (a *torchArgs) rectangle(id uint32) ray {
	perSide := a.NumPhoton / 4
	side, f := id/perSide, float32(id%perSide)/float32(perSide)
	inward, x, z := float32(1), a.Azimuth[0], a.Zenith[0]
	if side%2 == 1 {
		inward, x, z = -1, a.Azimuth[1], a.Zenith[1]
	}
	if side < 2 {
		return ray{a.shifted(vec{x, 0, mix(a.Zenith, f)}), vec{inward, 0, 0}, minusY}
	}
	return ray{a.shifted(vec{mix(a.Azimuth, f), 0, z}), vec{0, 0, inward}, minusY}
}

func (a *torchArgs) marsagliaDirection(id uint64) vec {
	for rng := philox.New(a.Seed, id, a.Offset); ; {
		if u, v, b := marsagliaPoint(a.draw(rng)); b <= 1 {
			t := 2 * cumath.Sqrt(1-b)
			return vec{t * u, t * v, float32(2*b) - 1}
		}
	}
}

func marsagliaPoint(zenith, azimuth float32) (u, v, square float32) {
	u, v = float32(2*zenith)-1, float32(2*azimuth)-1
	return u, v, cumath.FMA(u, u, v*v)
}

func (a *torchArgs) sphereDirection(id uint64) vec {
	zenith, azimuth := a.draw(philox.New(a.Seed, id, a.Offset))
	c := 1 - float32(2*zenith)
	s := cumath.Sqrt(cumath.FMA(-c, c, 1))
	sin, cos := cumath.Sincos(twoPi * azimuth)
	return vec{s * cos, s * sin, c}
}

// radial starts on the sphere, and goes inward if the radius has its sign bit set.
func (a *torchArgs) radial(d vec) ray {
	r, sense := cumath.Abs(a.Radius), kmath.Copysign(1, a.Radius)
	return ray{vec{d[0] * r, d[1] * r, d[2] * r}, vec{sense * d[0], sense * d[1], sense * d[2]}, vec{a.SpherePol[0], a.SpherePol[1], 0}}
}
