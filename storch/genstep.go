package storch

import (
	"cmp"
	"fmt"
	"math"

	"github.com/lockstep/lockstep/cumath"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/photons/rounding"
	"github.com/lockstep/lockstep/sphoton"
)

// Gentype is that of a torch genstep.
const Gentype = 6

// FromGenstep reads an Opticks torch genstep: a (6, 4) record of a .npy file.
func FromGenstep(record [24]float32) (Source, error) {
	if gentype := math.Float32bits(record[0]); gentype != Gentype {
		return Source{}, inputerr.Errorf("gentype: %d is not a torch, which is %d", gentype, Gentype)
	}
	s := Source{
		Shape: Shape(math.Float32bits(record[23])), NumPhoton: uint64(math.Float32bits(record[3])),
		Pos: vec(record[4:]), Time: record[7], Mom: vec(record[8:]), Wavelength: record[15],
		Zenith: [2]float32(record[16:]), Azimuth: [2]float32(record[18:]), Radius: record[20], Distance: record[21],
	}
	return s, s.Validate()
}

// Genstep is the record that FromGenstep reads.
func (s Source) Genstep() (record [24]float32, err error) {
	if err := s.Validate(); err != nil {
		return record, err
	}
	if s.NumPhoton > math.MaxUint32 {
		return record, inputerr.Errorf("numphoton: a genstep holds at most %d photons", uint32(math.MaxUint32))
	}
	word, mom := math.Float32frombits, s.direction()
	return [24]float32{
		word(Gentype), 0, 0, word(uint32(s.NumPhoton)),
		s.Pos[0], s.Pos[1], s.Pos[2], s.Time,
		mom[0], mom[1], mom[2], 0,
		0, 0, 0, s.Wavelength,
		s.Zenith[0], s.Zenith[1], s.Azimuth[0], s.Azimuth[1],
		s.Radius, s.Distance, 0, word(uint32(s.Shape)),
	}, nil
}

// NewEmitter checks the torch genstep of an event whose photons before it number firstID.
// As in the originals, its mom is taken as it is.
func NewEmitter(build sphoton.Arithmetic, record [24]float32, firstID uint64) (Emitter, error) {
	a := arithmetic(build)
	s, err := FromGenstep(record)
	if err := cmp.Or(a.Check(), err); err != nil {
		return Emitter{}, err
	}
	e := s.emitter(a, s.Mom)
	if s.Shape == Rectangle && firstID > 0 {
		return e, inputerr.Errorf("type: a rectangle must be the first genstep with photons, since its sides go by the event's ids, but this one starts at id %d", firstID)
	}
	if s.Shape != Circle || s.NumPhoton == 0 {
		return e, nil
	}
	for _, id := range []uint64{firstID, firstID + s.NumPhoton - 1} {
		if angle := e.angleOnCircle(a, id); !(cumath.Abs(angle) < maxAngle) {
			return e, inputerr.Errorf("azimuth: a circle's angle goes by the event's ids, and at id %d it is %g, which is not under %d in magnitude", id, angle, maxAngle)
		}
	}
	return e, nil
}

func (s Source) emitter(a arithmetic, mom vec) Emitter {
	sin, cos := a.Sincos(twoPi * s.Distance)
	return Emitter{
		pos: s.Pos, mom: mom, zenith: s.Zenith, azimuth: s.Azimuth, spherePol: [2]float32{cos, sin},
		time: s.Time, wavelength: s.Wavelength, radius: s.Radius, numPhoton: uint32(s.NumPhoton), shape: s.Shape,
	}
}

// IsQuick reports whether making a photon keeps the promise of backend.QuickItems. That of
// a SphereMarsaglia does not, since in a narrow window it may take a thousand tries.
func (e *Emitter) IsQuick() bool { return e.shape != SphereMarsaglia }

// Warnings lists what is likely to surprise in the photons, whose bits are still those of the originals.
func (e *Emitter) Warnings(build sphoton.Arithmetic) (warnings []string) {
	a := arithmetic(build)
	if e.wavelength <= 0 && a != rounding.Opticks {
		warnings = append(warnings, fmt.Sprintf("wavelength: %v nm is not positive, and every photon gets it as it is", e.wavelength))
	}
	switch {
	case !e.shape.isBeam():
	case !isUnit(e.mom):
		warnings = append(warnings, fmt.Sprintf("mom: %v is not of unit length, and every photon gets it as it is", e.mom))
	case !a.Frame(e.mom).KeepsLengths():
		warnings = append(warnings, fmt.Sprintf("mom: %v is so near the z axis that the rotation scales the positions, and gives polarisations that are not of unit length: make x and y exactly 0", e.mom))
	}
	return warnings
}
