package main

// #include "bridge.h"
import "C"

import (
	"cmp"
	"context"
	"math"
	"strings"
	"unsafe"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/internal/random/pytorchcall"
	"github.com/lockstep/lockstep/pytorch"
)

// sharedGenerator holds the state while no call has it. Unlike a mutex, it lets a call that waits be cancelled.
type sharedGenerator chan pytorch.Generator

var generators = newHandles[sharedGenerator]("generator")

// change keeps what use makes of the state, unless it fails.
func (shared sharedGenerator) change(ctx context.Context, use func(*pytorch.Generator) error) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case state := <-shared:
		defer func() { shared <- state }()
		changed := state
		err := use(&changed)
		if err == nil {
			state = changed
		}
		return err
	}
}

// current is a copy of the state.
func (shared sharedGenerator) current() pytorch.Generator {
	state := <-shared
	shared <- state
	return state
}

// tensor is a pytorch.Tensor of any dtype.
type tensor struct {
	bytes int
	write func(context.Context, backend.Device, output) error
}

var tensorMakers = map[string]func(*pytorch.Generator, pytorchcall.Call) (tensor, error){
	"float32": maker(pytorchcall.Floats[float32]), "float64": maker(pytorchcall.Floats[float64]),
	"float16": maker(pytorchcall.Floats[pytorch.Float16]), "bfloat16": maker(pytorchcall.Floats[pytorch.BFloat16]),
	"uint8": maker(pytorchcall.Integers[uint8]), "int8": maker(pytorchcall.Integers[int8]), "int16": maker(pytorchcall.Integers[int16]),
	"int32": maker(pytorchcall.Integers[int32]), "int64": maker(pytorchcall.Integers[int64]),
}

func maker[T pytorch.Value](next func(*pytorch.Generator, pytorchcall.Call) (pytorch.Tensor[T], error)) func(*pytorch.Generator, pytorchcall.Call) (tensor, error) {
	return func(g *pytorch.Generator, call pytorchcall.Call) (tensor, error) {
		t, err := next(g, call)
		write := func(ctx context.Context, dev backend.Device, out output) error {
			values, err := valuesAt[T](out, uint64(t.Len()))
			if err != nil {
				return err
			}
			return backend.CollectInto(ctx, dev, values, t.GenerateInto)
		}
		return tensor{t.Len() * memview.Size[T](), write}, err
	}
}

// bernoulliMakers give each dtype's 1.
var bernoulliMakers = map[string]func(*pytorch.Generator, pytorchcall.Call) (tensor, error){
	"float32": widener[float32](1), "float64": widener[float64](1),
	"float16": widener[pytorch.Float16](0x3C00), "bfloat16": widener[pytorch.BFloat16](0x3F80),
	"bool": maker(pytorchcall.Mask), "uint8": maker(pytorchcall.Mask), "int8": maker(pytorchcall.Mask),
	"int16": widener[int16](1), "int32": widener[int32](1), "int64": widener[int64](1),
}

// widener is a maker that turns the bytes of a mask into a wider dtype.
func widener[T pytorch.Value](one T) func(*pytorch.Generator, pytorchcall.Call) (tensor, error) {
	return func(g *pytorch.Generator, call pytorchcall.Call) (tensor, error) {
		mask, err := pytorchcall.Mask(g, call)
		write := func(ctx context.Context, dev backend.Device, out output) error {
			values, err := valuesAt[T](out, uint64(mask.Len()))
			if err != nil {
				return err
			}
			for batch, err := range mask.Batches(ctx, dev, 0) {
				if err != nil {
					return err
				}
				for i, bit := range batch {
					values[i] = T(bit) * one
				}
				values = values[len(batch):]
			}
			return nil
		}
		return tensor{mask.Len() * memview.Size[T](), write}, err
	}
}

func nextTensor(g *pytorch.Generator, given *C.lockstep_pytorch_call) (tensor, error) {
	if err := need(given, "call"); err != nil {
		return tensor{}, err
	}
	call := pytorchcall.Call{
		Name: C.GoString(given.name), Dtype: C.GoString(given.dtype), N: int(min(given.count, math.MaxInt)),
		A: float64(given.a), B: float64(given.b), Low: int64(given.low), High: int64(given.high),
	}
	switch {
	case call.Name == "" || call.Dtype == "":
		return tensor{}, inputerr.Errorf("a call needs a name and a dtype")
	case call.Name != "randint" && (call.Low != 0 || call.High != 0):
		return tensor{}, inputerr.Errorf("low and high are for randint alone: the arguments of %.40s are a and b", call.Name)
	case strings.HasPrefix(call.Name, "rand") && (call.A != 0 || call.B != 0):
		return tensor{}, inputerr.Errorf("a and b are not for %.40s", call.Name)
	case call.Name == "dropout_mask":
		return maker(pytorchcall.Mask)(g, call)
	}
	makers := tensorMakers
	if call.Name == "bernoulli" {
		makers = bernoulliMakers
	}
	next, known := makers[call.Dtype]
	if !known {
		return tensor{}, call.NotModelled()
	}
	return next(g, call)
}

//export goPytorchOpen
func goPytorchOpen(seed C.uint64_t, gpu *C.const_char, threads C.uint64_t, result *C.handle) C.int {
	return generators.add(result, func() (shared sharedGenerator, err error) {
		g := &pytorch.Generator{Seed: uint64(seed), Threads: int(min(threads, math.MaxInt))}
		switch {
		case gpu == nil:
			err = g.Validate()
		case threads == 0:
			g, err = pytorch.NewGenerator(g.Seed, C.GoString(gpu))
		default:
			err = inputerr.Errorf("give either a gpu or its threads")
		}
		if err != nil {
			return nil, err
		}
		shared = make(sharedGenerator, 1)
		shared <- *g
		return shared, nil
	})
}

//export goPytorchGetOffset
func goPytorchGetOffset(id C.handle, offset *C.uint64_t) C.int {
	return generators.with(id, func(shared sharedGenerator) error { return give(offset, "offset", C.uint64_t(shared.current().Offset)) })
}

//export goPytorchSetOffset
func goPytorchSetOffset(id C.handle, offset C.uint64_t) C.int {
	return generators.with(id, func(shared sharedGenerator) error {
		return shared.change(context.Background(), func(g *pytorch.Generator) error {
			g.Offset = uint64(offset)
			return g.Validate()
		})
	})
}

//export goPytorchGenerate
func goPytorchGenerate(id, deviceID C.handle, call *C.const_pytorch_call, tokenID C.handle, values unsafe.Pointer, bytes C.size_t) C.int {
	return generators.with(id, func(shared sharedGenerator) error {
		ctx, dev, err := begin(deviceID, tokenID)
		if err != nil {
			return err
		}
		return shared.change(ctx, func(g *pytorch.Generator) error {
			t, err := nextTensor(g, call)
			if err != nil {
				return err
			}
			return t.write(ctx, dev, output{values, bytes})
		})
	})
}

//export goPytorchSize
func goPytorchSize(id C.handle, call *C.const_pytorch_call, bytes *C.size_t) C.int {
	return generators.with(id, func(shared sharedGenerator) error {
		g := shared.current()
		t, err := nextTensor(&g, call)
		return cmp.Or(err, give(bytes, "bytes", C.size_t(t.bytes)))
	})
}

//export goPytorchClose
func goPytorchClose(id C.handle) C.int { return generators.remove(id, nil) }
