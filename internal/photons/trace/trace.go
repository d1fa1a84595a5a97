// Package trace is a photon's stream of random numbers, as the formulas draw from it and Explain listens to it.
package trace

import "github.com/lockstep/lockstep/philox"

// Stream is one photon's random numbers. The formulas say what each is for, so that
// ordinary Go can follow a photon being made. In a kernel nobody listens, which costs nothing.
type Stream struct {
	rng    philox.State
	listen func(Remark)
}

// NewStream starts the stream of photon id, and tells listen all that happens.
func NewStream(seed, id, offset uint64, listen func(Remark)) *Stream {
	s := &Stream{listen: listen}
	s.rng.Init(seed, id, offset)
	return s
}

func (s *Stream) tell(r Remark) {
	if s.listen != nil {
		s.listen(r)
	}
}

// Uniform is a draw that is no part of the formulas.
func (s *Stream) Uniform() float32 { return s.rng.Uniform() }

// Draw is the next curand_uniform.
func (s *Stream) Draw(purpose Quantity) float32 {
	u := s.rng.Uniform()
	s.tell(Remark{Verb: Drawn, Of: purpose, Value: u})
	return u
}

// Note tells of a value that the draws have led to.
func (s *Stream) Note(of Quantity, value float32) {
	s.tell(Remark{Verb: Found, Of: of, Value: value})
}

// Accepts ends a try, which is rejected if value is above bound.
func (s *Stream) Accepts(of Quantity, value, bound float32) bool {
	if value > bound {
		s.tell(Remark{Rejected, of, value, bound})
		return false
	}
	s.tell(Remark{Accepted, of, value, bound})
	return true
}

// Remark is one thing that happened in the making of a photon.
type Remark struct {
	Verb  Verb
	Of    Quantity
	Value float32
	Bound float32 // of a try, which is rejected if Value is above it
}

// Verb is the kind of a Remark.
type Verb uint32

// The verbs.
const (
	Drawn Verb = iota
	Found
	Accepted
	Rejected
)

// Quantity is what a Remark is about.
type Quantity uint32

// The quantities.
const (
	Zenith Quantity = iota
	Azimuth
	PointInDisc
	Wavelength
	WavelengthTest
	RefractiveIndex
	CosTheta
	Fraction // of the way along the step
	FractionTest
	Polarisation
	Delay
)

var quantityNames = [...]string{
	"zenith", "azimuth", "point in the unit disc", "wavelength", "test of the wavelength", "refractive index", "cos θ",
	"fraction of the step", "test of the fraction", "polarisation", "delay",
}

func (q Quantity) String() string {
	if int(q) >= len(quantityNames) {
		return "unknown"
	}
	return quantityNames[q]
}
