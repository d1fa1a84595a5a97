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

// VectorCode is one version of a kernel, for one path.
type VectorCode struct {
	Path     backend.Path
	Function func(*Frame)
	// ArgBytes is the size of the argument block within its frame.
	FrameBytes, ArgBytes int

	IsFast          bool
	UsesSpecialUnit bool
	Refills         bool // its lanes take their items one by one
	HasLog          bool
	Cooperates      bool // its lanes are the members of one item
	// RowsBy, unless it is 0, means that a call takes one row of items. It is where the arguments have the reciprocal of a row's length.
	RowsBy int
	// HasLoops, for such code, means that even a short row is long work.
	HasLoops bool
}

type vectorCode struct {
	VectorCode
	tables []*uint64
	frames sync.Pool
}

// AddCode is for a package's init function. It leaves out code that this processor cannot run.
func (v *Vectors) AddCode(added VectorCode, tables ...*uint64) {
	if !slices.Contains(cpu.Paths(), added.Path) {
		return
	}
	code := &vectorCode{VectorCode: added, tables: tables}
	code.frames.New = func() any { return code.newFrame() }
	v.codes = append(v.codes, code)
}

// Add lets the output of an earlier generator build, so that its runs can say to run go generate.
func (*Vectors) Add(backend.Path, func(*Frame), int, bool, ...*uint64) {}

// SetGenerations is for the same init function.
func (v *Vectors) SetGenerations(ofDeclarations, ofAssembly uint64) {
	v.generations = [2]uint64{ofDeclarations, ofAssembly}
}

func (v *Vectors) isOf(generation uint64) bool {
	return v == nil || len(v.codes) == 0 || v.generations == [2]uint64{generation, generation}
}

// codeFor is nil if there is none, or if its 32-bit indices cannot reach every texel. With a buffer that
// is too long for those of the fast version, it is the checked one's.
func (v *Vectors) codeFor(path backend.Path, isFast bool, run *generated.Run) *vectorCode {
	if v == nil {
		return nil
	}
	for i := range run.Handles {
		h := &run.Handles[i]
		if h.Width*h.Height*h.Channels > math.MaxInt32 {
			return nil
		}
		isFast = isFast && h.Bytes <= kernelabi.MaxShortBytes
	}
	var forAnyItems *vectorCode
	for _, code := range v.codes {
		switch {
		case code.Path != path || code.IsFast != isFast:
		case code.RowsBy == 0:
			forAnyItems = code
		case code.rowLength(run) > 0:
			return code
		}
	}
	return forAnyItems
}

func (c *vectorCode) newFrame() *Frame {
	before := 0
	if c.HasLog {
		before = kernelabi.LogBytes
	}
	block := make([]byte, before+c.FrameBytes+kernelabi.LineBytes)[before:]
	frame := (*Frame)(unsafe.Pointer(&block[-uintptr(unsafe.Pointer(&block[0]))%kernelabi.LineBytes]))
	frame.head.Self = uintptr(unsafe.Pointer(frame))
	for lane := range frame.head.Lanes {
		frame.head.Lanes[lane] = uint32(lane)
	}
	return frame
}

// run does items lo to hi-1, or as many as are wanted. The sites from firstClaim on are those of claims.
func (c *vectorCode) run(call Call, firstClaim, lo, hi int) {
	frame := c.frames.Get().(*Frame)
	c.prepare(frame, call)
	log := updateLog{c, frame, call.worker}
	if c.HasLog {
		log.empty()
	}
	do := (*vectorCode).call
	if c.RowsBy != 0 {
		do = (*vectorCode).callByRows
	}
	for lo < hi {
		count := min(hi-lo, kernelabi.CallItems-lo%kernelabi.CallItems)
		if !do(c, log, call.run, firstClaim, lo, count) {
			break
		}
		lo += count
	}
	for _, staged := range call.run.Lists() {
		log.makeRoom(staged)
	}
	runtime.KeepAlive(call) // the frame has only numbers for its addresses
	c.frames.Put(frame)
}

func (c *vectorCode) placeIn(frame *Frame, number int) *kernelabi.Place {
	return (*kernelabi.Place)(unsafe.Add(unsafe.Pointer(frame), kernelabi.PlaceAt(c.ArgBytes, number)))
}

func (c *vectorCode) prepare(frame *Frame, call Call) {
	copy(unsafe.Slice((*byte)(unsafe.Add(unsafe.Pointer(frame), kernelabi.FrameBytes)), c.ArgBytes), call.run.Args)
	handles := call.run.HandlesOf(call.worker)
	for i := range handles {
		h, place := &handles[i], c.placeIn(frame, i)
		if place.Address = uintptr(h.Data); h.Channels > 0 {
			place.Sampling = sampling(h)
		}
	}
	for i, table := range c.tables {
		c.placeIn(frame, len(handles)+i).Address = uintptr(unsafe.Pointer(table))
	}
	if c.UsesSpecialUnit {
		frame.head.SpecialUnit = uintptr(unsafe.Pointer(specialunit.Tabulated()))
	}
}

// call reports whether the items after these are wanted.
func (c *vectorCode) call(log updateLog, run *generated.Run, firstClaim, first, count int) bool {
	head := &log.frame.head
	head.Resume, head.Item, head.First, head.Count, head.Taken = 0, uint64(first), uint64(first), uint32(count), 0
	if c.Cooperates {
		return c.callCooperating(log, run, firstClaim)
	}
	for {
		head.Wanted = uint32(min(max(run.FirstUnwanted()-first, 0), count))
		c.resume(log.frame)
		if c.HasLog {
			log.do()
		}
		for ; head.Failed != 0; head.Failed &= head.Failed - 1 {
			lane := bits.TrailingZeros32(head.Failed)
			item, site := int(head.Item)+lane, int(head.Site)
			if c.Refills {
				item = first + int(head.Places[lane])
			}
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

// resume is a function of its own so that Go can preempt the goroutine on entry to it. It cannot in assembly.
//
//go:noinline
func (c *vectorCode) resume(frame *Frame) { c.Function(frame) }
