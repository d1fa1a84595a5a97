package diff

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/dataset"
	"github.com/lockstep/lockstep/internal/files/npy"
	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/internal/testsupport/testdev"
)

var nan, inf = math.NaN(), math.Inf(1)

func file(t *testing.T, values []float64, shape ...uint64) *dataset.Set {
	if shape == nil {
		shape = []uint64{uint64(len(values))}
	}
	path := filepath.Join(t.TempDir(), "a.npy")
	testdev.Must(0, os.WriteFile(path, append(npy.Header{Type: npy.F8, Shape: shape}.Bytes(), memview.Bytes(values)...), 0o644))
	f := testdev.Must(dataset.Open(path, statPasses))
	t.Cleanup(f.Close)
	return dataset.LoneSet(f)
}

func TestValues(t *testing.T) {
	a := file(t, []float64{5, 1, 0, nan, inf, 2}, 2, 3)
	b := file(t, []float64{5, 1 + 0x1p-51, math.Copysign(0, -1), -nan, math.MaxFloat64, 2.5}, 2, 3)
	spread := Spread{[66]uint64{0: 2, 2: 1, 51: 1}, 2}
	for opts, failed := range map[*Options]uint64{{}: 5, {Tolerant: true, ULP: 1}: 3, {Tolerant: true, ULP: 2}: 2, {Tolerant: true, Abs: 0.5}: 1, {Tolerant: true, Rel: 0.2}: 1, {Tolerant: true, Rel: 0.1, Abs: 0.2}: 2} {
		r := testdev.Must(Compare(t.Context(), a, b, *opts)).values
		if f := r.Fields[0]; r.Failed != failed || f.Differ != 5 || f.NaNs != 1 || f.SignedZeros != 1 || f.WorstItem != 5 || *r.Spread != spread {
			t.Errorf("with %+v: %+v", opts, r)
		}
	}
	if first := testdev.Must(Compare(t.Context(), a, b, Options{})).values.First.String(); first[:14] != "index (0, 1): " {
		t.Errorf("the first difference is %s", first)
	}
	if o := testdev.Must(Compare(t.Context(), a, file(t, make([]float64, 6)), Options{})); o.mismatch == nil {
		t.Errorf("got %v", o)
	}
}

func TestTheReportOfManyBlocks(t *testing.T) {
	const block = dataset.BlockBytes / 8
	a := slices.Repeat([]float64{1}, 11*block)
	b := slices.Clone(a)
	for i := range 11 {
		b[i*block+7] = 1 + 0x1p-52*float64(min(i+1, 7)) // so that the first to fail, and the worst, fall to a late worker
	}
	r := testdev.Must(Compare(t.Context(), file(t, a), file(t, b), Options{Tolerant: true, ULP: 3})).values
	f, spread := r.Fields[0], Spread{Counts: [66]uint64{11*block - 11, 1, 1, 2, 7}}
	if r.Failed != 8 || r.First.Item != 3*block+7 || f.Differ != 11 || f.WorstULP != 7 || f.WorstItem != 6*block+7 || *r.Spread != spread {
		t.Errorf("got %+v, with %v and %v", r, r.First, r.Spread)
	}
}

func TestDistributions(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	// sample is 2000 normals about a mean, of which a share is replaced by an odd value.
	sample := func(mean, share, odd float64) *dataset.Set {
		values := make([]float64, 2000)
		for i := range values {
			values[i] = mean + rng.NormFloat64()
			if rng.Float64() < share {
				values[i] = odd
			}
		}
		return file(t, values)
	}
	differs := func(a, b *dataset.Set) bool {
		r := testdev.Must(Compare(t.Context(), a, b, Options{Stat: true})).distributions
		if len(r.Warnings) > 0 {
			t.Error(r.Warnings)
		}
		return r.Fields[0].Differs
	}
	for _, odd := range []float64{nan, inf, -inf, 1e30, 0} {
		for _, share := range []float64{0, 0.02, 0.4, 0.7} {
			if differs(sample(9, share, odd), sample(9, share, odd)) || !differs(sample(9, share, odd), sample(10, share, odd)) {
				t.Errorf("the verdict is wrong with a share %v of %v", share, odd)
			}
		}
	}
	far := func(mean float64) *dataset.Set {
		values := make([]float64, 2000)
		for i := range values {
			values[i] = mean + 100*rng.NormFloat64()
		}
		return file(t, values)
	}
	if differs(far(1e6), far(1e6)) || !differs(far(1e6), far(1e6+100)) {
		t.Error("the verdict is wrong for a narrow spread far from 0")
	}
	if differs(far(1.7e9), far(1.7e9)) || !differs(far(1.7e9), far(1.7e9+100)) {
		t.Error("the verdict is wrong for doubles that vary by less than a float32 can")
	}
	if !differs(sample(9, 0, 0), sample(9, 0.02, nan)) || !differs(sample(9, 0.1, inf), sample(9, 0.1, nan)) || !differs(sample(9, 0, 0), sample(9, 1, nan)) {
		t.Error("values that are not finite went unnoticed")
	}
	if differs(sample(9, 1, nan), sample(9, 1, nan)) || differs(file(t, slices.Repeat([]float64{420}, 99)), file(t, slices.Repeat([]float64{420.0001}, 99))) {
		t.Error("NaNs, or a constant that is rounded otherwise, were called different")
	}
}
