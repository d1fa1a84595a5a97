// Package sphoton is the photon record of Opticks and Simphony, its text form,
// and what the photon sources share. Units are mm, ns and nm.
//
// Each photon formula stands once. It takes an [Arithmetic], which is a constant in each kernel, so the plain
// kernels and those of both programs are compiled from one source. It tells its [Stream] what each draw is for.
// Nobody listens in a kernel; event's Explain runs the same source as ordinary Go, with a listener.
package sphoton

import (
	"math/bits"

	"github.com/lockstep/lockstep/internal/inputerr"
)

// Photon is 64 bytes, which a .npy file holds as a (4, 4) of float32 with the
// integers' bits in place.
type Photon struct {
	Pos        [3]float32
	Time       float32
	Mom        [3]float32
	Instance   uint32 // hit count << 16 | instance
	Pol        [3]float32
	Wavelength float32
	Flag       uint32 // orient << 31 | boundary << 16 | flag
	Identity   uint32 // bits 32 to 39 of the index << 24 | identity
	Index      uint32
	FlagMask   uint32
}

// The values of Flag and FlagMask in a new photon.
const (
	FlagCerenkov      = 1
	FlagScintillation = 2
	FlagTorch         = 4
)

// identityBits is the part of Identity that is not of the index.
const identityBits = 24

// ID is the photon's 40-bit index in its event.
func (p *Photon) ID() uint64 { return uint64(p.Identity>>identityBits)<<32 | uint64(p.Index) }

// SetID keeps the low 40 bits of id.
func (p *Photon) SetID(id uint64) {
	p.Identity = uint32(id>>32)<<identityBits | p.Identity&(1<<identityBits-1)
	p.Index = uint32(id)
}

// EventSkip is the number of random words between the events of a run. As in
// Opticks, a photon that draws more reuses words of its next event.
const EventSkip = 100000

// Options choose the random numbers and the photons of a run. Photon id draws
// from the Philox stream (Seed, subsequence id, Offset + EventSkip·Event).
type Options struct {
	Seed, Offset, Event uint64
	// First is the first photon id.
	First uint64
	// Count is the number of ids. 0 means up to the source's last photon or,
	// when a buffer is given, as many as fill it.
	Count uint64
	// BatchSize is the number of photons in a batch; 0 picks a good one.
	BatchSize int
}

// StreamOffset is the word at which each photon's stream starts.
func (o Options) StreamOffset() (uint64, error) {
	high, skip := bits.Mul64(o.Event, EventSkip)
	offset, carry := bits.Add64(o.Offset, skip, 0)
	if high+carry != 0 {
		return 0, inputerr.Errorf("event: offset + %d·event does not fit in 64 bits", EventSkip)
	}
	return offset, nil
}
