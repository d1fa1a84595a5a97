package reduce_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/memory/memview"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/reduce"
	"github.com/lockstep/lockstep/sphoton"
)

func keepFlags(rng *rand.Rand, n int, chance float64) []uint32 {
	return drawn(n, func() uint32 {
		if rng.Float64() < chance {
			return 1 << rng.IntN(32)
		}
		return 0
	})
}

// checkCompact tries destinations that are long enough and too short, and looks past the end of each.
func checkCompact[T any](t *testing.T, dev backend.Device, shift int, values []T, flags []uint32) {
	var kept []T
	for i, flag := range flags {
		if flag != 0 {
			kept = append(kept, values[i])
		}
	}
	before := anyBits[T](seeded(1), len(kept)+2)
	src, keep, whole := shifted(dev, shift, values), shifted(dev, shift/2, flags), shifted(dev, shift%3, before)
	defer src.Close()
	defer keep.Close()
	defer whole.Close()
	for _, room := range []int{len(kept) + 2, len(kept), max(len(kept)-1, 0), len(kept) / 3} {
		Must(0, whole.Upload(before))
		got, err := reduce.CompactInto(t.Context(), Must(whole.Slice(0, room)), src, keep)
		short, _ := errors.AsType[*reduce.ShortError](err)
		if room >= len(kept) && err != nil || room < len(kept) && (short == nil || *short != reduce.ShortError{Needed: len(kept), Len: room}) {
			t.Fatalf("%d are kept, with room for %d: %v", len(kept), room, err)
		}
		fit := min(room, len(kept))
		if want := slices.Concat(kept[:fit], before[fit:]); got != fit || !bytes.Equal(memview.Bytes(Values(whole)), memview.Bytes(want)) {
			t.Fatalf("%d of %d of %T are kept, with room for %d: it returns %d, or the elements differ", len(kept), len(values), *new(T), room, got)
		}
	}
}

func compactOfType[T any](t *testing.T, dev backend.Device) {
	chances := []float64{0.5, 1, 0.01, 0.99, 0.5, 0, 0.0001}
	for i, n := range edgeLengths {
		if rng := seeded(n); n*memview.Size[T]() < 1<<21 {
			checkCompact(t, dev, i%5, anyBits[T](rng, n), keepFlags(rng, n, chances[i%len(chances)]))
		}
	}
}

func TestCompactOfElementsOfEverySize(t *testing.T) {
	Each(t, func(t *testing.T, dev backend.Device) {
		for _, test := range []func(*testing.T, backend.Device){
			compactOfType[uint8], compactOfType[int16], compactOfType[[3]uint8], compactOfType[float32], compactOfType[[3]uint16],
			compactOfType[float64], compactOfType[[2]uint32], compactOfType[[3]float32], compactOfType[[4]uint32], compactOfType[[5]uint64],
			compactOfType[sphoton.Photon], compactOfType[[1001]uint8], compactOfType[[1100]float64],
		} {
			test(t, dev)
		}
	})
}

func TestCompactIntoNothingCounts(t *testing.T) {
	Each(t, func(t *testing.T, dev backend.Device) {
		x := Buffer[uint32](t, dev, 4, 0, 5)
		_, err := reduce.CompactInto(t.Context(), backend.Buffer[uint32]{}, x, x)
		Refused(t, err, "room for 0 elements, and 2 are needed")
	})
}

func TestCompactRefusals(t *testing.T) {
	dev := Open(t, "cpu")
	x, keep := Buffer[uint32](t, dev, 1, 2), Buffer[uint32](t, dev, 0, 1)
	_, err := reduce.CompactInto(t.Context(), x, x, keep)
	Refused(t, err, "overlaps")
	_, err = reduce.CompactInto(t.Context(), keep, x, keep)
	Refused(t, err, "overlaps")
	_, err = reduce.CompactInto(t.Context(), keep, x, Must(x.Slice(0, 1)))
	Refused(t, err, "source has 2", "keep has 1")
	SameBits(t, slices.Concat(Values(x), Values(keep)), []uint32{1, 2, 0, 1})
}
