package reduce_test

import (
	"slices"
	"testing"

	"github.com/lockstep/lockstep/backend"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/reduce"
)

func checkScan[T reduce.Integer](t *testing.T, dev backend.Device, shift int, values []T) {
	want := make([]T, len(values))
	var total T
	for i, x := range values {
		want[i] = total
		total += x
	}
	src, apart := shifted(dev, shift, values), shifted(dev, shift/2, make([]T, len(values)))
	defer src.Close()
	defer apart.Close()
	for _, dst := range []backend.Buffer[T]{apart, src} {
		got := Must(reduce.ScanInto(t.Context(), dst, src))
		if got != total || !slices.Equal(Values(dst), want) {
			t.Fatalf("%d of %T, in place %v: the sums differ; the total is %d, want %d", len(values), total, dst == src, got, total)
		}
	}
}

func scanOfType[T reduce.Integer](t *testing.T, dev backend.Device) {
	for i, n := range edgeLengths {
		checkScan(t, dev, i%5, anyBits[T](seeded(n), n))
	}
	checkScan(t, dev, 0, slices.Repeat([]T{^T(0)}, 300_000))
}

func TestScanOfEverySize(t *testing.T) {
	Each(t, func(t *testing.T, dev backend.Device) {
		for _, test := range []func(*testing.T, backend.Device){
			scanOfType[int8], scanOfType[uint16], scanOfType[int32], scanOfType[uint32], scanOfType[int64], scanOfType[uint64],
		} {
			test(t, dev)
		}
	})
}

func TestScanRefusals(t *testing.T) {
	x := Buffer[int32](t, Open(t, "cpu"), 1, 2, 3)
	_, err := reduce.ScanInto(t.Context(), Must(x.Slice(0, 1)), Must(x.Slice(1, 3)))
	Refused(t, err, "source has 2", "holds 1")
	_, err = reduce.ScanInto(t.Context(), Must(x.Slice(0, 2)), Must(x.Slice(1, 3)))
	Refused(t, err, "overlaps")
	SameBits(t, Values(x), []int32{1, 2, 3})
}
