package kmath_test

import (
	"math"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/lockstep/lockstep/conformance"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/kerneltest"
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
	isPole := f.id == probe.Log1p && x == -1 || f.id == probe.Erfinv && math.Abs(x) == 1 || f.id == probe.Lgamma && x < 0 && x == math.Trunc(x)
	return !math.IsNaN(f.std(x, y)) && !isPole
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
					got := probe.Call(f.id, x, y)
					ulps := ulpsFrom(got, want)
					if digits, _, _ := format[T](); f.id == probe.Lgamma && x < 0 && math.Abs(exact.Float(want)) < 1 {
						ulps = math.Ldexp(math.Abs(exact.Float(exact.Sub(exact.Of(float64(got)), want))), digits-1)
					}
					w.note(ulps, float64(x), float64(y))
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

func oneArgumentFunctions(t *testing.T, test func(*testing.T, function)) {
	for _, f := range functions {
		if !f.takesTwo() {
			t.Run(f.name, func(t *testing.T) { test(t, f) })
		}
	}
}

// It takes one argument in 65521, and all 2^32 with LOCKSTEP_EXHAUSTIVE=1.
func TestFloat32AgainstPackageMath(t *testing.T) {
	stride := 65521
	if exhaustive {
		stride = 1
	}
	oneArgumentFunctions(t, func(t *testing.T, f function) {
		var w worst
		inParallel(func(worker, workers int) {
			largest := 0.0
			for bits := worker * stride; bits < 1<<32; bits += workers * stride {
				x := math.Float32frombits(uint32(bits))
				if ulps := probe.ULPs(probe.Call(f.id, x, 0), f.std(float64(x), 0)); ulps > largest {
					largest = ulps
					w.note(ulps, float64(x), 0)
				}
			}
		})
		w.report(t, f.bound)
	})
}

// A GPU does in a second what takes a core a quarter of an hour. The truth is then the float64 function.
func TestAllFloat32ArgumentsOnAGPU(t *testing.T) {
	const chunk = 1 << 26
	gpu := Open(t, "cuda")
	sweep := probe.Sweep{Narrow: Buffer(t, gpu, make([]float32, chunk)...), Wide: Buffer(t, gpu, make([]float64, chunk)...)}
	oneArgumentFunctions(t, func(t *testing.T, f function) {
		sweep.Errors = Buffer(t, gpu, make([]uint64, probe.MaxError+1)...)
		for first := 0; first < 1<<32; first += chunk {
			sweep.First = uint32(first)
			Must(0, sweep.Run(t.Context(), f.id))
		}
		largest := 0.5
		for size, results := range Values(sweep.Errors) {
			if results > 0 {
				largest = float64(size) * probe.ErrorUnit
			}
		}
		if t.Logf("at most %.3f ULP", largest); largest >= f.bound {
			t.Fail()
		}
	})
}

func TestTheSweepCountsErrorsAsGoDoes(t *testing.T) {
	const n, first = 5000, 0x3F230000
	want := make([]uint64, probe.MaxError+1)
	for i := range uint32(n) {
		x := math.Float32frombits(first + i)
		if ulps := probe.ULPs(kmath.Log(x), kmath.Log(float64(x))); ulps > 0.5 {
			want[int(math.Ceil(ulps/probe.ErrorUnit))]++
		}
	}
	kerneltest.CheckCases(t, conformance.Case{Kernel: "judge", Run: func(c *conformance.Trial) error {
		sweep := probe.Sweep{First: first, Narrow: conformance.Output[float32](c, "narrow", n), Wide: conformance.Output[float64](c, "wide", n), Errors: conformance.InOut(c, "errors", make([]uint64, len(want)))}
		err := sweep.Run(c.Context, probe.Log)
		if !slices.Equal(Values(sweep.Errors), want) || slices.Max(want) == 0 {
			t.Errorf("%s counts otherwise", c.Device.Info().Name)
		}
		return err
	}})
}

func signedSpecials() (values []float64) {
	for _, x := range []float64{0, 0x1p-149, 0.5, 1, 2, 2.5, 3, 1 << 53, 1e30, math.Inf(1), math.NaN()} {
		values = append(values, x, -x)
	}
	return values
}

// fitsSpecial holds got to the sign of want, and to all of it where package math's answer is exact.
func fitsSpecial[T float32 | float64](f function, x, y, got, want T) bool {
	switch {
	case want != want && (f.id == probe.Abs || f.id == probe.Copysign):
		return got != got
	case want != want:
		return isTheNaN(got)
	case f.bound == 0 || want == 0 || math.IsInf(float64(want), 0) || !isOrdinary(f, float64(x), float64(y)):
		return bitsOf(got) == bitsOf(want)
	}
	return got == got && math.Signbit(float64(got)) == math.Signbit(float64(want))
}

func specialCases[T float32 | float64](t *testing.T, f function) {
	for _, x := range signedSpecials() {
		for _, y := range signedSpecials() {
			x, y := T(x), T(y)
			got, want := probe.Call(f.id, x, y), T(f.std(float64(x), float64(y)))
			if !fitsSpecial(f, x, y, got, want) {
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
		"Rsqrt":   {float64(kmath.Rsqrt(celsius(16))), 0.25},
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
