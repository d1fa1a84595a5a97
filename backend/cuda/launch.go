//go:build cgo && linux

package cuda

// #include "shim.h"
import "C"

import (
	"math"
	"time"
	"unsafe"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/internal/pace"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

const (
	blockThreads = kernelabi.BlockThreads // and lockstep::block_threads in kernel.cuh
	// maxSlabThreads bounds a slab in case the items turn slow, and hides the wait between launches.
	maxSlabThreads = 1 << 28
	// The slabs of a kernel that refills its lanes are so many times as long, since most lanes idle at the end of each.
	// It can be stopped within one. That is still well short of the two seconds after which a display's watchdog bites.
	refillingStretch = 16
	// maxFirstWaves bounds a first slab that goes by an earlier run. After a stop, each wave must still come to its first poll, or its end.
	maxFirstWaves = 64
)

// Launch starts with a wave: as many threads as the card runs at once, which take no longer than one thread does.
// It sizes each later slab by the time of the last. A kernel that polls can be stopped
// even if its items have turned slow, so without a watchdog it starts at the pace of its last run.
func (d *driver) Launch(l backend.Launch) error {
	function, err := d.function(l.Program)
	if err != nil {
		return err
	}
	blockItems := blockThreads * l.ItemsPerThread
	maxSlab := maxSlabThreads * l.ItemsPerThread
	if l.MaxSlab > 0 {
		maxSlab = min(maxSlab, pace.WholeUnits(l.MaxSlab, blockItems))
	}
	wave := pace.WholeUnits(d.residentThreads*l.ItemsPerThread, blockItems)
	slab, mostBlocks, stretch := wave, math.MaxInt, time.Duration(1)
	if l.Refills {
		if mostBlocks, err = d.residentBlocks(function); err != nil {
			return err
		}
		stretch = refillingStretch
	}
	switch {
	case l.QuickItems:
		slab = maxSlab
	case l.Polls && !d.hasWatchdog:
		slab = pace.WholeUnits(min(int(function.affordable.Load()), maxFirstWaves*wave), wave)
	}
	for lo := 0; lo < l.Items; {
		if err := l.Interrupted(); err != nil {
			return err
		}
		n := min(slab, l.Items-lo)
		blocks := min((n-1)/blockItems+1, mostBlocks)
		var took time.Duration // without any wait for a stream
		err := d.onStream(func(s C.ls_handle) C.ls_status {
			start := time.Now()
			status := C.ls_launch(d.gpu, s, function.handle, C.uint(blocks), blockThreads, C.int64_t(lo), C.int64_t(lo+n), unsafe.Pointer(&l.Args[0]))
			took = time.Since(start)
			return status
		})
		if err != nil {
			return err
		}
		slab = pace.WholeUnits(pace.Affordable(n, took/stretch, maxSlab), wave)
		if lo == 0 {
			function.affordable.Store(int64(slab))
		}
		lo += n
	}
	return nil
}

func (d *driver) residentBlocks(f *function) (int, error) {
	if f.residentBlocks.Load() == 0 {
		var each C.int
		if err := d.check(C.ls_resident_blocks(d.gpu, f.handle, blockThreads, &each)); err != nil {
			return 0, err
		}
		f.residentBlocks.Store(int64(max(int(each), 1) * d.info.Units))
	}
	return int(f.residentBlocks.Load()), nil
}
