package backend

import (
	"errors"
	"math/bits"
	"slices"
	"unsafe"
)

// A device keeps at most this many idle stages, and bytes of them on the host.
const (
	maxIdleStages = 16
	maxIdleBytes  = 128 << 20
)

// stage is the memory that one batch passes through. Stages are reused, since
// allocating and pinning take far longer than a small run does.
type stage struct {
	device Buffer[byte] // unused if the device works in host memory
	host   Pinned[byte]
}

func (d *device) borrowStage(bytes int) (*stage, error) {
	if bytes < maxIdleBytes {
		bytes = 1 << bits.Len(uint(max(bytes, 64<<10)-1))
	}
	d.mu.Lock()
	if i := slices.IndexFunc(d.stages, func(s *stage) bool { return len(s.host.data) == bytes }); i >= 0 {
		s := d.stages[i]
		d.stages = slices.Delete(d.stages, i, i+1)
		s.setCached(false)
		d.mu.Unlock()
		return s, nil
	}
	d.mu.Unlock()

	var s stage
	var err error
	if !d.info.HostMemory {
		if s.device, err = Alloc[byte](d, "batch", bytes); err != nil {
			return nil, err
		}
	}
	if s.host, err = AllocPinned[byte](d, "batch", bytes); err != nil {
		return nil, errors.Join(err, s.device.Close())
	}
	return &s, nil
}

// returnStage keeps s, and lets the oldest stages go if that is too much.
func (d *device) returnStage(s *stage) {
	d.mu.Lock()
	s.setCached(true)
	d.stages = append(d.stages, s)
	keep, bytes := len(d.stages), 0
	for ; keep > 0 && len(d.stages)-keep < maxIdleStages; keep-- {
		if bytes += len(d.stages[keep-1].host.data); bytes > maxIdleBytes {
			break
		}
	}
	surplus := slices.Clone(d.stages[:keep])
	d.stages = slices.Delete(d.stages, 0, keep)
	d.mu.Unlock()
	closeStages(surplus)
}

// dropStages frees the idle stages and reports whether there were any.
func (d *device) dropStages() bool {
	d.mu.Lock()
	stages := d.stages
	d.stages = nil
	d.mu.Unlock()
	closeStages(stages)
	return len(stages) > 0
}

// A free fails only on a broken device, which the next call reports.
func closeStages(stages []*stage) {
	for _, s := range stages {
		_, _ = s.device.Close(), s.host.Close()
	}
}

func (s *stage) setCached(cached bool) {
	s.host.res.cached = cached
	if s.device.res != nil {
		s.device.res.cached = cached
	}
}

// borrowHost lets a device that works in host memory write straight to values.
func borrowHost[T any](d *device, values []T) Buffer[T] {
	memory := Memory{Address: Address{Host: unsafe.Pointer(unsafe.SliceData(values))}}
	return Buffer[T]{span: span{res: &resource{dev: d, label: "batch", memory: memory}, n: len(values)}}
}
