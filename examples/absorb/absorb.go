package main

import (
	_ "embed"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/cumath"
	"github.com/lockstep/lockstep/philox"
	"github.com/lockstep/lockstep/sphoton"
)

//go:generate go run github.com/lockstep/lockstep/cmd/lockstep-ptx absorb.cu

//go:embed absorb.ptx
var ptx string

const flagAbsorbed = 8 // Opticks' BULK_ABSORB

type absorbArgs struct {
	Photons backend.Buffer[sphoton.Photon]
	Paths   backend.Buffer[float32]  // mm, that each photon went
	Lengths backend.Texture[float32] // absorption length in mm, every 100 nm from 300 nm
	Seed    uint64
	Depth   float32 // mm
	Speed   float32 // mm/ns
}

// absorb moves each photon through Depth of the medium, or to where it is absorbed.
var absorb = backend.NewKernel("absorb", ptx, func(r backend.Range, a *absorbArgs) {
	for i := r.Lo; i < r.Hi; i++ {
		p, rng := &a.Photons.Data()[i], philox.New(a.Seed, uint64(i), 0)
		length := a.Lengths.At((p.Wavelength-250)/100, 0.5)
		path := -length * cumath.Log(rng.Uniform())
		if path < a.Depth {
			p.Flag, p.FlagMask = flagAbsorbed, p.FlagMask|flagAbsorbed
		} else {
			path = a.Depth
		}
		for axis := range p.Pos {
			p.Pos[axis] = cumath.FMA(path, p.Mom[axis], p.Pos[axis])
		}
		p.Time += path / a.Speed
		a.Paths.Data()[i] = path
	}
})
