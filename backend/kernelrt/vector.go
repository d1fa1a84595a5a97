package kernelrt

import (
	"math"
	"math/bits"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/cpu"
	"github.com/lockstep/lockstep/backend/internal/generated"
	"github.com/lockstep/lockstep/internal/gpumodel/specialunit"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

// Frame is the memory that vector code works in.
type Frame struct{ head kernelabi.Frame }

// Vectors is a kernel's vector code.
type Vectors struct {
	codes []*vectorCode
	// generations are those of the Go file that declares the code, and of the assembly.
	generations [2]uint64
}

type vectorCode struct {
	path            backend.Path
	function        func(*Frame)
	usesSpecialUnit bool
	tables          []*uint64
	frames          sync.Pool
}

// Add is for a package's init function. It leaves out code that this processor cannot run.
func (v *Vectors) Add(path backend.Path, function func(*Frame), frameBytes int, usesSpecialUnit bool, tables ...*uint64) {
	if !slices.Contains(cpu.Paths(), path) {
		return
	}
	code := &vectorCode{path: path, function: function, usesSpecialUnit: usesSpecialUnit, tables: tables}
	code.frames.New = func() any { return newFrame(frameBytes) }
	v.codes = append(v.codes, code)
}

// SetGenerations is for the same init function.
func (v *Vectors) SetGenerations(ofDeclarations, ofAssembly uint64) {
	v.generations = [2]uint64{ofDeclarations, ofAssembly}
}

func (v *Vectors) isOf(generation uint64) bool {
	return v == nil || len(v.codes) == 0 || v.generations == [2]uint64{generation, generation}
}

// codeFor is nil if there is none, or if its 32-bit indices cannot reach every texel.
func (v *Vectors) codeFor(path backend.Path, run *generated.Run) *vectorCode {
	if v == nil {
		return nil
	}
	for i := range run.Handles {
		if h := &run.Handles[i]; h.Width*h.Height*h.Channels > math.MaxInt32 {
			return nil
		}
	}
	for _, code := range v.codes {
		if code.path == path {
			return code
		}
	}
	return nil
}

func newFrame(bytes int) *Frame {
	block := make([]byte, bytes+kernelabi.LineBytes)
	frame := (*Frame)(unsafe.Pointer(&block[-uintptr(unsafe.Pointer(&block[0]))%kernelabi.LineBytes]))
	frame.head.Self = uintptr(unsafe.Pointer(frame))
	for lane := range frame.head.Lanes {
		frame.head.Lanes[lane] = uint32(lane)
	}
	return frame
}

// run does items lo to hi-1, or as many as are wanted. The sites from firstClaim on are those of claims.
func (c *vectorCode) run(run *generated.Run, firstClaim, lo, hi int) {
	frame := c.frames.Get().(*Frame)
	c.prepare(frame, run)
	for lo < hi {
		count := min(hi-lo, kernelabi.CallItems-lo%kernelabi.CallItems)
		if !c.call(frame, run, firstClaim, lo, count) {
			break
		}
		lo += count
	}
	runtime.KeepAlive(run) // the frame has only numbers for its addresses
	c.frames.Put(frame)
}

func (c *vectorCode) prepare(frame *Frame, run *generated.Run) {
	copy(unsafe.Slice((*byte)(unsafe.Add(unsafe.Pointer(frame), kernelabi.FrameBytes)), len(run.Args)), run.Args)
	place := func(i int) *kernelabi.Place {
		return (*kernelabi.Place)(unsafe.Add(unsafe.Pointer(frame), kernelabi.PlaceAt(len(run.Args), i)))
	}
	for i := range run.Handles {
		h := &run.Handles[i]
		if place(i).Address = uintptr(h.Data); h.Channels > 0 {
			place(i).Sampling = sampling(h)
		}
	}
	for i, table := range c.tables {
		place(len(run.Handles) + i).Address = uintptr(unsafe.Pointer(table))
	}
	if c.usesSpecialUnit {
		frame.head.SpecialUnit = uintptr(unsafe.Pointer(specialunit.Tabulated()))
	}
}

// call reports whether the items after these are wanted.
func (c *vectorCode) call(frame *Frame, run *generated.Run, firstClaim, first, count int) bool {
	head := &frame.head
	head.Resume, head.Item, head.First, head.Count = 0, uint64(first), uint64(first), uint32(count)
	for {
		head.Wanted = uint32(min(max(run.FirstUnwanted()-first, 0), count))
		c.function(frame)
		for ; head.Failed != 0; head.Failed &= head.Failed - 1 {
			item, site := int(head.Item)+bits.TrailingZeros32(head.Failed), int(head.Site)
			if site >= firstClaim {
				run.Claim(item, site)
			} else {
				run.Fail(item, site)
			}
		}
		if head.Resume == 0 {
			return true
		}
		if !run.Wants(int(head.Item)) {
			return false
		}
	}
}
