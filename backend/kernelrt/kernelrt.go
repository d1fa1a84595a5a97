// Package kernelrt is for the code that lockstep-gen writes, and for no other.
//
// Generated code imports no other package of lockstep, reads its arguments in the GPU's layout, and names
// its version. The output of an earlier generator still builds, so that its runs can say to run go generate.
package kernelrt

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"reflect"
	"runtime"
	"sync"
	"unsafe"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/internal/generated"
	"github.com/lockstep/lockstep/cumath"
	"github.com/lockstep/lockstep/internal/backstage/hook"
	"github.com/lockstep/lockstep/internal/kernelabi"
	"github.com/lockstep/lockstep/internal/kernelabi/guard"
)

// Version is the form of generated code that this package supports.
const Version = kernelabi.Version

// Generated code names the constant of its version, so that code which is too new fails to build with advice.
const (
	UpdateLockstepIfUndefined1 = true // that of the release 4e17c91, whose code builds only to say that it is stale
	UpdateLockstepIfUndefined4 = true
)

// Definition is a kernel as the generator gives it.
type Definition struct {
	Version        int
	Generation     uint64 // which the package's other generated files must share
	Name           string
	Entry, PTX     string
	ItemsPerThread int
	MayTakeFewer   bool // the PTX shares the items evenly among the threads that are launched
	FitsAnyBlock   bool // the PTX runs in blocks of fewer threads too
	Work           int  // the most instructions of an item, or 0 if it may be long, and polls
	Sites          []string
	Claims         int // how many of the last sites are stores that only one item may reach
	Sharing        Sharing
	Sources        []Source
	Origins        []Origin
	Tables         []*Table
	Portable       func(c Call, lo, hi int)
	Refills        bool  // see backend.Launch
	MostResident   int   // likewise
	ThreadsPerItem int   // likewise
	Fast           *Fast // nil if it would gain too little
	Coarse         Coarse
	// Vectors is filled in by the file for this build's processor, if there is one.
	Vectors *Vectors
}

// Sharing has the handles through which the items share memory.
type Sharing = generated.Sharing

// Coarse describes a version for a GPU's large runs. It is zero if there is none.
type Coarse = generated.Coarse

// Fast is the version of a kernel that runs where its guard holds. Its other fields are as in Definition.
type Fast struct {
	Guard          string // as package guard writes one
	ArgBytes       int    // with the reciprocals that the guard fills in
	ItemsPerThread int
	MayTakeFewer   bool
	FitsAnyBlock   bool
	Refills        bool
	MostResident   int
	ThreadsPerItem int
	Portable       func(c Call, lo, hi int)
}

// constructors are package backend's. They know the type of the arguments only as a value, so their results are converted.
var constructors = hook.Backend.(interface {
	NewKernel(function func(x, y, z int, args unsafe.Pointer), args reflect.Type, code *generated.Kernel) *backend.Kernel[struct{}]
	NewTwin(args reflect.Type, code *generated.Kernel) *backend.Twin[struct{}]
})

// New makes the kernel. The device cpu:source calls function.
func New[A any](function func(i int, a *A), d Definition) *backend.Kernel[A] {
	call := func(i, _, _ int, args unsafe.Pointer) { function(i, (*A)(args)) }
	return (*backend.Kernel[A])(constructors.NewKernel(call, reflect.TypeFor[A](), d.code()))
}

// New2 is New for a grid of two dimensions.
func New2[A any](function func(x, y int, a *A), d Definition) *backend.Kernel2[A] {
	call := func(x, y, _ int, args unsafe.Pointer) { function(x, y, (*A)(args)) }
	return (*backend.Kernel2[A])(constructors.NewKernel(call, reflect.TypeFor[A](), d.code()))
}

// New3 is New for a grid of three.
func New3[A any](function func(x, y, z int, a *A), d Definition) *backend.Kernel3[A] {
	call := func(x, y, z int, args unsafe.Pointer) { function(x, y, z, (*A)(args)) }
	return (*backend.Kernel3[A])(constructors.NewKernel(call, reflect.TypeFor[A](), d.code()))
}

// NewTwin makes a kernel that has no PTX. The function only gives the type.
func NewTwin[A any](_ func(i int, a *A), d Definition) *backend.Twin[A] {
	return (*backend.Twin[A])(constructors.NewTwin(reflect.TypeFor[A](), d.code()))
}

func (d *Definition) code() *generated.Kernel {
	const toGeneratedCode = 2 // past this function, and New or NewTwin
	_, compiledFrom, _, _ := runtime.Caller(toGeneratedCode)
	code := &generated.Kernel{
		Name: d.Name, Entry: d.Entry, PTX: d.PTX, Sites: d.Sites, Claims: d.Claims, Work: d.Work, Sharing: d.Sharing, Coarse: d.Coarse,
		Check: d.checker(compiledFrom),
		Checked: generated.Version{
			ItemsPerThread: d.ItemsPerThread, ThreadsPerItem: d.ThreadsPerItem, Refills: d.Refills, MostResident: d.MostResident,
			MayTakeFewer: d.MayTakeFewer, FitsAnyBlock: d.FitsAnyBlock, OnCPU: d.onCPU(false, d.Portable),
		},
	}
	if fast := d.Fast; fast != nil {
		code.Fast = generated.Version{
			IsFast: true, ItemsPerThread: fast.ItemsPerThread, ThreadsPerItem: fast.ThreadsPerItem, Refills: fast.Refills, MostResident: fast.MostResident,
			MayTakeFewer: fast.MayTakeFewer, FitsAnyBlock: fast.FitsAnyBlock, OnCPU: d.onCPU(true, fast.Portable),
		}
		code.FastArgBytes, code.Guard = fast.ArgBytes, sync.OnceValue(func() guard.Program { return guard.ParseOrNever(fast.Guard) })
	}
	return code
}

func (d *Definition) onCPU(isFast bool, portable func(c Call, lo, hi int)) func(run *generated.Run, path string, worker, lo, hi int) {
	return func(run *generated.Run, path string, worker, lo, hi int) {
		call := Call{run, run.StartSlab(worker)}
		if code := d.Vectors.codeFor(backend.Path(path), isFast, run); code != nil {
			code.run(call, len(d.Sites)-d.Claims, lo, hi)
		} else {
			portable(call, lo, hi)
		}
		run.EndSlab(call.worker, lo, hi)
	}
}

// Call is one run of a kernel on the CPU. Buffers and textures are numbered together, in the order of the arguments.
type Call struct {
	run    *generated.Run
	worker *generated.Worker // nil if the items share no memory
}

// Args is the argument block, laid out as for the GPU.
func (c Call) Args() unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(c.run.Args)) }

// Buffer is the first element of a buffer.
func (c Call) Buffer(handle int) unsafe.Pointer { return c.run.HandlesOf(c.worker)[handle].Data }

// Atomic does an atomic operation on the cell at an offset. It takes the bits of the operand.
func (c Call) Atomic(request kernelabi.Request, offset int64, x uint64) {
	c.worker.Atomic(request, uint64(offset), x)
}

// AddTerm adds to a tally. It takes the bits of the term.
func (c Call) AddTerm(request kernelabi.Request, cell, x uint64) { c.worker.AddTerm(request, cell, x) }

// Reserve gives the next slot among a list's staged records.
func (c Call) Reserve(staged int) uint64 { return c.worker.Reserve(staged) }

// Reciprocal stands for a divisor, of which the guard has put a multiplier and a shift among the arguments.
type Reciprocal uint64

// Reciprocal reads the one at an offset. Its multiplier is made so long that it needs no shift.
func (c Call) Reciprocal(at int) Reciprocal {
	multiplier, shift := binary.LittleEndian.Uint32(c.run.Args[at:]), c.run.Args[at+4]
	return Reciprocal(multiplier) << (32 - shift)
}

// Divide takes a dividend below 2^31.
func (r Reciprocal) Divide(x uint64) uint64 {
	quotient, _ := bits.Mul64(2*x, uint64(r))
	return quotient
}

// Fail reports the failure of an item.
func (c Call) Fail(item uint64, site int) { c.run.Fail(int(item), site) }

// FailMember is Fail for a kernel that calls Together. The member counts only if the site is within such a call.
func (c Call) FailMember(item, member uint64, site int) {
	c.run.Fail(int(item), kernelabi.CauseOf(site, int(member%kernelabi.MaxMembers)))
}

// Claim reports that an item has come to a store which only one may reach.
func (c Call) Claim(item uint64, site int) { c.run.Claim(int(item), site) }

// Wants reports whether an item, and those after it, should go on.
func (c Call) Wants(item uint64) bool { return c.run.Wants(int(item)) }

// Sample is Texture.At for one channel.
func (c Call) Sample(handle int, x, y float32) [4]float32 {
	return [4]float32{sample[float32](&c.run.Handles[handle], x, y)}
}

// Sample4 is Texture.At for four channels.
func (c Call) Sample4(handle int, x, y float32) [4]float32 {
	return sample[[4]float32](&c.run.Handles[handle], x, y)
}

func sample[T cumath.Texel](t *generated.Handle, x, y float32) T {
	return cumath.Tex2D(unsafe.Slice((*T)(t.Data), t.Width*t.Height), t.Width, t.Height, t.Sampler, x, y)
}

// Min is the built-in min, which a package may have hidden.
func Min[T cmp.Ordered](x, y T) T { return min(x, y) }

// Max is the built-in max.
func Max[T cmp.Ordered](x, y T) T { return max(x, y) }

// FMA32 is cumath.FMA.
func FMA32(a, b, c float32) float32 { return cumath.FMA(a, b, c) }

// FastSin is cumath.FastSin.
func FastSin(x float32) float32 { return cumath.FastSin(x) }

// FastCos is cumath.FastCos.
func FastCos(x float32) float32 { return cumath.FastCos(x) }

// FastRcp is cumath.FastRcp.
func FastRcp(x float32) float32 { return cumath.FastRcp(x) }

// FastRsqrt is cumath.FastRsqrt.
func FastRsqrt(x float32) float32 { return cumath.FastRsqrt(x) }

// FastSqrt is cumath.FastSqrt.
func FastSqrt(x float32) float32 { return cumath.FastSqrt(x) }

// FastExp2 is cumath.FastExp2.
func FastExp2(x float32) float32 { return cumath.FastExp2(x) }

// FastLog2 is cumath.FastLog2.
func FastLog2(x float32) float32 { return cumath.FastLog2(x) }

// Int32 converts x, saturating, with 0 for a NaN.
func Int32(x float64) uint32 { return uint32(min(max(int64(Int64(x)), math.MinInt32), math.MaxInt32)) }

// Uint32 converts x, saturating, with 0 for a NaN.
func Uint32(x float64) uint32 { return uint32(min(max(int64(Int64(x)), 0), math.MaxUint32)) }

// Int64 converts x, saturating, with 0 for a NaN.
func Int64(x float64) uint64 {
	switch {
	case math.Abs(x) < 1<<63:
		return uint64(int64(x))
	case x > 0:
		return math.MaxInt64
	case x < 0:
		return 1 << 63
	}
	return 0
}

// Uint64 converts x, saturating, with 0 for a NaN.
func Uint64(x float64) uint64 {
	switch {
	case x >= 1<<64:
		return math.MaxUint64
	case x > 0:
		return uint64(x)
	}
	return 0
}
