package qcerenkov

import (
	"sync/atomic"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/sphoton"
)

//go:generate go tool lockstep-gen

// An item is a photon, so the work is even however the gensteps are sized.

type cerenkovArgs struct {
	Out               backend.Buffer[photon]
	Exhausted, Starts backend.Buffer[uint64]
	Steps             backend.Buffer[step]
	Media             DeviceMedia
	// First is the place of item 0 among the event's Cerenkov photons.
	Seed, Offset, First uint64
}

// step is what the kernels need of a genstep.
type step struct {
	Emitter
	Skipped uint64 // photons of other gentypes before it
	_       uint64
}

// The kernels' names are those that reports of conformance have.

//lockstep:kernel
func cerenkov_exact(i int, a *cerenkovArgs) { a.generate(i, ExactLookup) }

//lockstep:kernel
func cerenkov_texture(i int, a *cerenkovArgs) { a.generate(i, TextureLookup) }

func (a *cerenkovArgs) generate(i int, lookup IndexLookup) {
	s := &a.Steps.Data()[backend.Segment(a.Starts, a.First+uint64(i))]
	index := a.Media.Index(sphoton.Plain, lookup, &s.Emitter)
	id := a.First + uint64(i) + s.Skipped
	p := s.Photon(sphoton.Plain, sphoton.NewStream(a.Seed, id, a.Offset), index, func() { atomic.AddUint64(&a.Exhausted.Data()[0], 1) })
	p.SetID(id)
	a.Out.Data()[i] = p
}
