package kerneltest

import (
	"encoding/binary"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/kerneltest/internal/ptxrun"
)

// stream does its launches only when it is waited for, as the slowest of GPUs might. So a wait that is missing shows.
type stream struct {
	*runner
	launches []backend.Launch
}

// NewStream is part of backend.Streamer.
func (r *runner) NewStream() (backend.Stream, error) { return &stream{runner: r}, nil }

// Start takes only what one launch can do soon, so that a stop is heard.
func (s *stream) Start(l backend.Launch) (started bool, err error) {
	const mostPending = 256
	if len(s.launches) == mostPending || l.Twin == nil && l.Items > slabOf(l) {
		return false, nil
	}
	l.Args, l.Interrupted = slices.Clone(l.Args), func() error { return nil }
	s.launches = append(s.launches, l)
	return true, nil
}

// Wait is part of backend.Stream.
func (s *stream) Wait() error {
	for k, l := range s.launches {
		if l.Gate != nil && !s.passes(l.Gate) {
			continue
		}
		if err := s.Launch(l); err != nil {
			return &backend.LaunchError{Launch: k, Err: err}
		}
	}
	return nil
}

func (s *stream) passes(gate *backend.Gate) bool {
	word := ptxrun.At(s.runner, gate.Word.Device)
	if binary.LittleEndian.Uint64(word) < gate.Ticket {
		return false
	}
	if gate.Stop.Device != 0 && atomic.LoadUint32((*uint32)(unsafe.Pointer(&ptxrun.At(s.runner, gate.Stop.Device)[0]))) != 0 {
		binary.LittleEndian.PutUint64(word, gate.Ticket)
	}
	return true
}
