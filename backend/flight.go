package backend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/kernelabi"
	"github.com/lockstep/lockstep/internal/queued"
)

// flight is the launches that a queue has started on a Stream since it last waited. To land it is to wait
// for them, and to find out how they went. They share a mailbox, whose gate the first that fails closes to the rest.
type flight struct {
	scope    *scope
	stream   Stream
	box      *mailbox
	endWatch func() (stopped bool) // nil until a launch can be stopped
	launches []startedLaunch
	load     float64
	fault    error // of the driver
}

// startedLaunch is what it takes to report the failure of a launch.
type startedLaunch struct {
	ticket uint64 // its top one
	kernel *kernel
	items  grid
	call   *queued.Call
}

// A launch that does not poll cannot be stopped. So a flight lands when its load, the most instructions
// that a multiprocessor may have to do, has reached what a slow GPU does in some tenths of a second.
// That also bounds its launches, to 8192, and so the memory of a function that queues without end.
const (
	fullLoad = 1 << 33
	// Few threads take as long as so many, and short ones as long as if they had so many instructions.
	leastThreads, leastWork = 2048, 512
)

func (r *run) load() float64 {
	threadsPerItem, ofThread := max(r.launch.ThreadsPerItem, 1), leastWork
	if code := r.kernel.generated; code != nil {
		ofThread = max(cmp.Or(code.Work/threadsPerItem, kernelabi.FirstPoll), leastWork)
	}
	threads := float64(r.launch.Items/max(r.dev.info.Units, 1)) * float64(threadsPerItem)
	return max(threads, leastThreads) * float64(ofThread)
}

// awaitRoom lands the flight unless it can take the run.
func (s *scope) awaitRoom(r *run) error {
	if s.flight.Load() == nil {
		return nil
	}
	if s.mu.TryLock() { // or else another goroutine is landing it
		f := s.flight.Load()
		hasRoom := f == nil || f.scope == s && f.load+r.load() <= fullLoad && f.fault == nil && !f.box.hasFailed()
		if s.mu.Unlock(); hasRoom {
			return nil
		}
	}
	return s.land(r.patience)
}

// start reports whether the run is now in flight. If it is not, then unless something has failed it is to be done at once.
func (s *scope) start(r *run) (started bool, fault error) {
	streamer, canStream := s.dev.driver.(Streamer)
	if !canStream || s.dev.info.HostMemory || r.load() > fullLoad {
		return false, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failed() != nil || s.HasReturned() || s.root.HasReturned() { // after which nothing would land the flight
		return false, nil
	}
	if s.flight.Load() == nil {
		if err := s.takeOff(streamer); err != nil || s.flight.Load() == nil {
			return false, err
		}
	}
	return s.flight.Load().add(r)
}

// takeOff starts a flight, if the device can reach the flags by which the host follows one.
func (s *scope) takeOff(streamer Streamer) error {
	box, err := s.dev.borrowMailbox(kernelabi.ClaimAt(0))
	if err != nil {
		return err
	}
	var stream Stream
	if box.pinned.isMapped {
		stream, err = streamer.NewStream()
	}
	if stream == nil || err != nil {
		s.dev.returnMailbox(box, true)
		return err
	}
	s.flight.Store(&flight{scope: s, stream: stream, box: box, launches: s.spareLaunches})
	return nil
}

// add reports whether the flight has taken the run.
func (f *flight) add(r *run) (started bool, fault error) {
	launch, code := r.launch, r.kernel.generated
	if code != nil && kernelabi.ClaimAt(code.Claims) > f.box.record.Len() {
		return false, nil
	}
	f.box.takeTickets(launch.Items, kernelabi.QueuedBit)
	if code != nil {
		launch.Args = f.box.appendTo(launch.Args)
	} else {
		launch.Gate = f.box.gate(!r.kernel.isBrief)
	}
	if canStop := launch.Polls || code == nil && !r.kernel.isBrief; canStop && f.endWatch == nil {
		f.endWatch = f.box.stopWith(f.scope.ctx, r.dev.open)
	}
	started, err := f.stream.Start(launch)
	if !started {
		return false, err
	}
	f.fault, f.load = cmp.Or(f.fault, err), f.load+r.load()
	f.launches = append(f.launches, startedLaunch{f.box.topTicket, r.kernel, r.items, r.call})
	return true, nil
}

// land returns when the flight has landed, or with the error of ctx. How the launches went is for failed to say.
func (q *queue) land(ctx context.Context) error {
	if q.flight.Load() == nil {
		return nil
	}
	if ctx.Done() == nil || ctx.Done() == q.root.ctx.Done() { // which stops the flight itself
		q.landNow()
		return nil
	}
	landed := make(chan struct{})
	go func() {
		defer close(landed)
		q.landNow()
	}()
	select {
	case <-landed:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (q *queue) landNow() {
	q.mu.Lock()
	defer q.mu.Unlock()
	f := q.flight.Load()
	if f == nil {
		return
	}
	err := cmp.Or(f.fault, f.stream.Wait())
	if f.endWatch != nil && f.endWatch() {
		err = cmp.Or(err, f.scope.interrupted())
	}
	if failed, isKnown := errors.AsType[*LaunchError](err); isKnown && uint(failed.Launch) < uint(len(f.launches)) {
		f.failLaunch(f.launches[failed.Launch], failed.Err)
		err = nil
	} else if err == nil && f.box.hasFailed() {
		err = f.reportFailedItem()
	}
	if err != nil {
		f.failAll(err)
	}
	q.dev.returnMailbox(f.box, q.failed() == nil)
	clear(f.launches)
	q.spareLaunches = f.launches[:0]
	q.flight.Store(nil) // last, since a call that finds no flight does not wait
}

// reportFailedItem fails the call whose ticket is in the gate. Those before it are done, and those after it have done nothing.
func (f *flight) reportFailedItem() error {
	record, err := f.box.read()
	if err != nil {
		return err
	}
	at := slices.IndexFunc(f.launches, func(l startedLaunch) bool { return l.ticket == record.gate })
	if at < 0 || f.launches[at].kernel.generated == nil {
		return fmt.Errorf("%w: the record of failures has been overwritten", ErrKernel)
	}
	f.failLaunch(f.launches[at], record.failure(f.launches[at].kernel.generated.Sites))
	return nil
}

func (f *flight) failLaunch(l startedLaunch, cause error) {
	f.scope.failCall(l.call, l.kernel.describe(l.items, cause))
}

// failAll is for when there is no telling which launches are done.
func (f *flight) failAll(cause error) {
	var last *queued.Call
	for _, l := range f.launches {
		if l.call != last && l.call.Abandon != nil {
			_ = l.call.Abandon(cause) // it could only give a cause that this one outranks
		}
		last = l.call
	}
	if last != nil {
		cause = fmt.Errorf("somewhere from call %d of the queue on: %w", f.launches[0].call.Number, cause)
	}
	f.scope.fail(cause)
}
