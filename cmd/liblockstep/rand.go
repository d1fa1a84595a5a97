package main

// #include "bridge.h"
import "C"

import (
	"cmp"
	"context"
	"unsafe"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/files/npy"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/philox"
	"github.com/lockstep/lockstep/variate"
	"github.com/lockstep/lockstep/xorwow"
)

//export goRand
func goRand(deviceID C.handle, options *C.const_rand_options, tokenID C.handle, values unsafe.Pointer, bytes C.size_t) C.int {
	return report(func() error {
		ctx, dev, err := begin(deviceID, tokenID)
		if err := cmp.Or(err, need(options, "options")); err != nil {
			return err
		}
		generator, generatorErr := choice("generator", options.generator, "philox", "xorwow")
		dist, distErr := choice("dist", options.dist, "uniform", "normal", "uniform64", "uint32")
		if err := cmp.Or(generatorErr, distErr); err != nil {
			return err
		}
		r := randCall{dev: dev, isXorwow: generator == "xorwow", out: output{values, bytes}, opts: variate.Options{
			Seed: uint64(options.seed), Subsequence: uint64(options.subsequence), Offset: uint64(options.offset),
			Streams: uint64(options.streams), Length: uint64(options.length), HostOrder: options.host_order != 0,
			First: uint64(options.first), Count: uint64(options.count),
		}}
		if r.opts.Count == 0 {
			all := npy.Shape{r.opts.Streams, r.opts.Length}.Count()
			r.opts.Count = all - min(all, r.opts.First)
		}
		switch dist {
		case "uint32":
			return draw(ctx, r, variate.Uint32)
		case "uniform64":
			return draw(ctx, r, variate.Uniform64)
		}
		return draw(ctx, r, variate.Dist[float32](dist))
	})
}

type randCall struct {
	dev      backend.Device
	isXorwow bool
	opts     variate.Options
	out      output
}

func draw[T variate.Value](ctx context.Context, r randCall, dist variate.Dist[T]) error {
	values, err := valuesAt[T](r.out, r.opts.Count)
	if err != nil {
		return err
	}
	if r.opts.First+r.opts.Count < r.opts.First {
		return inputerr.Errorf("count: %d values from %d run past 2^64", r.opts.Count, r.opts.First)
	}
	generate := philox.GenerateInto[T]
	if r.isXorwow {
		generate = xorwow.GenerateInto[T]
	}
	return backend.CollectInto(ctx, r.dev, values, func(ctx context.Context, dst backend.Buffer[T], done uint64) error {
		part := r.opts
		part.First, part.Count = r.opts.First+done, 0
		return generate(ctx, dst, dist, part)
	})
}
