package cases

import (
	"slices"

	"github.com/lockstep/lockstep/conformance"
	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/reduce"
)

// sortCases have values of each size that a GPU moves in its own way.
func sortCases() []conformance.Case {
	return slices.Concat(
		seeded("reduce_sort_move32", "uint32-keys", 1, runSort[uint32, uint32]),
		seeded("reduce_sort_move32", "float32-keys", 2, runSort[float32, [3]uint32]),
		seeded("reduce_sort_count", "int32-keys", 1, runSort[int32, [3]uint8]),
		seeded("reduce_sort_move64", "float64-keys", 2, runSort[float64, uint64]),
		seeded("reduce_sort_copy_back", "int64-keys", 1, runSort[int64, [4]uint32]),
		seeded("reduce_sort_move32", "many-segments", 1, runLongSort))
}

// runLongSort has so many keys that a GPU adds up their counts in a kernel of its own.
func runLongSort(t *conformance.Trial) error {
	keys := fill(1<<20+drawSize(t, 1<<16), func() uint32 { return t.Rand.Uint32() & 0xFFFF })
	return reduce.Sort(t.Context, conformance.InOut(t, "keys", keys))
}

// runSort makes the keys agree in some of their digits, which the sort then passes over. With few that differ, many keys are equal.
func runSort[K reduce.WideNumber, V any](t *conformance.Trial) error {
	const tile = 4096
	misalign(t)
	n := oneOf(t, drawSize(t, 1<<16), tile*(1+t.Rand.IntN(16))+t.Rand.IntN(3)-1)
	keys := anyBits[K](t, n)
	for i := range n / 8 {
		keys[8*i] = memview.As[K]([]float64{float64(drawOddFloat(t))})[0]
		if memview.Size[K]() == 4 {
			keys[8*i] = memview.As[K]([]float32{drawOddFloat(t)})[0]
		}
	}
	alone := conformance.InOut(t, "keys alone", keys)
	if err := reduce.Sort(t.Context, alone); err != nil {
		return err
	}
	varying := fill(memview.Size[K](), func() uint8 { return oneOf[uint8](t, 0, 0x81, 0xFF) })
	digits := memview.As[uint8](keys)
	for at := range digits {
		digits[at] &= varying[at%len(varying)]
	}
	return reduce.SortByKey(t.Context, conformance.InOut(t, "keys", keys), conformance.InOut(t, "values", anyBits[V](t, n)))
}
