// Package generated carries a kernel that lockstep-gen wrote from package kernelrt to package backend.
package generated

import (
	"math"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/lockstep/lockstep/cumath"
)

// Kernel is all of a generated kernel that does not depend on the type of its arguments.
type Kernel struct {
	Name, Entry, PTX string
	Sites            []string // the ways in which an item can fail
	ItemsPerThread   int
	Work             int // the most instructions of an item, or 0 if it may be long, and polls
	// Check reports whether the code is fit to run.
	Check func() error
	// OnCPU does items lo to hi-1, on a backend.Path.
	OnCPU func(run *Run, path string, lo, hi int)
}

// Handle is a buffer or a texture in host memory.
type Handle struct {
	Data          unsafe.Pointer
	Width, Height int
	Channels      int // of a texture
	Sampler       cumath.Sampler
}

// Run is what the CPU's workers share during one run.
type Run struct {
	Args    []byte // laid out as for the GPU
	Handles []Handle

	interrupted func() error
	stopped     atomic.Bool
	lowest      atomic.Int64 // the item that has failed, or the greatest int

	mu   sync.Mutex
	site int
}

// NewRun starts a run that goes on while interrupted gives nil.
func NewRun(args []byte, handles []Handle, interrupted func() error) *Run {
	run := &Run{Args: args, Handles: handles, interrupted: interrupted}
	run.lowest.Store(math.MaxInt)
	return run
}

// Fail notes that an item has failed.
func (r *Run) Fail(item, site int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if int64(item) < r.lowest.Load() {
		r.lowest.Store(int64(item))
		r.site = site
	}
}

// Failure gives the lowest item that has failed so far, if one has.
func (r *Run) Failure() (item, site int, failed bool) {
	if r.lowest.Load() == math.MaxInt {
		return 0, 0, false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return int(r.lowest.Load()), r.site, true
}

// FirstUnwanted is the lowest item that has failed so far, or the greatest int.
func (r *Run) FirstUnwanted() int { return int(r.lowest.Load()) }

// Wants reports whether an item should go on.
func (r *Run) Wants(item int) bool {
	if r.interrupted() != nil {
		r.stopped.Store(true)
		return false
	}
	return int64(item) < r.lowest.Load()
}

// Stopped reports whether an item was left unfinished by an interruption.
func (r *Run) Stopped() bool { return r.stopped.Load() }
