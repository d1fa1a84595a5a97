package kmath_test

import (
	"math"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/lockstep/lockstep/backend"
	. "github.com/lockstep/lockstep/internal/testdev"
	"github.com/lockstep/lockstep/kmath"
	"github.com/lockstep/lockstep/kmath/internal/exact"
	"github.com/lockstep/lockstep/kmath/internal/probe"
)

var exhaustive = os.Getenv("LOCKSTEP_EXHAUSTIVE") != ""

// worst is the largest error seen.
type worst struct {
	sync.Mutex
	ulps, x, y float64
}

func (w *worst) note(ulps, x, y float64) {
	w.Lock()
	defer w.Unlock()
	if ulps > w.ulps {
		w.ulps, w.x, w.y = ulps, x, y
	}
}

func (w *worst) report(t *testing.T, bound float64) {
	t.Logf("%.3f ULP, at %x, %x", w.ulps, w.x, w.y)
	if w.ulps > bound {
		t.Errorf("that is more than %g", bound)
	}
}

func inParallel(work func(worker, workers int)) {
	var group sync.WaitGroup
	for worker := range runtime.GOMAXPROCS(0) {
		group.Go(func() { work(worker, runtime.GOMAXPROCS(0)) })
	}
	group.Wait()
}

// ulpsFrom counts an infinity as the first power of two that does not fit.
func ulpsFrom[T float32 | float64](got T, want exact.Number) float64 {
	digits, least, overflow := format[T]()
	if math.IsNaN(float64(got)) {
		return math.Inf(1)
	}
	limited := func(x exact.Number) exact.Number {
		if limit := exact.Scale(exact.Of(1), overflow); exact.Abs(x).Cmp(limit) > 0 {
			return signed(limit, x.Signbit())
		}
		return x
	}
	ulp := max(min(want.MantExp(nil), overflow)-digits, least)
	if want.Sign() == 0 {
		ulp = least
	}
	return exact.Float(exact.Scale(exact.Abs(exact.Sub(limited(exact.Of(float64(got))), limited(want))), -ulp))
}

// isOrdinary is false where math/big has no answer.
func isOrdinary(f function, x, y float64) bool {
	if math.IsInf(x, 0) || x == 0 || f.takesTwo() && (math.IsInf(y, 0) || y == 0) {
		return false
	}
	return !math.IsNaN(f.std(x, y)) && (f.id != probe.Log1p || x != -1)
}

func againstBig[T float32 | float64](t *testing.T, f function) {
	const batches = 100
	perBatch := 10
	if exhaustive {
		perBatch = 10_000
	}
	var w worst
	inParallel(func(worker, workers int) {
		for batch := worker; batch < batches; batch += workers {
			rng := rand.New(rand.NewPCG(uint64(f.id), uint64(batch)))
			for done := 0; done < perBatch; {
				if x, y := draw[T](f, rng); isOrdinary(f, float64(x), float64(y)) {
					want := f.exact(exact.Of(float64(x)), exact.Of(float64(y)))
					w.note(ulpsFrom(probe.Call(f.id, x, y), want), float64(x), float64(y))
					done++
				}
			}
		}
	})
	w.report(t, f.bound)
}

// It takes a thousand arguments for each function, and a million with LOCKSTEP_EXHAUSTIVE=1.
func TestErrorAgainstMathBig(t *testing.T) {
	for _, f := range functions {
		t.Run(f.name+"/float64", func(t *testing.T) { againstBig[float64](t, f) })
		if f.takesTwo() || !exhaustive {
			t.Run(f.name+"/float32", func(t *testing.T) { againstBig[float32](t, f) })
		}
	}
}

// ulpsFrom32 is ulpsFrom for a truth from package math, whose own error is a small part of a float32's ULP.
func ulpsFrom32(got float32, want float64) float64 {
	switch {
	case math.IsNaN(want) && isTheNaN(got):
		return 0
	case math.IsNaN(want) || got != got || math.Signbit(want) != math.Signbit(float64(got)):
		return math.Inf(1)
	}
	size, wanted := min(math.Abs(float64(got)), 0x1p128), min(math.Abs(want), 0x1p128)
	binade := math.Float64frombits(math.Float64bits(wanted) &^ (1<<52 - 1))
	return math.Abs(size-wanted) / (min(max(binade, 0x1p-126), 0x1p127) * 0x1p-23)
}

// With LOCKSTEP_EXHAUSTIVE=1 it takes all 2^32 arguments, and holds a GPU to the same bits if there is one.
func TestFloat32Arguments(t *testing.T) {
	stride, chunk := uint64(65521), uint64(1<<16)
	if exhaustive {
		stride, chunk = 1, 1<<26
	}
	var gpu backend.Buffer[float32]
	if parent := t; exhaustive {
		t.Run("cuda", func(t *testing.T) {
			Open(t, "cuda")
			gpu = Buffer(parent, Open(parent, "cuda"), make([]float32, chunk)...)
		})
	}
	results := make([]float32, chunk)
	for _, f := range functions {
		if f.takesTwo() {
			continue
		}
		t.Run(f.name, func(t *testing.T) {
			var w worst
			for first := uint64(0); first+chunk*stride <= 1<<32 && !t.Failed(); first += chunk * stride {
				if gpu.Len() > 0 {
					Must(0, probe.RunOnRange(t.Context(), f.id, uint32(first), gpu))
					Must(0, gpu.Download(results))
				}
				inParallel(func(worker, workers int) {
					largest := 0.0
					for i := chunk * uint64(worker) / uint64(workers); i < chunk*uint64(worker+1)/uint64(workers); i++ {
						x := math.Float32frombits(uint32(first + i*stride))
						got := probe.Call(f.id, x, 0)
						if gpu.Len() > 0 && bitsOf(results[i]) != bitsOf(got) {
							t.Errorf("at %x the GPU gives %x, and Go %x", x, results[i], got)
							return
						}
						if ulps := ulpsFrom32(got, f.std(float64(x), 0)); ulps > largest {
							largest = ulps
							w.note(ulps, float64(x), 0)
						}
					}
				})
			}
			w.report(t, f.bound)
		})
	}
}

func signedSpecials() (values []float64) {
	for _, x := range []float64{0, 0x1p-149, 0.5, 1, 2, 2.5, 3, 1 << 53, 1e30, math.Inf(1), math.NaN()} {
		values = append(values, x, -x)
	}
	return values
}

func specialCases[T float32 | float64](t *testing.T, f function) {
	for _, x := range signedSpecials() {
		for _, y := range signedSpecials() {
			x, y := T(x), T(y)
			got, want := probe.Call(f.id, x, y), T(f.std(float64(x), float64(y)))
			isSpecial := want == 0 || math.IsInf(float64(want), 0) || !isOrdinary(f, float64(x), float64(y))
			switch keepsNaN := f.id == probe.Abs || f.id == probe.Copysign; {
			case want != want && !isTheNaN(got) && !(keepsNaN && got != got),
				want == want && (isSpecial || f.bound == 0) && math.Abs(float64(got-want)) > math.Abs(float64(want))*0x1p-50,
				want == want && (got != got || math.Signbit(float64(got)) != math.Signbit(float64(want))),
				(math.IsInf(float64(want), 0) || f.bound == 0 && want == want) && got != want:
				t.Errorf("%s(%v, %v) of %T is %v (%#x), want %v", f.name, x, y, x, got, bitsOf(got), want)
			}
		}
	}
}

func TestSpecialCasesAreThoseOfPackageMath(t *testing.T) {
	for _, f := range slices.Concat(functions, exactFunctions) {
		specialCases[float32](t, f)
		specialCases[float64](t, f)
	}
}

func TestResultsThatFitAreExact(t *testing.T) {
	type celsius float32
	for name, c := range map[string][2]float64{
		"Pow":     {kmath.Pow(10.0, 15), 1e15},
		"Pow32":   {float64(kmath.Pow[float32](-3, 5)), -243},
		"Log10":   {kmath.Log10(1000.0), 3},
		"Log2":    {kmath.Log2(0x1p-1074), -1074},
		"Exp2":    {kmath.Exp2(-1074.0), 0x1p-1074},
		"Cbrt":    {kmath.Cbrt(-343.0), -7},
		"Hypot":   {kmath.Hypot(0x3p1000, 0x4p1000), 0x5p1000},
		"FMA":     {float64(kmath.FMA[float32](1+0x1p-12, 1+0x1p-12, 0x1p-70)), 0x1.002002p0},
		"Sqrt":    {float64(kmath.Sqrt(celsius(6.25))), 2.5},
		"Cos":     {kmath.Cos(0.0), 1},
		"Exp":     {float64(kmath.Exp(celsius(0))), 1},
		"Log":     {float64(kmath.Log(celsius(1))), 0},
		"AbsNaN":  {float64(math.Float32bits(kmath.Abs(math.Float32frombits(0xFF800001)))), 0x7F800001},
		"Atan2":   {kmath.Atan2(0.0, -1), math.Pi},
		"Erfc(0)": {kmath.Erfc(0.0), 1},
	} {
		if c[0] != c[1] {
			t.Errorf("%s gives %x, want %x", name, c[0], c[1])
		}
	}
}
