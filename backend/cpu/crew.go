package cpu

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// crew starts the helpers of a launch. To wake a sleeping thread takes tens of microseconds, which is as long as a
// small run. So a helper that is done waits a little for the next launch, without sleeping, and only then ends.
type crew struct {
	mu      sync.Mutex
	waiting []*helper
}

type helper struct {
	job atomic.Pointer[func()]
	_   [cacheLine]byte // each spins on a line of its own
}

// send has so many goroutines call job.
func (c *crew) send(n int, job func()) {
	c.mu.Lock()
	ready := min(n, len(c.waiting))
	for _, h := range c.waiting[len(c.waiting)-ready:] {
		h.job.Store(&job)
	}
	c.waiting = c.waiting[:len(c.waiting)-ready]
	c.mu.Unlock()
	for range n - ready {
		go c.serve(job)
	}
}

func (c *crew) serve(job func()) {
	h := &helper{}
	for job != nil {
		job()
		job = c.awaitJob(h)
	}
}

// awaitJob is nil if none comes.
func (c *crew) awaitJob(h *helper) func() {
	c.mu.Lock()
	c.waiting = append(c.waiting, h)
	c.mu.Unlock()
	if !spinUntil(func() bool { return h.job.Load() != nil }) {
		c.mu.Lock()
		c.waiting = slices.DeleteFunc(c.waiting, func(other *helper) bool { return other == h })
		c.mu.Unlock()
	}
	if job := h.job.Swap(nil); job != nil {
		return *job
	}
	return nil
}

// spinUntil reports whether something came true within a short time. Other goroutines get their turns meanwhile.
func spinUntil(isTrue func() bool) bool {
	const turns, turn = 8, 20 * time.Microsecond
	for range turns {
		if isTrue() {
			return true
		}
		for end := now() + turn; now() < end; {
			if isTrue() {
				return true
			}
		}
		runtime.Gosched()
	}
	return false
}

var epoch = time.Now()

// now reads only the monotonic clock, and so takes half as long as time.Now.
func now() time.Duration { return time.Since(epoch) }
