package backend_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/memory/memview"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
)

func checkFillAndCopy[T any](t *testing.T, dev backend.Device) {
	rng := rand.NewChaCha8([32]byte{})
	random := func(n int) []T {
		values := make([]T, n)
		Must(rng.Read(memview.Bytes(values)))
		return values
	}
	for _, n := range []int{0, 1, 3, 16, 1025, 3 << 20 / memview.Size[T]()} {
		for _, first := range []int{0, 1, 4} {
			want, source, value := random(first+n+2), random(n+4), random(1)[0]
			whole, from := Must(backend.AllocFrom(dev, "whole", want)), Must(backend.AllocFrom(dev, "from", source))
			part := Must(whole.Slice(first, first+n))
			Must(0, backend.FillInto(t.Context(), part, value))
			copy(want[first:], slices.Repeat([]T{value}, n))
			SameBits(t, Values(whole), want)

			Must(0, backend.CopyInto(t.Context(), part, Must(from.Slice(4-first, 4-first+n))))
			copy(want[first:][:n], source[4-first:])
			SameBits(t, Values(whole), want)
			Must(0, errors.Join(whole.Close(), from.Close()))
		}
	}
}

func TestFillIntoAndCopyIntoTakeAnyElement(t *testing.T) {
	for _, name := range []string{"cuda", "cpu"} {
		t.Run(name, func(t *testing.T) {
			for _, check := range []func(*testing.T, backend.Device){
				checkFillAndCopy[byte], checkFillAndCopy[[3]byte], checkFillAndCopy[uint32], checkFillAndCopy[uint64], checkFillAndCopy[[3]uint32],
				checkFillAndCopy[[16]uint32], checkFillAndCopy[[257]byte], checkFillAndCopy[[164]uint32],
			} {
				check(t, Open(t, name))
			}
		})
	}
}

func TestFillIntoAndCopyIntoRefuseBadBuffers(t *testing.T) {
	ctx, dev := t.Context(), Open(t, "cpu")
	b, closed, foreign := Buffer(t, dev, 1, 2, 3), Buffer(t, dev, 1, 2, 3), Buffer(t, Open(t, "cpu"), 1, 2, 3)
	Must(0, closed.Close())
	var none backend.Buffer[int]
	Must(0, errors.Join(backend.FillInto(ctx, none, 1), backend.CopyInto(ctx, none, none)))
	Refused(t, backend.CopyInto(ctx, b, b), "overlaps")
	Refused(t, backend.CopyInto(ctx, none, b), "the source has 3 elements")
	if !errors.Is(backend.FillInto(ctx, closed, 0), backend.ErrClosed) || !errors.Is(backend.CopyInto(ctx, b, foreign), backend.ErrWrongDevice) {
		t.Error("a closed or a foreign buffer was taken")
	}
}
