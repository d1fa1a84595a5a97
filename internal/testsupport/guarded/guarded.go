// Package guarded is a CPU device for tests, on which an access just outside a buffer or a texture crashes the program.
package guarded

import (
	"unsafe"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/cpu"
	"github.com/lockstep/lockstep/internal/memory/memview"
)

// Side is the end of each buffer that touches a page which cannot be read. Only one can, as sizes are not whole pages.
type Side string

// Sides are both.
var Sides = []Side{"end", "start"}

// Open gives a device with one worker.
func Open(path backend.Path, side Side) (backend.Device, error) {
	plain, err := cpu.NewDriver(cpu.Options{Path: path, Workers: 1})
	if err != nil {
		return nil, err
	}
	return backend.NewDevice(driver{plain, side}), nil
}

type driver struct {
	backend.Driver
	side Side
}

// Alloc aligns a buffer only as its size does, which is enough for its elements.
func (d driver) Alloc(bytes int) (backend.Memory, error) {
	pages, free, err := fence(bytes)
	if err != nil {
		return backend.Memory{}, err
	}
	start := unsafe.Pointer(unsafe.SliceData(pages))
	if d.side == "end" {
		start = unsafe.Add(start, len(pages)-bytes)
	}
	return backend.Memory{Address: backend.Address{Host: start}, Free: free}, nil
}

func (d driver) NewTexture(_, _, _ int, texels []float32, _ backend.TextureOptions) (backend.Memory, error) {
	memory, err := d.Alloc(4 * len(texels))
	if err != nil {
		return memory, err
	}
	return memory, d.Upload(memory.Address, memview.Bytes(texels))
}
