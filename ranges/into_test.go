package ranges_test

import (
	"math"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/backend"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/ranges"
	"github.com/lockstep/lockstep/sphoton"
	"github.com/lockstep/lockstep/storch"
)

type words = backend.Buffer[uint32]

func TestDetraysValuesAndEdgeCasesOnDevices(t *testing.T) {
	Each(t, func(t *testing.T, dev backend.Device) {
		ctx, in := t.Context(), func(values ...uint32) words { return Buffer(t, dev, values...) }
		// writes checks what a call leaves in a buffer that starts as nines.
		writes := func(call func(dst words) error, want ...uint32) words {
			t.Helper()
			dst := in(slices.Repeat([]uint32{99}, len(want))...)
			if err := call(dst); err != nil || !slices.Equal(Values(dst), want) {
				t.Errorf("got %v, %v, want %v", Values(dst), err, want)
			}
			return dst
		}
		count := func(a, b uint32) words {
			return writes(func(dst words) error { return ranges.IotaInto(ctx, dst, a) }, stored(a, b)...)
		}
		subrange := func(src words, a, b int, want ...uint32) words {
			return writes(func(dst words) error { return ranges.SubrangeInto(ctx, dst, src, a, b) }, want...)
		}
		join := func(members []words, want ...uint32) words {
			writes(func(dst words) error { return ranges.JoinInto(ctx, dst, members) }, want...)
			return writes(func(dst words) error { return ranges.StaticJoinInto(ctx, dst, members...) }, want...)
		}
		indexed := func(call func(index, dst words) error, indices, values []uint32) {
			writes(func(index words) error {
				writes(func(dst words) error { return call(index, dst) }, values...)
				return nil
			}, indices...)
		}
		enumerate := func(src words, start uint32, indices ...uint32) {
			indexed(func(index, dst words) error { return ranges.EnumerateInto(ctx, index, dst, src, start) }, indices, Values(src))
		}
		pick := func(src, indices words, want ...uint32) {
			indexed(func(index, dst words) error { return ranges.PickInto(ctx, index, dst, src, indices) }, Values(indices), want)
		}

		writes(func(dst words) error { return ranges.SingleInto(ctx, dst, 251) }, 251)
		writes(func(dst words) error { return ranges.PointerInto(ctx, dst, in(251)) }, 251)
		writes(func(dst words) error { return ranges.IotaInto(ctx, dst, math.MaxUint32) }, math.MaxUint32)
		count(7, 8)
		count(2, 7)
		six, nine, teens, none := count(0, 6), count(0, 9), count(10, 16), count(3, 3)
		enumerate(six, 0, 0, 1, 2, 3, 4, 5)
		enumerate(teens, 5, 5, 6, 7, 8, 9, 10)
		enumerate(none, 0)
		enumerate(subrange(six, 1, 4, 1, 2, 3), 0, 0, 1, 2)
		enumerate(subrange(six, 1, 4, 1, 2, 3), 2, 2, 3, 4)
		pick(six, in(0, 2, 4, 5), 0, 2, 4, 5)
		pick(teens, in(5, 0, 5, 2), 15, 10, 15, 12)
		pick(nine, join([]words{count(2, 4), count(7, 9)}, 2, 3, 7, 8), 2, 3, 7, 8)
		pick(six, none)
		join([]words{none, {}, in(2, 3, 4), in(7, 8, 9), none, count(10, 14), none}, 2, 3, 4, 7, 8, 9, 10, 11, 12, 13)
		join([]words{six, in(2, 0, 9, 4, 15)}, 0, 1, 2, 3, 4, 5, 2, 0, 9, 4, 15)
		join([]words{none, count(7, 9)}, 7, 8)
		join([]words{count(0, 5), count(1, 3)}, 0, 1, 2, 3, 4, 1, 2)
		join(nil)
		subrange(six, 0, 0)
		subrange(count(1, 10), 3, 7, 4, 5, 6, 7)
		subrange(join([]words{in(2, 3, 4), in(7, 8, 9)}, 2, 3, 4, 7, 8, 9), 1, 5, 3, 4, 7, 8)

		tuples := Buffer(t, dev, make([][3]uint32, 45)...)
		Must(0, ranges.ProductInto(ctx, tuples, []ranges.Interval{{2, 7}, {1, 10}, {3, 4}}...))
		for m, got := range Values(tuples) {
			SameBits(t, got[:], []uint32{2 + uint32(m)/9, 1 + uint32(m)%9, 3})
		}
		one, empty := Must(tuples.Slice(0, 1)), Must(tuples.Slice(0, 0))
		Must(0, ranges.ProductInto(ctx, one, []ranges.Interval{{1, 2}, {2, 3}, {3, 4}}...))
		SameBits(t, Values(one), [][3]uint32{{1, 2, 3}})
		Must(0, ranges.ProductInto(ctx, empty, []ranges.Interval{{1, 1}, {2, 3}, {3, 4}}...))
		Must(0, ranges.ProductInto(ctx, empty, []ranges.Interval{{1, 2}, {2, 3}, {3, 3}}...))

		Refused(t, ranges.ProductInto(ctx, one, []ranges.Interval{{7, 2}, {2, 3}, {3, 4}}...), "reversed")
		Refused(t, ranges.ProductInto(ctx, one, ranges.Interval{Lo: 1, Hi: 2}), "factors")
		Refused(t, ranges.IotaInto(ctx, in(0, 0), math.MaxUint32), "do not fit")
		Refused(t, ranges.SubrangeInto(ctx, in(0), six, 4, 1), "reversed")
		Refused(t, ranges.SubrangeInto(ctx, in(0), six, 6, 7), "outside")
		Refused(t, ranges.SubrangeInto(ctx, in(0), six, 0, 2), "count:")
		Refused(t, ranges.SubrangeInto(ctx, Must(six.Slice(0, 2)), six, 1, 3), "overlaps")
		Refused(t, ranges.PickInto(ctx, words{}, in(0, 0, 0), six, in(0, 6, 99)), "index 6 at position 1", "6 elements")
		Refused(t, ranges.PickInto(ctx, words{}, in(0), none, in(0)), "index 0 at position 0")
	})
}

func TestPickingPhotonsOnTheDevice(t *testing.T) {
	Each(t, func(t *testing.T, dev backend.Device) {
		all, picked := Buffer(t, dev, make([]sphoton.Photon, 100)...), Buffer(t, dev, make([]sphoton.Photon, 3)...)
		Must(0, storch.GenerateInto(t.Context(), all, storch.DefaultSource(), storch.Options{}))
		Must(0, ranges.PickInto(t.Context(), words{}, picked, all, Buffer[uint32](t, dev, 99, 0, 99)))
		SameBits(t, Values(picked), []sphoton.Photon{Values(all)[99], Values(all)[0], Values(all)[99]})
	})
}
