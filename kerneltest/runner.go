package kerneltest

import (
	"fmt"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/cpu"
	"github.com/lockstep/lockstep/cumath"
	"github.com/lockstep/lockstep/internal/kernelabi"
	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/kerneltest/internal/ptxrun"
)

// OpenRunner opens the PTX runner, a device that needs no GPU. It interprets the
// PTX of generated kernels, which is slow, and runs
// hand-written kernels as their twins. If two items race for an element of a
// buffer, or two t of a call of Together for that or for a variable, the run's error matches backend.ErrKernel and names them.
func OpenRunner() (backend.Device, error) {
	host, err := cpu.NewDriver(cpu.Options{Path: backend.Portable})
	if err != nil {
		return nil, err
	}
	return backend.NewDevice(&runner{Driver: host}), nil
}

// runner is the CPU's driver, with addresses for a kernel's PTX.
type runner struct {
	backend.Driver
	lastNumber  atomic.Uint64
	allocations sync.Map // number to []byte
	textures    sync.Map // number to sampler
	kernels     sync.Map // *backend.Program to *ptxrun.Kernel
}

type sampler func(x, y float32) [4]float32

func (r *runner) Info() backend.Info {
	info := r.Driver.Info()
	info.Name, info.Model = "ptx-runner", "an interpreter of PTX, not a GPU"
	info.HostMemory, info.Emulated = false, true
	return info
}

// enter gives memory an address, under which the directory has the entry until the memory is freed.
func enter[T []byte | sampler](r *runner, directory *sync.Map, memory backend.Memory, entry T) backend.Memory {
	number, free := r.lastNumber.Add(1), memory.Free
	directory.Store(number, entry)
	memory.Device = ptxrun.Address(number)
	memory.Free = func() error {
		directory.Delete(number)
		if free == nil {
			return nil
		}
		return free()
	}
	return memory
}

func (r *runner) Alloc(bytes int) (backend.Memory, error) {
	memory, err := r.Driver.Alloc(bytes)
	if err != nil {
		return memory, err
	}
	return enter(r, &r.allocations, memory, unsafe.Slice((*byte)(memory.Host), bytes)), nil
}

func (r *runner) Pin(pages []byte) (backend.Memory, error) {
	return enter(r, &r.allocations, backend.Memory{Address: backend.Address{Host: unsafe.Pointer(&pages[0])}}, pages), nil
}

func (r *runner) NewTexture(width, height, channels int, texels []float32, opts backend.TextureOptions) (backend.Memory, error) {
	memory, err := r.Driver.NewTexture(width, height, channels, texels, opts)
	if err != nil {
		return memory, err
	}
	kept := unsafe.Slice((*float32)(memory.Host), len(texels))
	return enter(r, &r.textures, memory, sampler(func(x, y float32) [4]float32 {
		if channels == 1 {
			return [4]float32{cumath.Tex2D(kept, width, height, opts, x, y)}
		}
		return cumath.Tex2D(memview.As[[4]float32](kept), width, height, opts, x, y)
	})), nil
}

func (r *runner) Allocation(number uint64) []byte {
	found, _ := r.allocations.Load(number)
	data, _ := found.([]byte)
	return data
}

func (r *runner) Sample(texture uint64, x, y float32) [4]float32 {
	found, _ := r.textures.Load(texture)
	return found.(sampler)(x, y)
}

// Launches are small, so that a test has several, and a stop has few threads to wait for.
const blocksPerLaunch = 2

func slabOf(l backend.Launch) int {
	_, blockItems := kernelabi.Block(l.ItemsPerThread, l.ThreadsPerItem, l.BlockThreads)
	items := blocksPerLaunch * blockItems
	if l.Refills {
		return 4 * items
	}
	return items
}

func (r *runner) Launch(l backend.Launch) error {
	if l.Twin != nil {
		return r.Driver.Launch(l)
	}
	kernel, err := r.parsed(l.Program)
	if err != nil {
		return fmt.Errorf("%w: %w", backend.ErrKernel, err)
	}
	blockThreads, blockItems := kernelabi.Block(l.ItemsPerThread, l.ThreadsPerItem, l.BlockThreads)
	run := kernel.NewRun(r, l.Args, blockThreads, l.ThreadsPerItem == blockThreads)
	for lo := 0; lo < l.Items; {
		if err := l.Interrupted(); err != nil {
			return err
		}
		n := min(slabOf(l), l.Items-lo)
		if err := run.Launch(lo, lo+n, min((n-1)/blockItems+1, blocksPerLaunch)); err != nil {
			return fmt.Errorf("%w: %w", backend.ErrKernel, err)
		}
		lo += n
	}
	return nil
}

func (r *runner) parsed(program *backend.Program) (*ptxrun.Kernel, error) {
	if known, ok := r.kernels.Load(program); ok {
		return known.(*ptxrun.Kernel), nil
	}
	kernel, err := ptxrun.Parse(program.PTX, program.Entry)
	if err == nil {
		r.kernels.Store(program, kernel)
	}
	return kernel, err
}
