package main

// #include "bridge.h"
import "C"

import (
	"cmp"
	"context"
	"sync"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/files/inputfile"
	"github.com/lockstep/lockstep/internal/files/npy"
	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/reduce"
)

func sumOf(deviceID C.handle, values *C.lockstep_array, tokenID C.handle) (reduce.Accumulator, error) {
	ctx, dev, err := begin(deviceID, tokenID)
	if err := cmp.Or(err, need(values, "values")); err != nil {
		return reduce.Accumulator{}, err
	}
	return read(inputOf("values", values), func(file *inputfile.File) (total reduce.Accumulator, err error) {
		r, err := npy.NewReader(file.Name, file)
		switch {
		case err != nil:
			return total, err
		case r.Type == npy.F4:
			return sumBlocks[float32](ctx, dev, r)
		case r.Type == npy.F8:
			return sumBlocks[float64](ctx, dev, r)
		}
		return total, r.CheckFloats()
	})
}

func sumBlocks[T reduce.Float](ctx context.Context, dev backend.Device, r *npy.Reader) (total reduce.Accumulator, err error) {
	const blockValues = 1 << 17 // which stay in a core's cache
	room := make([]T, max(min(r.Shape.Count(), blockValues), 1))
	err = backend.Scratch(dev, len(room), func(onDevice backend.Buffer[T]) error {
		for block, err := range r.Blocks(memview.Bytes(room)) {
			if err == nil {
				err = addBlock(ctx, &total, onDevice, memview.As[T](block))
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return total, err
}

func addBlock[T reduce.Float](ctx context.Context, total *reduce.Accumulator, onDevice backend.Buffer[T], values []T) error {
	part, err := onDevice.Slice(0, len(values))
	if err != nil {
		return err
	}
	if err := part.Upload(values); err != nil {
		return err
	}
	return reduce.Accumulate(ctx, total, part)
}

// accumulators is held to read or change any of the caller's, since threads may share one. That takes about a microsecond.
var accumulators sync.Mutex

func readAccumulator(stored *C.lockstep_accumulator, name string) (reduce.Accumulator, error) {
	accumulators.Lock()
	defer accumulators.Unlock()
	return decodeAccumulator(stored, name)
}

func decodeAccumulator(stored *C.lockstep_accumulator, name string) (a reduce.Accumulator, err error) {
	if err := need(stored, name); err != nil || *stored == (C.lockstep_accumulator{}) {
		return a, err
	}
	err = a.UnmarshalBinary(memview.Bytes(stored.bytes[:]))
	return a, err
}

func mergeInto(stored *C.lockstep_accumulator, part reduce.Accumulator) error {
	accumulators.Lock()
	defer accumulators.Unlock()
	total, err := decodeAccumulator(stored, "total")
	if err := cmp.Or(err, total.Merge(part)); err != nil {
		return err
	}
	encoded, err := total.MarshalBinary()
	copy(memview.Bytes(stored.bytes[:]), encoded)
	return err
}

//export goSum
func goSum(deviceID C.handle, values *C.const_array, tokenID C.handle, sum *C.double) C.int {
	return report(func() error {
		total, err := sumOf(deviceID, values, tokenID)
		if err != nil {
			return err
		}
		return give(sum, "sum", C.double(total.Sum()))
	})
}

//export goAccumulate
func goAccumulate(deviceID C.handle, values *C.const_array, tokenID C.handle, total *C.lockstep_accumulator) C.int {
	return report(func() error {
		part, err := sumOf(deviceID, values, tokenID)
		if err != nil {
			return err
		}
		return mergeInto(total, part)
	})
}

//export goAccumulatorMerge
func goAccumulatorMerge(total *C.lockstep_accumulator, stored *C.const_accumulator) C.int {
	return report(func() error {
		part, err := readAccumulator(stored, "part")
		if err != nil {
			return err
		}
		return mergeInto(total, part)
	})
}

//export goAccumulatorRead
func goAccumulatorRead(stored *C.const_accumulator, sum, mean *C.double, count *C.uint64_t) C.int {
	return report(func() error {
		total, err := readAccumulator(stored, "total")
		if err != nil {
			return err
		}
		store(sum, C.double(total.Sum()))
		store(mean, C.double(total.Mean()))
		store(count, C.uint64_t(total.Count()))
		return nil
	})
}
