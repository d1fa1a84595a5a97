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
	// maxSlabThreads bounds a slab in case the items turn slow, and hides the wait between launches.
	maxSlabThreads = 1 << 28
	// The slabs of a kernel that refills its lanes are so many times as long, since most lanes idle at the end of each.
	// It can be stopped within one. That is still well short of the two seconds after which a display's watchdog bites.
	refillingStretch = 16
	// maxFirstWaves bounds a first slab that goes by an earlier run. After a stop, each wave must still come to its first poll, or its end.
	maxFirstWaves = 64
)

// cut says how a run is cut into launches.
type cut struct {
	first, wave, most int // items of a slab
	blockThreads      int
	blockItems        int
	mostBlocks        int
}

func (c *cut) blocksFor(items int) int { return min((items-1)/c.blockItems+1, c.mostBlocks) }

// cutOf starts with a wave: as many threads as the card runs at once, which take no longer than one thread does. A kernel
// that polls can be stopped even if its items have turned slow, so without a watchdog it starts at the pace of its last run.
func (d *driver) cutOf(l *backend.Launch, f *function) (c cut, err error) {
	c.blockThreads, c.blockItems = kernelabi.Block(l.ItemsPerThread, l.ThreadsPerItem, l.BlockThreads)
	c.most, c.mostBlocks = maxSlabThreads/c.blockThreads*c.blockItems, math.MaxInt
	if l.MaxSlab > 0 {
		c.most = min(c.most, pace.WholeUnits(l.MaxSlab, c.blockItems))
	}
	c.wave = max(d.residentThreads/c.blockThreads, 1) * c.blockItems
	switch {
	case l.QuickItems:
		c.first = c.most
	case l.Polls && !d.hasWatchdog:
		c.first = pace.WholeUnits(min(int(f.affordable.Load()), maxFirstWaves*c.wave), c.wave)
	default:
		c.first = c.wave
	}
	if l.Refills {
		c.mostBlocks, err = d.residentBlocks(f, c.blockThreads)
	}
	if l.MostResident > 0 {
		c.mostBlocks = min(c.mostBlocks, l.MostResident*d.info.Units)
	}
	return c, err
}

// Launch sizes each slab but the first by the time of the last.
func (d *driver) Launch(l backend.Launch) error {
	function, err := d.function(l.Program)
	if err != nil {
		return err
	}
	cut, err := d.cutOf(&l, function)
	if err != nil {
		return err
	}
	slab, stretch := cut.first, time.Duration(1)
	if l.Refills {
		stretch = refillingStretch
	}
	for lo := 0; lo < l.Items; {
		if err := l.Interrupted(); err != nil {
			return err
		}
		n := min(slab, l.Items-lo)
		blocks := cut.blocksFor(n)
		var took time.Duration // without any wait for a stream
		err := d.onStream(func(s C.ls_handle) C.ls_status {
			start := time.Now()
			status := C.ls_launch(d.gpu, s, function.handle, C.uint(blocks), C.uint(cut.blockThreads), C.int64_t(lo), C.int64_t(lo+n), unsafe.Pointer(&l.Args[0]))
			took = time.Since(start)
			return status
		})
		if err != nil {
			return err
		}
		slab = pace.WholeUnits(pace.Affordable(n, took/stretch, cut.most), cut.wave)
		if lo == 0 {
			function.affordable.Store(int64(slab))
		}
		lo += n
	}
	return nil
}

func (d *driver) residentBlocks(f *function, blockThreads int) (int, error) {
	if f.residentBlocks.Load() == 0 {
		var each C.int
		if err := d.check(C.ls_resident_blocks(d.gpu, f.handle, C.int(blockThreads), &each)); err != nil {
			return 0, err
		}
		f.residentBlocks.Store(int64(max(int(each), 1) * d.info.Units))
	}
	return int(f.residentBlocks.Load()), nil
}
