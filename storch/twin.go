package storch

import (
	"math"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/cumath"
	"github.com/lockstep/lockstep/internal/randconv"
	"github.com/lockstep/lockstep/philox"
	"github.com/lockstep/lockstep/sphoton"
)

// Where a product is fused and where it is not follows Simphony's compiled kernel.

type (
	photon = sphoton.Photon
	vec    = [3]float32
)

const twoPi float32 = 2 * math.Pi

var vectorShapes = [...]func(backend.Path, *torchArgs, *photon, uint64, int){
	Disc: discVectors, Line: lineVectors, Point: pointVectors, Circle: circleVectors,
	Rectangle: rectangleVectors, SphereMarsaglia: marsagliaVectors, Sphere: sphereVectors,
}

func twin(r backend.Range, a *torchArgs) {
	out, id := a.Out.Data()[r.Lo:r.Hi], a.First+uint64(r.Lo)
	// The vector sine has no path for huge angles, which rounding could reach from just below the limit.
	safeAngles := a.Shape == Rectangle || a.Shape == SphereMarsaglia || widestAngle(a.Azimuth[:]...) < maxAngle-1
	if lanes := r.Path.Lanes(); lanes > 0 && len(out) >= lanes && safeAngles {
		n := len(out) / lanes
		vectorShapes[a.Shape](r.Path, a, &out[0], id, n)
		out, id = out[n*lanes:], id+uint64(n*lanes)
	}
	for i := range out {
		pos, mom, pol := a.ray(id + uint64(i))
		out[i] = photon{
			Pos: pos, Time: a.Time, Mom: mom, Pol: sphoton.NewFrame(mom).RotatePolarisation(pol),
			Wavelength: a.Wavelength, Flag: sphoton.FlagTorch, FlagMask: sphoton.FlagTorch,
		}
	}
}

var minusY = vec{0, -1, 0}

// ray gives a photon's position and direction, and its polarisation before rotation.
func (a *torchArgs) ray(id uint64) (pos, mom, pol vec) {
	switch a.Shape {
	case Disc:
		rng := philox.New(a.Seed, id, a.Offset)
		zenith, azimuth := a.window(rng.Uint32(), rng.Uint32())
		r := a.Radius * zenith
		sin, cos := cumath.Sincos(twoPi * azimuth)
		return a.inBeam(r*cos, r*sin), a.Mom, vec{sin, -cos, 0}
	case Line:
		return a.inBeam(a.Radius*(2*(a.fraction(id)-0.5)), 0), a.Mom, minusY
	case Point:
		return a.inBeam(0, 0), a.Mom, minusY
	case Circle:
		return a.circle(id)
	case Rectangle:
		return a.rectangle(uint32(id))
	case SphereMarsaglia:
		for rng := philox.New(a.Seed, id, a.Offset); ; {
			if u, v, b := marsagliaPoint(a.window(rng.Uint32(), rng.Uint32())); b <= 1 {
				t := 2 * cumath.Sqrt(1-b)
				return a.radial(vec{t * u, t * v, float32(2*b) - 1})
			}
		}
	}
	rng := philox.New(a.Seed, id, a.Offset)
	zenith, azimuth := a.window(rng.Uint32(), rng.Uint32())
	c := 1 - float32(2*zenith)
	s := cumath.Sqrt(cumath.FMA(-c, c, 1))
	sin, cos := cumath.Sincos(twoPi * azimuth)
	return a.radial(vec{s * cos, s * sin, c})
}

func (a *torchArgs) window(first, second uint32) (zenith, azimuth float32) {
	return cumath.FMA(randconv.Uniform(first), a.Zenith[1]-a.Zenith[0], a.Zenith[0]),
		cumath.FMA(randconv.Uniform(second), a.Azimuth[1]-a.Azimuth[0], a.Azimuth[0])
}

func (a *torchArgs) fraction(id uint64) float32 { return float32(uint32(id)) / float32(a.NumPhoton) }

func (a *torchArgs) shifted(p vec) vec { return vec{p[0] + a.Pos[0], p[1] + a.Pos[1], p[2] + a.Pos[2]} }

func (a *torchArgs) inBeam(x, y float32) vec {
	return a.shifted(sphoton.NewFrame(a.Mom).Rotate(vec{x, y, 0}))
}

func mix(ends [2]float32, f float32) float32 { return cumath.FMA(f, ends[1], (1-f)*ends[0]) }

func (a *torchArgs) circle(id uint64) (pos, mom, pol vec) {
	sin, cos := cumath.Sincos(twoPi * mix(a.Azimuth, a.fraction(id)))
	r, mom := a.Radius, vec{cos, 0, sin}
	if r < 0 {
		r, mom = -r, vec{-cos, 0, -sin}
	}
	return vec{cumath.FMA(r, cos, a.Pos[0]), 0 + a.Pos[1], cumath.FMA(r, sin, a.Pos[2])}, mom, minusY
}

func (a *torchArgs) rectangle(id uint32) (pos, mom, pol vec) {
	perSide := a.NumPhoton / 4
	side, f := id/perSide, float32(id%perSide)/float32(perSide)
	inward := [2]float32{1, -1}[side%2]
	if side < 2 {
		return a.shifted(vec{a.Azimuth[side], 0, mix(a.Zenith, f)}), vec{inward, 0, 0}, minusY
	}
	return a.shifted(vec{mix(a.Azimuth, f), 0, a.Zenith[side-2]}), vec{0, 0, inward}, minusY
}

func marsagliaPoint(zenith, azimuth float32) (u, v, square float32) {
	u, v = float32(2*zenith)-1, float32(2*azimuth)-1
	return u, v, cumath.FMA(u, u, v*v)
}

func (a *torchArgs) radial(d vec) (pos, mom, pol vec) {
	r, mom := cumath.Abs(a.Radius), d
	if math.Signbit(float64(a.Radius)) {
		mom = vec{-d[0], -d[1], -d[2]}
	}
	return vec{d[0] * r, d[1] * r, d[2] * r}, mom, vec{a.SpherePol[0], a.SpherePol[1], 0}
}
