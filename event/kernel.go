package event

import (
	"sync/atomic"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/qcerenkov"
	"github.com/lockstep/lockstep/qscint"
	"github.com/lockstep/lockstep/sphoton"
	"github.com/lockstep/lockstep/storch"
)

//go:generate go tool lockstep-gen

// An item is a photon of any source, so one launch serves however the gensteps are sized and mixed.

type eventArgs struct {
	Out                 backend.Buffer[sphoton.Photon]
	Exhausted           backend.Buffer[uint64]
	Seed, Offset, First uint64

	// The gensteps that have photons. Starts has the id of each one's first, and then the number of photons.
	Starts        backend.Buffer[uint64]
	Slots         backend.Buffer[slot]
	Torch         backend.Buffer[storch.Emitter]
	Cerenkov      backend.Buffer[qcerenkov.Emitter]
	Scintillation backend.Buffer[qscint.Emitter]
	Carrier       backend.Buffer[sphoton.Photon]

	Media    qcerenkov.DeviceMedia
	Emission qscint.DeviceTable
	Planck   backend.Texture[float32]
}

// The kernels' names are those that reports of conformance have.

//lockstep:kernel
func event_simphony(i int, a *eventArgs) { a.generate(i, Simphony) }

//lockstep:kernel
func event_opticks(i int, a *eventArgs) { a.generate(i, Opticks) }

func (a *eventArgs) generate(i int, p Program) {
	all := emitters{a.Torch.Data(), a.Cerenkov.Data(), a.Scintillation.Data(), a.Carrier.Data()}
	around := surroundings{
		index:     a.Media.Index,
		emission:  a.Emission.Wavelength,
		planck:    func(u float32) float32 { return a.Planck.At(u, 0.5) },
		exhausted: func() { atomic.AddUint64(&a.Exhausted.Data()[0], 1) },
	}
	id := a.First + uint64(i)
	s := &a.Slots.Data()[backend.Segment(a.Starts, id)]
	a.Out.Data()[i] = all.photon(p, s, id, sphoton.NewStream(a.Seed, id, a.Offset), &around)
}

// inputArgs has the given photons in their places already.
type inputArgs struct {
	Photons backend.Buffer[sphoton.Photon]
	First   uint64
}

//lockstep:kernel
func event_input(i int, a *inputArgs) {
	photons := a.Photons.Data()
	photons[i] = inputPhoton(photons[i], a.First+uint64(i))
}
