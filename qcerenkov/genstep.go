// Package qcerenkov is the Cerenkov photon source of Opticks and Simphony, and
// their texture look-up kernels. On any device it gives the same bits as their
// GPU kernels built with nvcc's default flags. Units are mm, ns and nm.
//
// An Event is gensteps and the Media that they pass through, ready on a device.
// Both come from Opticks' files, or from a Material and a Track.
package qcerenkov

import (
	"slices"

	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/memview"
	"github.com/lockstep/lockstep/internal/npy"
)

// Genstep is one step of a charged particle: a (6, 4) record of Opticks' genstep.npy.
type Genstep struct {
	Gentype     uint32 // 15 or 18 for Cerenkov light
	TrackID     uint32
	MatLine     uint32 // the material's line in the Media
	NumPhoton   uint32
	Pos         [3]float32
	Time        float32
	Delta       [3]float32 // the step as a vector
	Length      float32
	Code        int32 // the particle's PDG code
	Charge      float32
	Weight      float32
	SpeedBefore float32
	BetaInverse float32
	Wavelength  [2]float32 // shortest and longest
	MaxCos      float32
	MaxSin2     float32
	MeanPhotons [2]float32 // the yield at each end
	SpeedAfter  float32
}

const gentypeCerenkov, gentypeCerenkovModified = 15, 18

// IsCerenkov reports whether the record is a Cerenkov genstep.
func (g *Genstep) IsCerenkov() bool {
	return g.Gentype == gentypeCerenkov || g.Gentype == gentypeCerenkovModified
}

// ReadGensteps reads a .npy file of shape (n, 6, 4), with rows of any gentype.
func ReadGensteps(path string) ([]Genstep, error) {
	r, err := npy.Open(path)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	if axes := len(r.Shape); axes < 2 || axes > 3 || !slices.Equal(r.Shape[axes-2:], npy.Shape{6, 4}) {
		return nil, inputerr.Errorf("%s: shape: gensteps are (n, 6, 4), not %v", path, r.Shape)
	}
	if r.Type == npy.F8 {
		return nil, inputerr.Errorf("%s: descr: f8 cannot hold a genstep's integer fields, whose bits lie in place of f4 values: use the original f4 file", path)
	}
	values, err := r.Floats()
	return memview.As[Genstep](values), err
}
