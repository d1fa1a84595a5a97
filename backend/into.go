package backend

import (
	"cmp"
	"context"
	_ "embed"
	"unsafe"

	"github.com/lockstep/lockstep/internal/queued"
)

//go:generate go run github.com/lockstep/lockstep/cmd/lockstep-ptx into.cu

// FillInto sets every element of dst to value. It can be queued.
func FillInto[T any](ctx context.Context, dst Buffer[T], value T) error {
	return dst.span.fillInto(ctx, unsafe.Slice((*byte)(unsafe.Pointer(&value)), unsafe.Sizeof(value)))
}

// CopyInto is dst.CopyFrom(src) in a form that can be queued and cancelled.
func CopyInto[T any](ctx context.Context, dst, src Buffer[T]) error {
	return dst.span.copyInto(ctx, src.span)
}

// Both are kernels, since after a failure in its queue a launch can be made to do nothing, and a driver's copy cannot.
// An item is a unit: the most bytes, of 16, 4 or 1, that divide every offset and length.
const widestUnit = 16

//go:embed into.ptx
var intoPTX string

var (
	fillIntoKernel = brief(NewKernel("fill_into", intoPTX, fillIntoTwin, ItemsPerThread(4), Grain(1<<16), QuickItems()))
	copyIntoKernel = brief(NewKernel("copy_into", intoPTX, copyIntoTwin, ItemsPerThread(4), Grain(1<<16), QuickItems()))
)

func brief[A any](k *Kernel[A]) *Kernel[A] {
	k.kernel.isBrief = true
	return k
}

// unitOf takes the offsets and the lengths, joined by a bitwise or.
func unitOf(sizes int) int {
	switch {
	case sizes%widestUnit == 0:
		return widestUnit
	case sizes%4 == 0:
		return 4
	}
	return 1
}

// fillIntoArgs writes the same piece, of so many Units, at every Stride units. An element that is larger than a piece takes several runs.
type fillIntoArgs struct {
	Dst              Buffer[byte]
	Stride           int64
	Units, UnitBytes uint32
	Piece            [256]byte
}

func (s span) fillInto(ctx context.Context, value []byte) error {
	if s.res == nil {
		return ctx.Err()
	}
	if widestUnit%len(value) == 0 && unitOf(s.offset|s.bytes()) == widestUnit {
		var repeated [widestUnit]byte
		repeat(repeated[:], value, 0)
		value = repeated[:]
	}
	unit, elements := unitOf(s.offset|len(value)), s.bytes()/len(value)
	args := fillIntoArgs{Dst: Buffer[byte]{span: s.view(1)}, Stride: int64(len(value) / unit), UnitBytes: uint32(unit)}
	if len(value) > len(args.Piece) {
		ctx = queued.AsCall(ctx, &queued.Call{})
	}
	for {
		bytes := copy(args.Piece[:], value)
		args.Units, value = uint32(bytes/unit), value[bytes:]
		if err := fillIntoKernel.Run(ctx, s.res.dev, elements*bytes/unit, args); err != nil || len(value) == 0 || elements == 0 {
			return err
		}
		args.Dst.span.offset += bytes
		args.Dst.span.n -= bytes
	}
}

func fillIntoTwin(r Range, a *fillIntoArgs) {
	unit, units, stride := int(a.UnitBytes), int(a.Units), int(a.Stride)
	dst, piece := a.Dst.Data(), a.Piece[:units*unit]
	if stride == units {
		repeat(dst[r.Lo*unit:r.Hi*unit], piece, r.Lo%units*unit)
		return
	}
	for i := r.Lo; i < r.Hi; {
		element, first := i/units, i%units
		end := min(units, first+r.Hi-i)
		copy(dst[(element*stride+first)*unit:], piece[first*unit:end*unit])
		i += end - first
	}
}

// repeat fills dst with a pattern, from that byte of it on. It doubles what it has written, as far as that stays in the first cache.
func repeat(dst, pattern []byte, first int) {
	const cachedBytes = 8 << 10
	done := copy(dst, pattern[first:])
	done += copy(dst[done:], pattern[:first])
	for source := done; done < len(dst); {
		done += copy(dst[done:], dst[:source])
		if source < cachedBytes {
			source = done
		}
	}
}

type copyIntoArgs struct {
	Dst, Src  Buffer[byte]
	UnitBytes int64
}

func (s span) copyInto(ctx context.Context, src span) error {
	if err := s.checkSource(src); err != nil {
		return err
	}
	dev := cmp.Or(s.device(), src.device())
	if dev == nil {
		return ctx.Err()
	}
	unit := unitOf(s.offset | src.offset | s.bytes())
	args := copyIntoArgs{Buffer[byte]{span: s.view(1)}, Buffer[byte]{span: src.view(1)}, int64(unit)}
	return copyIntoKernel.Run(ctx, dev, s.bytes()/unit, args)
}

func copyIntoTwin(r Range, a *copyIntoArgs) {
	lo, hi := r.Lo*int(a.UnitBytes), r.Hi*int(a.UnitBytes)
	copy(a.Dst.Data()[lo:hi], a.Src.Data()[lo:hi])
}
