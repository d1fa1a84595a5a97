// Package cpu is the backend that runs kernels' Go twins on all cores.
package cpu

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/memory/hostmem"
	"github.com/lockstep/lockstep/internal/memory/memview"
)

// Options choose how the CPU is used. None of them changes a result.
type Options struct {
	Workers int          // 0 means GOMAXPROCS
	Path    backend.Path // "" means for each generated kernel whichever of Paths proves quickest, and else the last
	Memory  int          // the most bytes of buffers and textures; 0 means what the process can spare
}

// Open returns the CPU as a device.
func Open(opts Options) (backend.Device, error) {
	d, err := NewDriver(opts)
	if err != nil {
		return nil, err
	}
	return backend.NewDevice(d), nil
}

// NewDriver is Open for a program that wraps the driver.
func NewDriver(opts Options) (backend.Driver, error) {
	paths := Paths()
	choices := []backend.Path{opts.Path}
	if opts.Path == "" {
		opts.Path, choices = paths[len(paths)-1], paths
	}
	switch {
	case opts.Workers < 0 || opts.Memory < 0:
		return nil, inputerr.Errorf("cpu: Workers (%d) and Memory (%d) cannot be negative", opts.Workers, opts.Memory)
	case opts.Path == backend.Source:
		opts.Workers = 1
	case opts.Path != backend.Portable && opts.Path.Lanes() == 0:
		return nil, inputerr.Errorf("cpu: the path %q is unknown: use portable, avx2, avx512 or neon, or source to debug a kernel", opts.Path)
	case !slices.Contains(paths, opts.Path):
		return nil, fmt.Errorf("cpu:%s is %w: this processor or build has %v", opts.Path, backend.ErrUnavailable, paths)
	}
	if opts.Workers == 0 {
		opts.Workers = runtime.GOMAXPROCS(0)
	}
	if opts.Memory == 0 {
		opts.Memory = hostmem.Usable()
	}
	return &driver{Options: opts, choices: choices}, nil
}

type driver struct {
	Options
	used atomic.Int64
	// choices are the paths that a generated kernel may take, of which the last is Path.
	choices []backend.Path
	records sync.Map // *backend.Program to *record
	crew    crew
}

func (d *driver) Info() backend.Info {
	return backend.Info{
		Name: "cpu:" + string(d.Path), Model: model(), Driver: runtime.Version(),
		Units: d.Workers, Memory: d.Memory, HostMemory: true,
	}
}

func (d *driver) FreeMemory() (int, error) { return d.Memory - int(d.used.Load()), nil }

const (
	cacheLine = 64
	copyGrain = 1 << 20 // bytes
)

// Alloc keeps its own account, as the system does not count pages until they are written.
func (d *driver) Alloc(bytes int) (backend.Memory, error) {
	for {
		used := d.used.Load()
		if free := d.Memory - int(used); bytes > free {
			return backend.Memory{}, fmt.Errorf("%w: %d bytes are free", backend.ErrOutOfMemory, free)
		}
		if d.used.CompareAndSwap(used, used+int64(bytes)) {
			break
		}
	}
	// The spare line keeps an address just past the end inside the block.
	block, err := hostmem.Make[byte](uint64(bytes) + 2*cacheLine)
	if err != nil {
		d.used.Add(-int64(bytes))
		return backend.Memory{}, err
	}
	skip := -uintptr(unsafe.Pointer(&block[0])) % cacheLine
	return backend.Memory{
		Address: backend.Address{Host: unsafe.Pointer(&block[skip])},
		Free: func() error {
			d.used.Add(-int64(bytes))
			return nil
		},
	}, nil
}

func (d *driver) Pin([]byte) (backend.Memory, error) { return backend.Memory{}, nil }

func (d *driver) NewTexture(_, _, _ int, texels []float32, _ backend.TextureOptions) (backend.Memory, error) {
	memory, err := d.Alloc(4 * len(texels))
	if err != nil {
		return memory, err
	}
	return memory, d.Upload(memory.Address, memview.Bytes(texels))
}

func bytesAt(a backend.Address, n int) []byte { return unsafe.Slice((*byte)(a.Host), n) }

func (d *driver) Upload(dst backend.Address, src []byte) error {
	copy(bytesAt(dst, len(src)), src)
	return nil
}

func (d *driver) Download(dst []byte, src backend.Address) error {
	copy(dst, bytesAt(src, len(dst)))
	return nil
}

func (d *driver) Copy(dst, src backend.Address, bytes int) error {
	to, from := bytesAt(dst, bytes), bytesAt(src, bytes)
	return d.Launch(backend.Launch{
		Items: bytes, Grain: copyGrain, QuickItems: true, Interrupted: func() error { return nil },
		Twin: func(r backend.Range) { copy(to[r.Lo:r.Hi], from[r.Lo:r.Hi]) },
	})
}

func (d *driver) Close() error { return nil }
