package backend

import (
	"cmp"
	"context"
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
	work := leastWork
	if code := r.kernel.generated; code != nil {
		work = max(cmp.Or(code.Work, kernelabi.FirstPoll), leastWork)
	}
	return float64(max(r.launch.Items/max(r.dev.info.Units, 1), leastThreads)) * float64(work)
}

// start reports whether the run is now in flight. If not, and there is no error, it is to be done at once, unless the queue has failed.
func (s *scope) start(r *run) (started bool, err error) {
	streamer, canStream := s.dev.driver.(Streamer)
	load := r.load()
	if !canStream || s.dev.info.HostMemory || load > fullLoad {
		return false, nil
	}
	if err := s.lockWithRoom(r.ctx, load); err != nil {
		return false, err
	}
	defer s.mu.Unlock()
	if s.HasReturned() || s.root.HasReturned() {
		return false, errQueueReturned
	}
	if s.failed() != nil {
		return false, nil
	}
	if s.flight.Load() == nil {
		if err := s.takeOff(streamer); err != nil {
			s.failCall(r.call, r.kernel.describe(r.items, err))
			return false, nil
		}
	}
	f := s.flight.Load()
	return f != nil && f.add(r, load), nil
}

// lockWithRoom takes the queue's lock, when its flight can take another launch of this scope, or has landed.
func (s *scope) lockWithRoom(ctx context.Context, load float64) error {
	if s.mu.TryLock() { // or else another goroutine is landing it
		f := s.flight.Load()
		if f == nil || f.scope == s && f.load+load <= fullLoad && f.fault == nil && !f.box.hasFailed() {
			return nil
		}
		s.mu.Unlock()
	}
	if err := s.land(ctx); err != nil {
		return err
	}
	s.mu.Lock()
	return nil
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
	s.flight.Store(&flight{scope: s, stream: stream, box: box})
	return nil
}

// add reports whether the flight has taken the run.
func (f *flight) add(r *run, load float64) bool {
	launch, code := r.launch, r.kernel.generated
	if code != nil && kernelabi.ClaimAt(code.Claims) > f.box.record.Len() {
		return false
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
	if !started && err == nil {
		return false
	}
	f.fault, f.load = cmp.Or(f.fault, err), f.load+load
	f.launches = append(f.launches, startedLaunch{f.box.topTicket, r.kernel, r.items, r.call})
	return true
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
	if err == nil && f.box.hasFailed() {
		err = f.reportFailedItem()
	}
	if err != nil {
		f.abandon(err)
	}
	q.dev.returnMailbox(f.box, q.failed() == nil)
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
	failed := f.launches[at]
	f.scope.failCall(failed.call, failed.kernel.describe(failed.items, record.failure(failed.kernel.generated.Sites)))
	return nil
}

// abandon is for when there is no telling which launches are done.
func (f *flight) abandon(cause error) {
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
