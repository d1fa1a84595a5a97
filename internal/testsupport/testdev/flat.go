package testdev

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"testing"

	"github.com/lockstep/lockstep/backend"
)

// StaysFlat queues a launch so many times, with no wait. It fails the test if memory grows after the first tenth of them.
func StaysFlat(t *testing.T, dev backend.Device, launches int, launch func(context.Context) error) {
	var early, late memoryInUse
	Must(0, backend.Queue(t.Context(), dev, func(ctx context.Context) error {
		for k := range launches {
			if k == launches/10 {
				early = measureMemory(dev)
			}
			Must(0, launch(ctx))
		}
		late = measureMemory(dev)
		return nil
	}))
	t.Logf("after %d launches: %+v; after %d: %+v", launches/10, early, launches, late)
	const heapSlack, processSlack, deviceSlack = 4 << 20, 16 << 20, 4 << 20 // for the collector, and a few more graphs
	if late.heap > early.heap+heapSlack || late.process > early.process+processSlack || late.device > early.device+deviceSlack {
		t.Error("memory has grown")
	}
}

// memoryInUse is in bytes. That of the process includes the driver's, and is 0 where the system does not tell.
type memoryInUse struct{ heap, process, device int }

func measureMemory(dev backend.Device) memoryInUse {
	debug.FreeOSMemory()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	var pages, residentPages int
	statm, _ := os.ReadFile("/proc/self/statm")
	_, _ = fmt.Sscan(string(statm), &pages, &residentPages)
	return memoryInUse{int(stats.HeapAlloc), residentPages * os.Getpagesize(), dev.Info().Memory - Must(dev.Usage()).Free}
}
