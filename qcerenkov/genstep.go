// Package qcerenkov is the Cerenkov photon source of Opticks and Simphony, and
// their texture look-up kernels. On any device it gives the same bits as their
// generator in a plain CUDA kernel, built with nvcc's default flags. Package event
// has the bits of their simulations. Units are mm, ns and nm.
//
// An Event is gensteps and the Media that they pass through, ready on a device.
// Both come from Opticks' files, or from a Material and a Track.
package qcerenkov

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

func (g *Genstep) makesLight() bool { return g.NumPhoton > 0 && g.IsCerenkov() }
