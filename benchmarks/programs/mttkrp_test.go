package programs

import (
	"context"
	"math"

	"github.com/lockstep/lockstep/backend"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/reduce"
)

// mttkrpTensor is a tensor on the host. Its fields are those of mttkrpArgs.
type mttkrpTensor struct {
	sliceStarts, fibreStarts []int32
	i, j, k                  []int32
	values                   []float32
}

func setUpMttkrp(t *trial) {
	side := t.size("side", 12, 2048, 12288)
	leastFibres := t.size("leastFibres", 2, 20, 80)
	passes := t.size("passes", 1, 1, 8)

	draw := func() float32 { return 2*t.Float32() - 1 }
	x := mttkrpDrawTensor(t, side, leastFibres, draw)
	b := values(side*mttkrpRank, draw)
	c := values(side*mttkrpRank, draw)
	m := make([]float32, side*mttkrpRank)

	a := mttkrpArgs{
		SliceStarts: in(t, "sliceStarts", x.sliceStarts),
		FibreStarts: in(t, "fibreStarts", x.fibreStarts),
		I:           in(t, "i", x.i),
		J:           in(t, "j", x.j),
		K:           in(t, "k", x.k),
		Values:      in(t, "values", x.values),
		B:           in(t, "b", b),
		C:           in(t, "c", c),
		M:           out(t, "m", m, 1e-6), // the others round after each addition to a slice's sum
		Sums:        Must(reduce.NewTally[float32](t.dev, "sums", len(m))),
		Drained:     Must(backend.Alloc[float64](t.dev, "drained", len(m))),
	}
	t.own(a.Sums)
	t.own(a.Drained)
	t.run = func(ctx context.Context) error { return mttkrpRun(ctx, t.dev, a, passes) }
	t.plain = func() {
		for range passes {
			mttkrpPlain(m, x, b, c)
		}
	}
}

// mttkrpDrawTensor makes a cube in which a tenth of the slices are empty, and the lengths of the others and of their fibres follow a power law.
func mttkrpDrawTensor(t *trial, side, leastFibres int, draw func() float32) mttkrpTensor {
	const leastNonzeros, mostNonzeros = 3, 512
	x := mttkrpTensor{sliceStarts: []int32{0}, fibreStarts: []int32{0}}
	for i := range side {
		if i%10 == 5 {
			continue
		}
		for _, j := range mttkrpDrawIndices(t, side, leastFibres, side) {
			for _, k := range mttkrpDrawIndices(t, side, leastNonzeros, min(mostNonzeros, side)) {
				x.k = append(x.k, k)
				x.values = append(x.values, draw())
			}
			x.j = append(x.j, j)
			x.fibreStarts = append(x.fibreStarts, int32(len(x.k)))
		}
		x.i = append(x.i, int32(i))
		x.sliceStarts = append(x.sliceStarts, int32(len(x.j)))
	}
	return x
}

// mttkrpDrawIndices gives rising indices below side. Their number has Pareto's distribution, from least to most.
func mttkrpDrawIndices(t *trial, side, least, most int) []int32 {
	const exponent = 1.5
	length := float64(least) * math.Exp(t.ExpFloat64()/exponent)
	indices := make([]int32, int(min(length, float64(most))))
	for n := range indices {
		// Each is drawn from its own part of the side, so that no two are equal.
		lo, hi := n*side/len(indices), (n+1)*side/len(indices)
		indices[n] = int32(lo + t.IntN(hi-lo))
	}
	return indices
}

func mttkrpPlain(m []float32, x mttkrpTensor, b, c []float32) {
	row := func(matrix []float32, index int32) *[mttkrpRank]float32 {
		return (*[mttkrpRank]float32)(matrix[int(index)*mttkrpRank:])
	}
	clear(m)
	for slice, i := range x.i {
		mRow := row(m, i)
		for fibre := x.sliceStarts[slice]; fibre < x.sliceStarts[slice+1]; fibre++ {
			var sums [mttkrpRank]float32
			for nonzero := x.fibreStarts[fibre]; nonzero < x.fibreStarts[fibre+1]; nonzero++ {
				value := x.values[nonzero]
				cRow := row(c, x.k[nonzero])
				for r := range sums {
					sums[r] += value * cRow[r]
				}
			}
			bRow := row(b, x.j[fibre])
			for r := range sums {
				mRow[r] += sums[r] * bRow[r]
			}
		}
	}
}
