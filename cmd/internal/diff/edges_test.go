package diff

import (
	"math"
	"slices"
	"sort"
	"testing"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/internal/testsupport/testdev"
)

func TestABinIsThatOfAPlainSearch(t *testing.T) {
	number := rapid.OneOf(rapid.Float64(), rapid.Float64Range(-2, 2), rapid.SampledFrom([]float64{0, math.MaxFloat64, -math.MaxFloat64}))
	edge := rapid.OneOf(number, rapid.SampledFrom([]float64{math.Inf(1), math.Inf(-1)}))
	testdev.Property(t, func(t *rapid.T) {
		edges := slices.Sorted(slices.Values(rapid.SliceOfN(edge, 1, 20).Draw(t, "edges")))
		finder := newBinFinder(edges)
		for _, x := range append(rapid.SliceOfN(number, 20, 20).Draw(t, "values"), edges...) {
			if got, want := finder.bin(x), sort.SearchFloat64s(edges, x); isFinite(x) && got != want {
				t.Fatalf("%v is in bin %d, not %d", x, got, want)
			}
		}
	})
}
