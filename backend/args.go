package backend

import (
	"encoding/binary"
	"unsafe"

	"github.com/lockstep/lockstep/backend/internal/generated"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/layout"
)

// argPlan says how to turn a kernel's argument struct into the bytes that CUDA takes.
type argPlan struct {
	size    int
	runs    []argRun
	handles []layout.Leaf // the buffers and textures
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
		case leaf.Type.Kind == layout.Buffer || leaf.Type.Kind == layout.Texture:
			plan.handles = append(plan.handles, leaf)
		case last >= 0 && plan.runs[last].leadsTo(leaf):
			plan.runs[last].size += leaf.Type.Size()
		default:
			plan.runs = append(plan.runs, argRun{leaf.Offset, leaf.GoOffset, leaf.Type.Size()})
		}
	}
	return plan
}

// spanAt relies on Buffer and Texture both starting with a span.
func spanAt(args unsafe.Pointer, leaf layout.Leaf) *span {
	return (*span)(unsafe.Add(args, leaf.GoOffset))
}

// resources lists what must not be freed during a run.
func (p *argPlan) resources(args unsafe.Pointer) ([]*resource, error) {
	used := make([]*resource, 0, len(p.handles))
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
		if s.n > 0 {
			handles[i].Data = s.address().Host
		}
		if leaf.Type.Kind == layout.Texture {
			t := (*picture)(unsafe.Pointer(s))
			handles[i].Width, handles[i].Height, handles[i].Sampler = t.width, t.height, t.opts
			handles[i].Channels = leaf.Type.Elem.Size() / 4
		}
	}
	return handles
}

// pack lays the arguments out as kernel.cuh declares them. A buffer is its
// address and its length, and a texture its handle, width and height.
func (p *argPlan) pack(args unsafe.Pointer) []byte {
	const addressBytes = 8
	out := make([]byte, p.size)
	for _, run := range p.runs {
		numbers := unsafe.Slice((*byte)(unsafe.Add(args, run.goOffset)), run.size)
		copy(out[run.offset:], numbers)
	}
	for _, leaf := range p.handles {
		s := spanAt(args, leaf)
		if s.n == 0 {
			continue
		}
		extent := uint64(s.n)
		if leaf.Type.Kind == layout.Texture {
			t := (*picture)(unsafe.Pointer(s))
			extent = uint64(t.width) | uint64(t.height)<<32
		}
		binary.LittleEndian.PutUint64(out[leaf.Offset:], s.address().Device)
		binary.LittleEndian.PutUint64(out[leaf.Offset+addressBytes:], extent)
	}
	return out
}
