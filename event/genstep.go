package event

import (
	"io"
	"math"

	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/qcerenkov"
	"github.com/lockstep/lockstep/qscint"
	"github.com/lockstep/lockstep/sphoton"
)

// Genstep is a (6, 4) record of a genstep.npy, of any gentype, with the integers' bits in place.
// The Genstep method of a storch.Source makes that of a torch, and the functions here make the others.
type Genstep [24]float32

const gentypeCarrier, gentypeInput = 14, 19

// Gentype says which source the genstep is for.
func (g *Genstep) Gentype() uint32 { return math.Float32bits(g[0]) }

// NumPhoton is the number of its photons.
func (g *Genstep) NumPhoton() uint32 { return math.Float32bits(g[3]) }

// FromCerenkov gives the same bits as a Genstep.
func FromCerenkov(g qcerenkov.Genstep) Genstep { return *memview.View[Genstep](&g) }

// FromScintillation gives the same bits as a Genstep.
func FromScintillation(g qscint.Genstep) Genstep { return *memview.View[Genstep](&g) }

// FromCarrier is the genstep of n copies of p, each moved along y by 10 mm times its id.
func FromCarrier(p sphoton.Photon, n uint32) Genstep {
	g := headed(gentypeCarrier, n)
	*g.carried() = p
	return g
}

// FromInput is the genstep of the first n photons of Setup.Input.
func FromInput(n uint32) Genstep { return headed(gentypeInput, n) }

func headed(gentype, n uint32) Genstep {
	return Genstep{0: math.Float32frombits(gentype), 3: math.Float32frombits(n)}
}

// carried is rows 2 to 5.
func (g *Genstep) carried() *sphoton.Photon {
	return memview.View[sphoton.Photon]((*[16]float32)(g[8:]))
}

// ReadGensteps reads a .npy file of shape (n, 6, 4).
func ReadGensteps(path string) ([]Genstep, error) {
	gensteps, err := qcerenkov.ReadGensteps(path)
	return memview.As[Genstep](gensteps), err
}

// ReadGenstepsFrom is ReadGensteps for a file that is already open as source. Errors call it name.
func ReadGenstepsFrom(name string, source io.Reader) ([]Genstep, error) {
	gensteps, err := qcerenkov.ReadGenstepsFrom(name, source)
	return memview.As[Genstep](gensteps), err
}

// Band is the shortest and longest wavelength of the gensteps' Cerenkov light: the band for their qcerenkov.Material.
func Band(gensteps []Genstep) [2]float64 {
	return qcerenkov.Band(memview.As[qcerenkov.Genstep](gensteps))
}
