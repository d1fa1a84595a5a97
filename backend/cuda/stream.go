//go:build cgo && linux

package cuda

// #include "shim.h"
import "C"

import (
	"cmp"
	"math/bits"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lockstep/lockstep/backend"
)

// batchSize is for the batch that follows so many launches. The GPU is idle when a stream starts, so the first launch goes
// alone. Later batches grow only so fast that the GPU has work for as long as it takes to gather the next.
func batchSize(started int) int {
	const largest = 32
	return min(max(1<<bits.Len(uint(started))/4, leastNodes), largest)
}

// stream is a CUDA stream, with the graphs that have been launched on it. It is kept for the next queue.
//
// To hand a launch to the driver takes as long as to check and pack it. So the program's goroutine
// only gathers batches, and a second, the feeder, sends them meanwhile.
type stream struct {
	*driver
	handle C.ls_handle

	gathering sync.Mutex
	started   int // launches since the last wait
	room      int // of the open batch
	open      *batch
	sealed    []*batch // in order
	spare     []*batch
	hasFeeder bool
	unsent    atomic.Int32 // len(sealed), for the feeder to spin on
	feeders   sync.WaitGroup

	sending sync.Mutex // taken before gathering
	graphs  graphCache
	fault   atomic.Pointer[error] // the first since the last wait
}

// batch is launches that have been gathered, and the bytes of their arguments.
type batch struct {
	launches []C.ls_queued
	args     []byte
	isOld    bool // the feeder has found it open
}

// NewStream is part of backend.Streamer.
func (d *driver) NewStream() (backend.Stream, error) {
	if err := d.earlierFault(); err != nil {
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if last := len(d.queueStreams) - 1; last >= 0 {
		s := d.queueStreams[last]
		d.queueStreams = d.queueStreams[:last]
		return s, nil
	}
	s := &stream{driver: d, open: &batch{}}
	if err := d.check(C.ls_stream_create(d.gpu, &s.handle)); err != nil {
		return nil, err
	}
	return s, nil
}

// Start is part of backend.Stream.
func (s *stream) Start(l backend.Launch) (started bool, err error) {
	function, err := s.functionFor(l.Program, l.Gate != nil, len(l.Args))
	if function == nil || err != nil {
		return false, err
	}
	cut, err := s.cutOf(&l, function)
	if l.Items > cut.first || err != nil {
		return false, err
	}
	blocks := cut.blocksFor(l.Items)
	startsEarly := function.canStartEarly && s.gainsByEarlyStart(blocks, cut.blockThreads, l.Polls)
	launch := C.ls_queued{
		function: function.handle, starts_early: C.bool(startsEarly),
		blocks: C.uint(blocks), threads: C.uint(cut.blockThreads), items: [2]C.int64_t{0, C.int64_t(l.Items)},
	}
	if gate := l.Gate; gate != nil {
		launch.gate = [gateWords]C.uint64_t{C.uint64_t(gate.Word.Device), C.uint64_t(gate.Ticket), C.uint64_t(gate.Stop.Device)}
	}
	if isLone := s.gather(launch, l.Args); isLone {
		s.send(true)
	}
	return true, s.firstFault()
}

// gather reports whether the launch is for the caller to send.
func (s *stream) gather(launch C.ls_queued, args []byte) (isLone bool) {
	s.gathering.Lock()
	defer s.gathering.Unlock()
	launch.args_at = C.size_t(len(s.open.args))
	s.open.launches, s.open.args = append(s.open.launches, launch), append(s.open.args, args...)
	if s.started++; s.started == 1 {
		s.room = batchSize(s.started)
		return true
	}
	if len(s.open.launches) == s.room {
		s.seal()
		s.unsent.Store(int32(len(s.sealed)))
		s.room = batchSize(s.started)
	}
	if !s.hasFeeder {
		s.hasFeeder = true
		s.feeders.Go(s.feed)
	}
	return false
}

// seal needs the lock for gathering.
func (s *stream) seal() {
	s.sealed = append(s.sealed, s.open)
	if last := len(s.spare) - 1; last >= 0 {
		s.open, s.spare = s.spare[last], s.spare[:last]
	} else {
		s.open = &batch{}
	}
}

// feed sends each batch as it is sealed. If none comes for a while it sends the open one, so that the GPU
// works while the program does something else, and ends. Until then it spins, since to wake it would take as long as a batch.
func (s *stream) feed() {
	const patience = 300 * time.Microsecond
	hasOwnCore := runtime.GOMAXPROCS(0) > 1
	for {
		for start := time.Now(); s.unsent.Load() == 0 && time.Since(start) < patience; {
			if !hasOwnCore {
				time.Sleep(patience)
			}
		}
		if s.unsent.Load() == 0 && s.sealIfOld() {
			return
		}
		s.send(false)
	}
}

// sealIfOld is for a feeder that has waited in vain. It seals the open batch if that was there the last time too,
// since to cut one that has just begun would spoil the rhythm of the graphs. It reports whether the feeder is to end.
func (s *stream) sealIfOld() (ends bool) {
	s.gathering.Lock()
	defer s.gathering.Unlock()
	if s.open.isOld {
		s.seal()
	}
	s.open.isOld = len(s.open.launches) > 0
	s.hasFeeder = len(s.sealed)+len(s.open.launches) > 0
	return !s.hasFeeder
}

// send launches the sealed batches, and if so told the open one. After a fault it only empties them.
func (s *stream) send(alsoOpen bool) {
	s.sending.Lock()
	defer s.sending.Unlock()
	for b := s.next(nil, alsoOpen); b != nil; b = s.next(b, false) {
		if s.firstFault() != nil {
			continue
		}
		if err := s.launchBatch(b); err != nil {
			s.fault.Store(&err)
		}
	}
}

// next takes back a batch that has been sent, or nil, and gives the next that is sealed, or nil.
func (s *stream) next(sent *batch, sealsOpen bool) (b *batch) {
	const mostSpares = 16
	s.gathering.Lock()
	defer s.gathering.Unlock()
	if sent != nil && len(s.spare) < mostSpares {
		*sent = batch{launches: sent.launches[:0], args: sent.args[:0]}
		s.spare = append(s.spare, sent)
	}
	if sealsOpen && len(s.open.launches) > 0 {
		s.seal()
	}
	if len(s.sealed) > 0 {
		b = s.sealed[0]
		s.sealed = slices.Delete(s.sealed, 0, 1)
	}
	if s.unsent.Load() != 0 {
		s.unsent.Store(int32(len(s.sealed)))
	}
	return b
}

func (s *stream) firstFault() error {
	if fault := s.fault.Load(); fault != nil {
		return *fault
	}
	return nil
}

// Wait is part of backend.Stream.
func (s *stream) Wait() error {
	s.send(true)
	waited := C.ls_stream_wait(s.gpu, s.handle)
	if waited.code != 0 { // perhaps before it could wait, and memory may be freed once this returns
		C.ls_stream_wait(s.gpu, s.handle)
	}
	err := cmp.Or(s.firstFault(), s.check(waited), s.dropGraphs(keptGraphs))
	s.started = 0
	s.fault.Store(nil)

	s.mu.Lock()
	defer s.mu.Unlock()
	s.queueStreams = append(s.queueStreams, s)
	return err
}

func (s *stream) close() error {
	s.feeders.Wait()
	return cmp.Or(s.dropGraphs(0), s.checkFree(C.ls_stream_destroy(s.gpu, s.handle)))
}
