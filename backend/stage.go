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
	minStageBytes = 64 << 10
)

// stage is the memory that one batch passes through, or that Scratch lends. Stages
// are reused, since allocating and pinning take far longer than a small run does.
type stage struct {
	device Buffer[byte] // unused if the device works in host memory
	host   Pinned[byte]
}

func (d *device) borrowStage(label string, bytes int) (*stage, error) {
	if bytes < maxIdleBytes {
		// A power of two makes it likely that a later run wants the same size.
		bytes = 1 << bits.Len(uint(max(bytes, minStageBytes)-1))
	}
	idle := d.takeIdleStage(bytes)
	if idle != nil {
		return idle, nil
	}
	var s stage
	var err error
	if !d.info.HostMemory {
		s.device, err = Alloc[byte](d, label, bytes)
		if err != nil {
			return nil, err
		}
	}
	s.host, err = AllocPinned[byte](d, label, bytes)
	if err != nil {
		return nil, errors.Join(err, s.device.Close())
	}
	return &s, nil
}

// takeIdleStage returns nil if none has that size.
func (d *device) takeIdleStage(bytes int) *stage {
	d.mu.Lock()
	defer d.mu.Unlock()
	i := slices.IndexFunc(d.stages, func(s *stage) bool { return len(s.host.data) == bytes })
	if i < 0 {
		return nil
	}
	s := d.stages[i]
	d.stages = slices.Delete(d.stages, i, i+1)
	s.setCached(false)
	return s
}

// returnStage keeps s if it can, and lets the oldest stages go if that is too much.
func (d *device) returnStage(s *stage) {
	d.mu.Lock()
	if d.open.Err() != nil || len(s.host.data) > maxIdleBytes {
		d.mu.Unlock()
		closeStages([]*stage{s})
		return
	}
	s.setCached(true)
	d.stages = append(d.stages, s)
	surplus := evictOldest(&d.stages, maxIdleStages, maxIdleBytes, func(idle *stage) int { return len(idle.host.data) })
	d.mu.Unlock()
	closeStages(surplus)
}

// evictOldest takes from the start of a pool until the rest is within both limits, and gives what it has taken.
func evictOldest[T any](pool *[]T, mostCount, mostBytes int, bytesOf func(T) int) (surplus []T) {
	bytes := 0
	for _, idle := range *pool {
		bytes += bytesOf(idle)
	}
	for len(*pool) > mostCount || bytes > mostBytes {
		oldest := (*pool)[0]
		surplus = append(surplus, oldest)
		bytes -= bytesOf(oldest)
		*pool = slices.Delete(*pool, 0, 1)
	}
	return surplus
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

// suitsDirectStores reports whether kernels can reach the host's side, and would fill it sooner than a copy does.
func (s *stage) suitsDirectStores() bool {
	const mostBytes = 1 << 20
	return s.host.isMapped && len(s.host.data) <= mostBytes
}

func (s *stage) setCached(cached bool) {
	s.host.res.cached = cached
	if s.device.span.res != nil {
		s.device.span.res.cached = cached
	}
}

// borrowHost lets a device that works in host memory write straight to some, whose elements have that size.
func (d *device) borrowHost(label string, host []byte, size int) span {
	memory := Memory{Address: Address{Host: unsafe.Pointer(unsafe.SliceData(host))}}
	return span{res: &resource{dev: d, label: label, memory: memory}, n: len(host) / size, size: size}
}
