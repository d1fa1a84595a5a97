package backend

import (
	"encoding/binary"
	"unsafe"

	"github.com/lockstep/lockstep/backend/internal/generated"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/kernelabi"
	"github.com/lockstep/lockstep/internal/kernelabi/layout"
)

// argPlan says how to turn a kernel's argument struct into the bytes that CUDA takes.
type argPlan struct {
	size    int
	runs    []argRun
	handles []layout.Leaf // the buffers and textures, and a Twin's slices
	// elementBytes has the size of each one's elements, and 0 for a texture.
	elementBytes []int
}

// argRun is a stretch of plain numbers, which is copied as it is.
type argRun struct{ offset, goOffset, size int }

func (r argRun) leadsTo(leaf layout.Leaf) bool {
	return r.offset+r.size == leaf.Offset && r.goOffset+r.size == leaf.GoOffset
}

func newArgPlan(args *layout.Type) argPlan {
	plan := argPlan{size: args.Size()}
	for _, leaf := range args.Leaves() {
		last := len(plan.runs) - 1
		switch {
		case leaf.Type.IsHandle():
			plan.handles, plan.elementBytes = append(plan.handles, leaf), append(plan.elementBytes, elementBytes(leaf.Type))
		case last >= 0 && plan.runs[last].leadsTo(leaf):
			plan.runs[last].size += leaf.Type.Size()
		default:
			plan.runs = append(plan.runs, argRun{leaf.Offset, leaf.GoOffset, leaf.Type.Size()})
		}
	}
	return plan
}

func elementBytes(handle *layout.Type) int {
	if handle.Kind == layout.Texture {
		return 0
	}
	return handle.Elem.Size()
}

// spanAt relies on Buffer and Texture both starting with a span.
func spanAt(args unsafe.Pointer, leaf layout.Leaf) *span {
	return (*span)(unsafe.Add(args, leaf.GoOffset))
}

// appendResources lists what must not be freed during a run.
func (p *argPlan) appendResources(used []*resource, args unsafe.Pointer) ([]*resource, error) {
	for _, leaf := range p.handles {
		res := spanAt(args, leaf).res
		switch {
		case res != nil:
			used = append(used, res)
		case leaf.Type.Kind == layout.Texture:
			return nil, inputerr.Errorf("the texture %s is not set", leaf.Path)
		}
	}
	return used, nil
}

// bind makes Data and At work, in the twin's copy of the arguments.
func (p *argPlan) bind(args unsafe.Pointer) {
	for _, leaf := range p.handles {
		if s := spanAt(args, leaf); s.n > 0 {
			s.host = s.address().Host
		}
	}
}

// hostHandles gives the buffers and textures to a generated kernel on the CPU.
func (p *argPlan) hostHandles(args unsafe.Pointer) []generated.Handle {
	handles := make([]generated.Handle, len(p.handles))
	for i, leaf := range p.handles {
		s := spanAt(args, leaf)
		handles[i].At, handles[i].ElementBytes = leaf.Offset, p.elementBytes[i]
		if s.n > 0 {
			handles[i].Data, handles[i].Bytes = s.address().Host, s.n*p.elementBytes[i]
		}
		if leaf.Type.Kind == layout.Texture {
			describeTexture(&handles[i], args, leaf)
		}
	}
	return handles
}

func describeTexture(handle *generated.Handle, args unsafe.Pointer, leaf layout.Leaf) {
	t := (*picture)(unsafe.Add(args, leaf.GoOffset))
	handle.Width, handle.Height, handle.Sampler = t.width, t.height, t.opts
	handle.Channels = leaf.Type.Elem.Size() / 4
}

const addressBytes = 8

// pack lays the arguments out as kernel.cuh declares them. A buffer is its
// address and its length, and a texture its handle, width and height.
// It takes room enough, all zero.
func (p *argPlan) pack(room []byte, args unsafe.Pointer) []byte {
	out := room[:p.size]
	p.packNumbers(out, args)
	for _, leaf := range p.handles {
		if s := spanAt(args, leaf); s.n > 0 {
			binary.LittleEndian.PutUint64(out[leaf.Offset:], s.address().Device)
			binary.LittleEndian.PutUint64(out[leaf.Offset+addressBytes:], extent(args, leaf))
		}
	}
	return out
}

// padForHidden adds zeros to packed arguments, up to where those that the kernel's function does not see may follow.
func padForHidden(args []byte) []byte {
	return append(args, make([]byte, kernelabi.HiddenAt(len(args))-len(args))...)
}

func (p *argPlan) packNumbers(out []byte, args unsafe.Pointer) {
	for _, run := range p.runs {
		numbers := unsafe.Slice((*byte)(unsafe.Add(args, run.goOffset)), run.size)
		copy(out[run.offset:], numbers)
	}
}

// extent is what follows the address of a buffer or a texture.
func extent(args unsafe.Pointer, leaf layout.Leaf) uint64 {
	if leaf.Type.Kind == layout.Texture {
		t := (*picture)(unsafe.Add(args, leaf.GoOffset))
		return uint64(t.width) | uint64(t.height)<<32
	}
	return uint64(spanAt(args, leaf).n)
}

// packBound is pack and hostHandles for the arguments of a Twin, which have been bound or are slices.
func (p *argPlan) packBound(run *generated.Run, args unsafe.Pointer) {
	p.packNumbers(run.Args, args)
	for i := range p.handles {
		leaf, handle := &p.handles[i], &run.Handles[i]
		var size uint64
		if leaf.Type.Kind == layout.Slice {
			slice := *(*[]byte)(unsafe.Add(args, leaf.GoOffset))
			handle.Data, size = unsafe.Pointer(unsafe.SliceData(slice)), uint64(len(slice))
		} else {
			handle.Data, size = spanAt(args, *leaf).host, extent(args, *leaf)
		}
		handle.Bytes = int(size) * p.elementBytes[i]
		if handle.Data == nil && (size > 0 || leaf.Type.Kind == layout.Texture) {
			panic(leaf.Path + " is not among the arguments that Kernel.Run gave to a twin")
		}
		if leaf.Type.Kind == layout.Texture {
			describeTexture(handle, args, *leaf)
		}
		binary.LittleEndian.PutUint64(run.Args[leaf.Offset+addressBytes:], size)
	}
}
