package generated

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/lockstep/lockstep/internal/kernelabi"
)

// Sharing has the numbers of the handles through which a kernel's items share memory. Each list rises.
type Sharing struct {
	Atomics []int // the buffers on which it does atomic operations
	Tallies []int // that it adds to
	Lists   []int // the staged records of those that it appends to
	// ListsRead are the elements of those whose Data it uses.
	ListsRead []int
}

// Collects reports whether the kernel uses a tally or a list.
func (s *Sharing) Collects() bool { return len(s.Tallies)+len(s.Lists)+len(s.ListsRead) > 0 }

func (s *Sharing) isEmpty() bool { return len(s.Atomics)+len(s.Tallies)+len(s.Lists) == 0 }

// Worker is the memory that one of the CPU's workers keeps to itself during a run, if the items share any.
type Worker struct {
	run *Run
	// Handles are the run's, but that each list has the worker's own staged records and keys.
	Handles []Handle
	targets []target // by handle
	seat    *seat
}

var idleWorkers = sync.Pool{New: func() any { return new(Worker) }}

// seat is where a Worker stays between two slabs of one goroutine, which thus takes no lock for it.
type seat struct {
	worker atomic.Pointer[Worker]
	_      [kernelabi.LineBytes - 8]byte
}

// target is a worker's side of one handle. Each part is made when it is first needed.
type target struct {
	copies [2]*privateCopy // a buffer's by width, or a tally's words and sums
	tally  tallyTarget
	list   *stager
}

// A buffer's private copies are of words of 4 bytes, and of 8.
const ofNarrowWords, ofWideWords = 0, 1

// workers are those of a run that are between two slabs.
type workers struct {
	sharing *Sharing
	// isOverlapped means that a buffer with atomic operations overlaps another, through which an item might read their results.
	isOverlapped bool
	seats        []seat
	unseated     []*Worker // of goroutines that have the same number, guarded by the run's lock
	hasUnseated  atomic.Bool
	lists        []*collectedList
}

// Share prepares the run for a kernel whose items may share memory. Merge must follow its last slab.
func (r *Run) Share(sharing *Sharing, goroutines int) {
	if r.workers = (workers{}); sharing.isEmpty() {
		return
	}
	r.sharing, r.seats = sharing, make([]seat, max(goroutines, 1))
	for _, handle := range sharing.Atomics {
		for other := range r.Handles {
			r.isOverlapped = r.isOverlapped || other != handle && r.Handles[handle].overlaps(&r.Handles[other])
		}
	}
	for _, staged := range sharing.Lists {
		r.lists = append(r.lists, newCollectedList(r.Handles, staged))
	}
}

func (h *Handle) overlaps(other *Handle) bool {
	start, otherStart := uintptr(h.Data), uintptr(other.Data)
	return max(start, otherStart) < min(start+uintptr(h.Bytes), otherStart+uintptr(other.Bytes))
}

func (r *Run) seatOf(goroutine int) *seat { return &r.seats[uint(goroutine)%uint(len(r.seats))] }

// StartSlab gives a worker for a goroutine's next items, or nil if they share nothing.
func (r *Run) StartSlab(goroutine int) *Worker {
	if r.sharing == nil {
		return nil
	}
	own := r.seatOf(goroutine)
	if w := own.worker.Swap(nil); w != nil {
		return w
	}
	if w := r.takeUnseated(); w != nil {
		return w
	}
	w := idleWorkers.Get().(*Worker)
	w.run, w.seat, w.Handles = r, own, r.Handles
	w.targets = slices.Grow(w.targets, len(r.Handles))[:len(r.Handles)]
	if len(r.lists) > 0 {
		w.Handles = slices.Clone(r.Handles)
	}
	for _, list := range r.lists {
		w.targets[list.staged].list = newStager(list, w.Handles)
	}
	return w
}

// takeUnseated is nil if there is none.
func (r *Run) takeUnseated() (w *Worker) {
	if !r.hasUnseated.Load() {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if last := len(r.unseated) - 1; last >= 0 {
		w, r.unseated = r.unseated[last], r.unseated[:last]
	}
	return w
}

// EndSlab takes the worker back, when it has done items lo to hi-1.
func (r *Run) EndSlab(w *Worker, lo, hi int) {
	if w == nil {
		return
	}
	for _, list := range r.lists {
		w.targets[list.staged].list.endSlab(lo, hi)
	}
	if w.seat.worker.CompareAndSwap(nil, w) {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unseated = append(r.unseated, w)
	r.hasUnseated.Store(true)
}

// Lists has the handles of the staged records of the lists that the kernel appends to.
func (r *Run) Lists() []int {
	if r.sharing == nil {
		return nil
	}
	return r.sharing.Lists
}

// HandlesOf takes a worker that may be nil.
func (r *Run) HandlesOf(w *Worker) []Handle {
	if w == nil {
		return r.Handles
	}
	return w.Handles
}

// MergeOwn brings in the private copies of a goroutine's worker. Each calls it when no items are left, so that they all merge at once.
func (r *Run) MergeOwn(goroutine int) {
	if r.sharing != nil {
		r.seatOf(goroutine).merge()
	}
}

func (s *seat) merge() {
	if s.worker.Load() == nil {
		return
	}
	if w := s.worker.Swap(nil); w != nil {
		w.merge()
	}
}

// merge is the end of the worker.
func (w *Worker) merge() {
	for k := range w.targets {
		for _, private := range w.targets[k].copies {
			if private != nil {
				private.merge()
			}
		}
	}
	clear(w.targets)
	*w = Worker{targets: w.targets[:0]}
	idleWorkers.Put(w)
}

// Merge brings together all that the workers still keep to themselves.
func (r *Run) Merge() {
	for k := range r.seats {
		r.seats[k].merge()
	}
	for _, w := range r.unseated {
		w.merge()
	}
	for _, list := range r.lists {
		list.join()
	}
	r.workers = workers{}
}
