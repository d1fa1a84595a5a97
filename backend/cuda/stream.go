//go:build cgo && linux

package cuda

// #include "shim.h"
import "C"

import (
	"cmp"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/lockstep/lockstep/backend"
)

func knob(name string, otherwise int) int { //TUNE
	if n, err := strconv.Atoi(os.Getenv(name)); err == nil {
		return n
	}
	return otherwise
}

// The GPU is idle when a stream starts, so its first launches go one by one. Later ones go in batches, which grow.
var (
	loneLaunches = knob("LS_LONE", 2)
	firstBatch   = knob("LS_FIRST", 8)
	largestBatch = knob("LS_LARGEST", 64)
)

// patience is how long a batch may wait to fill, so that the GPU works while the program does something else.
const patience = 500 * time.Microsecond

// stream is a CUDA stream, with the graphs that have been launched on it. It is kept for the next queue.
type stream struct {
	*driver
	handle C.ls_handle

	mu      sync.Mutex // against the timer
	timer   *time.Timer
	started int // launches since the last wait
	room    int // of the batch in hand
	batch   batch
	graphs  graphCache
	fault   error // the first since the last wait
}

// batch is launches that have been gathered, and the bytes of their arguments.
type batch struct {
	launches []C.ls_queued
	args     []byte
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
	s := &stream{driver: d}
	if err := d.check(C.ls_stream_create(d.gpu, &s.handle)); err != nil {
		return nil, err
	}
	s.timer = time.AfterFunc(patience, s.sendLate)
	return s, nil
}

// Start is part of backend.Stream.
func (s *stream) Start(l backend.Launch) (started bool, err error) {
	function, err := s.functionFor(&l)
	if function == nil || err != nil {
		return false, err
	}
	cut, err := s.cutOf(&l, function)
	if l.Items > cut.first || err != nil {
		return false, err
	}
	launch := C.ls_queued{function: function.handle, blocks: C.uint(cut.blocksFor(l.Items)), items: [2]C.int64_t{0, C.int64_t(l.Items)}}
	if gate := l.Gate; gate != nil {
		launch.gate = [gateWords]C.uint64_t{C.uint64_t(gate.Word.Device), C.uint64_t(gate.Ticket), C.uint64_t(gate.Stop.Device)}
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	b := &s.batch
	launch.args_at = C.size_t(len(b.args))
	b.launches, b.args = append(b.launches, launch), append(b.args, l.Args...)
	switch s.started++; {
	case s.started <= loneLaunches:
		s.send()
		s.room = firstBatch
	case len(b.launches) == s.room:
		s.send()
		s.room = min(2*s.room, largestBatch)
	case len(b.launches) == 1:
		s.timer.Reset(patience)
	}
	return true, s.fault
}

func (s *stream) sendLate() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.send()
}

// send launches the batch: as a graph if its like has come before, and else one by one. After a fault it launches nothing.
func (s *stream) send() {
	b := &s.batch
	if len(b.launches) > 0 && s.fault == nil {
		s.fault = s.launchBatch(b)
	}
	b.launches, b.args = b.launches[:0], b.args[:0]
}

// Wait is part of backend.Stream.
func (s *stream) Wait() error {
	s.mu.Lock()
	if s.started > loneLaunches {
		s.timer.Stop()
	}
	s.send()
	waited := C.ls_stream_wait(s.gpu, s.handle)
	if waited.code != 0 { // perhaps before it could wait, and memory may be freed once this returns
		C.ls_stream_wait(s.gpu, s.handle)
	}
	err := cmp.Or(s.fault, s.check(waited), s.dropGraphs(keptGraphs))
	s.started, s.fault = 0, nil
	s.mu.Unlock()

	s.driver.mu.Lock()
	defer s.driver.mu.Unlock()
	s.queueStreams = append(s.queueStreams, s)
	return err
}

func (s *stream) close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.timer.Stop()
	return cmp.Or(s.dropGraphs(0), s.checkFree(C.ls_stream_destroy(s.gpu, s.handle)))
}
