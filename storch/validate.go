package storch

import (
	"math"

	"github.com/lockstep/lockstep/cumath"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/photons/rounding"
	"github.com/lockstep/lockstep/internal/random/randconv"
	"github.com/lockstep/lockstep/sphoton"
)

const (
	// No product of two values below this overflows, so no photon holds a NaN.
	maxMagnitude = 1e18
	// From here on sinf takes another path.
	maxAngle = 105615
)

// Validate refuses a source for which Simphony's kernel would hang or give
// garbage. The error names the field by its config key.
func (s Source) Validate() error {
	if !s.Shape.known() {
		return inputerr.Errorf("type: %d is not a shape", uint32(s.Shape))
	}
	for _, f := range s.floatFields() {
		if err := checkFloats(f.values); err != nil {
			return inputerr.Errorf("%s: %w", f.key, err)
		}
	}
	if _, err := normalize(s.Mom); err != nil {
		return inputerr.Errorf("mom: %w", err)
	}
	const tooWide = "%s: %v turns is too large an angle: it must stay under 16809"
	switch shape := s.Shape; {
	case shape.spreadsEvenly() && s.NumPhoton > math.MaxUint32:
		return inputerr.Errorf("numphoton: a %s holds at most %d photons", shape, uint32(math.MaxUint32))
	case shape == Rectangle && (s.NumPhoton < 4 || s.NumPhoton%4 != 0):
		return inputerr.Errorf("numphoton: a rectangle needs a positive multiple of 4, not %d", s.NumPhoton)
	case (shape == Disc || shape == Circle || shape == Sphere) && widestAngle(s.Azimuth[:]...) >= maxAngle:
		return inputerr.Errorf(tooWide, "azimuth", s.Azimuth)
	case shape.isSphere() && widestAngle(s.Distance) >= maxAngle:
		return inputerr.Errorf(tooWide, "distance", s.Distance)
	case shape == Sphere && (min(s.Zenith[0], s.Zenith[1]) < 0 || max(s.Zenith[0], s.Zenith[1]) > 1):
		return inputerr.Errorf("zenith: a sphere needs it within [0, 1], not %v", s.Zenith)
	case shape == SphereMarsaglia && !s.windowMeetsDisc():
		return inputerr.Errorf("zenith, azimuth: under 0.1%% of the window %v x %v lies in the disc that sphere_marsaglia samples, so it would hardly ever accept a point", s.Zenith, s.Azimuth)
	}
	return nil
}

// Warnings lists what is likely to surprise in the photons of a valid source,
// whose bits are still those of Simphony.
func (s Source) Warnings() []string {
	e := s.emitter(rounding.Plain, s.direction())
	return e.Warnings(sphoton.Plain)
}

// direction is Mom as the kernel gets it.
func (s Source) direction() [3]float32 {
	if isUnit(s.Mom) {
		return s.Mom
	}
	unit, _ := normalize(s.Mom) // Validate refuses what fails here
	return unit
}

func (s Shape) isBeam() bool        { return s == Disc || s == Line || s == Point }
func (s Shape) spreadsEvenly() bool { return s == Line || s == Circle || s == Rectangle }
func (s Shape) isSphere() bool      { return s == Sphere || s == SphereMarsaglia }

type floatField struct {
	key    string
	values []float32
}

func (s *Source) floatFields() [8]floatField {
	return [...]floatField{
		{"pos", s.Pos[:]}, {"time", []float32{s.Time}}, {"mom", s.Mom[:]}, {"wavelength", []float32{s.Wavelength}},
		{"zenith", s.Zenith[:]}, {"azimuth", s.Azimuth[:]}, {"radius", []float32{s.Radius}}, {"distance", []float32{s.Distance}},
	}
}

func checkFloats(values []float32) error {
	for _, v := range values {
		if !(cumath.Abs(v) <= maxMagnitude) {
			return inputerr.Errorf("%v is not a finite number of magnitude at most %g", v, maxMagnitude)
		}
	}
	return nil
}

func widestAngle(turns ...float32) (angle float32) {
	for _, t := range turns {
		angle = max(angle, cumath.Abs(twoPi*t))
	}
	return angle
}

func squaredLength(v [3]float32) float32 {
	return float32(v[0]*v[0]) + float32(v[1]*v[1]) + float32(v[2]*v[2])
}

func isUnit(v [3]float32) bool { return cumath.Abs(squaredLength(v)-1) <= 1e-5 }

// normalize rounds as Simphony does when it loads a config.
func normalize(v [3]float32) ([3]float32, error) {
	square := squaredLength(v)
	if square <= 1e-12 {
		return v, inputerr.Errorf("%v is too short to be a direction", v)
	}
	scale := 1 / cumath.Sqrt(square)
	return [3]float32{v[0] * scale, v[1] * scale, v[2] * scale}, nil
}

// windowMeetsDisc tries an evenly spread sequence of points with the kernel's
// own arithmetic, since at the rim rounding decides whether any is accepted.
func (s *Source) windowMeetsDisc() bool {
	const points = 1 << 18
	e := Emitter{zenith: s.Zenith, azimuth: s.Azimuth}
	needed := points/1000 + 1
	for i := uint32(0); i < points && needed > 0; i++ {
		// The steps are 2^32 over the plastic number and over its square.
		if _, _, b := marsagliaPoint(e.inWindow(randconv.Uniform(i*0xC13FA9A9), randconv.Uniform(i*0x91E10DA5))); b <= 1 {
			needed--
		}
	}
	return needed == 0
}
