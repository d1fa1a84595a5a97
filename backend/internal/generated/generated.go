// Package generated carries a kernel that lockstep-gen wrote from package kernelrt to package backend.
package generated

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/lockstep/lockstep/cumath"
	"github.com/lockstep/lockstep/internal/kernelabi"
	"github.com/lockstep/lockstep/internal/kernelabi/guard"
)

// Kernel is all of a generated kernel that does not depend on the type of its arguments.
type Kernel struct {
	Name, Entry, PTX string
	Sites            []string // the ways in which an item can fail
	Claims           int      // how many of the last sites are stores that only one item may reach
	Work             int      // the most instructions of an item, or 0 if it may be long, and polls
	Sharing          Sharing
	// Check reports whether the code is fit to run. Its answer may change, so each run asks.
	Check func() error

	Checked, Fast Version
	Coarse        Coarse
	// Guard is nil if there is no fast version. It takes an argument block of FastArgBytes.
	Guard        func() guard.Program
	FastArgBytes int
	evaluators   sync.Pool // of the guard
}

// Version is a kernel with all its checks, or its fast version.
type Version struct {
	IsFast         bool
	ItemsPerThread int
	MayTakeFewer   bool // its PTX shares the items evenly among the threads that are launched
	FitsAnyBlock   bool // its PTX runs in blocks of fewer threads too
	ThreadsPerItem int  // see backend.Launch
	Refills        bool // likewise
	MostResident   int  // likewise
	// OnCPU does items lo to hi-1, on a backend.Path. The worker is that of a backend.Range.
	OnCPU func(run *Run, path string, worker, lo, hi int)
}

// Coarse is the PTX in which a thread does several items side by side, or several of an item's members. It stands for the fast version, or if there is none for the checked one.
type Coarse struct {
	Turns      int  // the items of a thread, or 0 if there is no such PTX
	LeastItems int  // for each multiprocessor
	ByWarps    bool // an item has one warp, and not a block
	// RowReciprocal, unless it is 0, is where the guard puts the reciprocal of the length of the rows that those items should share.
	RowReciprocal int
}

// SuitsCoarse reports whether the coarse version should do a run, in place of the one that Choose gave with these arguments.
func (k *Kernel) SuitsCoarse(chosen *Version, args []byte, items, multiprocessors int) bool {
	c := k.Coarse
	if c.Turns == 0 || chosen.IsFast != (k.Guard != nil) || items/max(multiprocessors, 1) < c.LeastItems {
		return false
	}
	return c.RowReciprocal == 0 || kernelabi.HoldsCoarseWarps(guard.Divisor(args[c.RowReciprocal:]), c.Turns)
}

// Choose gives the version that is to do items lo to hi-1, and the argument block as that version takes it.
func (k *Kernel) Choose(args []byte, lo, hi int) ([]byte, *Version) {
	if k.Guard == nil {
		return args, &k.Checked
	}
	longer := slices.Grow(args, k.FastArgBytes-len(args))[:k.FastArgBytes]
	evaluator, _ := k.evaluators.Get().(*guard.Evaluator)
	if evaluator == nil {
		evaluator = guard.NewEvaluator(k.Guard())
	}
	defer k.evaluators.Put(evaluator)
	if evaluator.Holds(longer, lo, hi) {
		return longer, &k.Fast
	}
	return args, &k.Checked
}

// Handle is a buffer or a texture in host memory.
type Handle struct {
	Data          unsafe.Pointer
	At            int // in the argument block
	Bytes         int // of a buffer
	ElementBytes  int
	Width, Height int
	Channels      int // of a texture
	Sampler       cumath.Sampler
}

// Run is what the CPU's workers share during one run.
type Run struct {
	Args    []byte // laid out as for the GPU
	Handles []Handle

	// wanted is the lowest item that is not: the lowest that has failed, 0 after Stop, and else the greatest int.
	wanted atomic.Int64

	mu        sync.Mutex
	lowest    int         // item that has failed, or the greatest int
	cause     int         // of that failure, as package kernelabi has it
	claimants map[int]int // by site, the lowest item that has come there
	workers
}

// NewRun starts a run.
func NewRun(args []byte, handles []Handle) *Run {
	run := &Run{Args: args, Handles: handles, lowest: math.MaxInt}
	run.wanted.Store(math.MaxInt)
	return run
}

// Stop makes every item unwanted.
func (r *Run) Stop() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.wanted.Store(0)
}

// Fail notes that an item has failed. Of one item's causes the greatest counts, as on a GPU.
func (r *Run) Fail(item, cause int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.fail(item, cause)
}

func (r *Run) fail(item, cause int) {
	if item < r.lowest || item == r.lowest && cause > r.cause {
		r.lowest, r.cause = item, cause
		r.wanted.Store(int64(min(item, r.FirstUnwanted())))
	}
}

// Claim notes that an item has come to a store which only one may reach. Of any
// two the higher fails, so in the end the second lowest does, in whatever order they come.
func (r *Run) Claim(item, site int) {
	if item > r.FirstUnwanted() {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if other, isClaimed := r.claimants[site]; isClaimed {
		r.fail(max(item, other), kernelabi.ClaimBit|site)
		item = min(item, other)
	}
	if r.claimants == nil { // most kernels have no claims
		r.claimants = map[int]int{}
	}
	r.claimants[site] = item
}

// Reuse makes a run in which no item has failed as good as new.
func (r *Run) Reuse() {
	clear(r.Handles)
	clear(r.claimants)
}

// Failure gives the lowest item that has failed so far, if one has.
func (r *Run) Failure() (item, cause int, failed bool) {
	if r.FirstUnwanted() == math.MaxInt {
		return 0, 0, false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.lowest, r.cause, r.lowest != math.MaxInt
}

// FirstUnwanted is the lowest item that should not go on.
func (r *Run) FirstUnwanted() int { return int(r.wanted.Load()) }

// Wants reports whether an item should go on.
func (r *Run) Wants(item int) bool { return int64(item) < r.wanted.Load() }
