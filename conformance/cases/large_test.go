package cases

import (
	"context"
	"errors"
	"testing"

	"github.com/lockstep/lockstep/backend"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/philox"
	"github.com/lockstep/lockstep/ranges"
	"github.com/lockstep/lockstep/sphoton"
	"github.com/lockstep/lockstep/storch"
	"github.com/lockstep/lockstep/variate"
	"github.com/lockstep/lockstep/xorwow"
)

// Indices past 2^32, and runs of several launches, need more memory than CI has.
func TestBuffersPastTwoToThe32Words(t *testing.T) {
	gpu, cpu := Open(t, "cuda"), Open(t, "cpu")
	if Must(gpu.Usage()).Free < 40<<30 {
		t.Skip("not run: it needs 40 GiB of GPU memory")
	}
	const words = 1<<32 + 1<<20
	for _, opts := range []variate.Options{{}, {Streams: 1 << 30, Length: 1001}, {Streams: 1 << 30, Length: 1024}, {HostOrder: true}} {
		for _, generate := range []func(context.Context, backend.Buffer[float32], variate.Dist[float32], variate.Options) error{philox.GenerateInto[float32], xorwow.GenerateInto[float32]} {
			sameTail(t, gpu, cpu, words, func(dst backend.Buffer[float32], first uint64) error {
				opts.First = first
				return generate(t.Context(), dst, variate.Normal, opts)
			})
			sameTail(t, gpu, cpu, words, func(dst backend.Buffer[float32], first uint64) error {
				odd := opts
				odd.First, odd.Offset = first, 3
				return generate(t.Context(), dst, variate.Uniform, odd)
			})
		}
	}
	sameTail(t, gpu, cpu, 1<<29+999, func(dst backend.Buffer[sphoton.Photon], first uint64) error {
		return storch.GenerateInto(t.Context(), dst, storch.DefaultSource(), storch.Options{First: first})
	})
	sameTail(t, gpu, cpu, words/12, func(dst backend.Buffer[xorwow.State], first uint64) error {
		return xorwow.GenerateStatesInto(t.Context(), dst, xorwow.StateOptions{First: first})
	})
	sameTail(t, gpu, cpu, 1<<32, func(dst backend.Buffer[uint32], first uint64) error {
		return ranges.IotaInto(t.Context(), dst, uint32(first))
	})
}

// sameTail fills n items on the GPU in one call, and makes the last of them again on the CPU.
func sameTail[T any](t *testing.T, gpu, cpu backend.Device, n int, fill func(dst backend.Buffer[T], first uint64) error) {
	const tail = 100001
	whole, want := Must(backend.Alloc[T](gpu, "large", n)), Buffer(t, cpu, make([]T, tail)...)
	defer whole.Close()
	Must(0, errors.Join(fill(whole, 0), fill(want, uint64(n-tail))))
	SameBits(t, Values(Must(whole.Slice(n-tail, n))), Values(want))
}
