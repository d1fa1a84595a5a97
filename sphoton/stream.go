package sphoton

import "github.com/lockstep/lockstep/internal/photons/trace"

// Stream is one photon's random numbers, from which an Emitter makes it.
type Stream trace.Stream

// NewStream starts the stream of photon id, at Options.StreamOffset.
func NewStream(seed, id, offset uint64) *Stream {
	return (*Stream)(trace.NewStream(seed, id, offset, func(trace.Remark) {}))
}

// Uniform is the next curand_uniform. After an Emitter, it goes on with the photon's own numbers.
func (s *Stream) Uniform() float32 { return (*trace.Stream)(s).Uniform() }
