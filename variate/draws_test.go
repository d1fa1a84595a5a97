package variate_test

import (
	"crypto/sha256"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/internal/testsupport/specimens"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/kerneltest"
	"github.com/lockstep/lockstep/philox"
	"github.com/lockstep/lockstep/variate"
	"github.com/lockstep/lockstep/xorwow"
)

// follows is a chi-squared test of draws against a distribution function, in bins that end at some of the first draws.
func follows(t *testing.T, name string, cdf func(float64) float64, draw func(g *philox.State) float64) {
	const n, first = 200_000, 2000
	g, edges := philox.New(7, 0, 0), make([]float64, first)
	for k := range edges {
		edges[k] = draw(g)
	}
	slices.Sort(edges)
	var ends []float64
	for k := 1; k < first-1; k += 1 + min(k, first-k, 50)/2 { // closer together in the tails
		if cdf(edges[k]) < 1-20.0/n {
			ends = append(ends, edges[k])
		}
	}
	ends = slices.Compact(ends)
	counts := make([]float64, len(ends)+1)
	for range n {
		bin, _ := slices.BinarySearch(ends, draw(g))
		counts[bin]++
	}
	var statistic, below float64
	for bin, count := range counts {
		upTo := 1.0
		if bin < len(ends) {
			upTo = cdf(ends[bin])
		}
		want := n * (upTo - below)
		statistic, below = statistic+(count-want)*(count-want)/want, upTo
	}
	if p := (distuv.ChiSquared{K: float64(len(ends))}).Survival(statistic); !(p > 1e-4) {
		t.Errorf("%s: chi-squared is %.1f for %d bins, and p = %g", name, statistic, len(counts), p)
	}
}

// nearlyNormal stands in where gonum's own functions lose their digits.
func nearlyNormal(mean, variance float64) func(float64) float64 {
	return distuv.Normal{Mu: mean, Sigma: math.Sqrt(variance)}.CDF
}

// maxCount is the greatest mean of Poisson, and the most trials of Binomial.
const maxCount = 1 << 52

func TestTheDistributionsAreGonums(t *testing.T) {
	follows(t, "normal", distuv.UnitNormal.CDF, variate.NormalFloat64)
	follows(t, "exponential", distuv.Exponential{Rate: 1}.CDF, variate.Exponential)
	for _, shape := range []float64{0.02, 0.5, 1, 1.01, 2.5, 40, 1e4, 1e20} {
		cdf := distuv.Gamma{Alpha: shape, Beta: 1}.CDF
		if shape > 1e9 {
			cdf = nearlyNormal(shape, shape)
		}
		follows(t, fmt.Sprint("gamma ", shape), cdf, func(g *philox.State) float64 { return variate.Gamma(g, shape) })
	}
	for _, mean := range []float64{0.01, 1, 9.99, 10, 17.3, 300, 1e5, 1e12, maxCount} {
		cdf := distuv.Poisson{Lambda: mean}.CDF
		if mean > 1e9 {
			cdf = nearlyNormal(mean, mean)
		}
		follows(t, fmt.Sprint("Poisson ", mean), cdf, func(g *philox.State) float64 { return float64(variate.Poisson(g, mean)) })
	}
	for _, b := range []distuv.Binomial{
		{N: 1, P: 0.3}, {N: 19, P: 0.5}, {N: 20, P: 0.5}, {N: 40, P: 0.9}, {N: 100, P: 0.11}, {N: 5000, P: 0.7},
		{N: 1e15, P: 3e-15}, {N: 1e15, P: 4e-14}, {N: maxCount, P: 0.4},
	} {
		cdf := b.CDF
		if b.P < 1e-9 {
			cdf = distuv.Poisson{Lambda: b.N * b.P}.CDF
		} else if b.N > 1e9 {
			cdf = nearlyNormal(b.Mean(), b.Variance())
		}
		follows(t, fmt.Sprint("binomial ", b.N, b.P), cdf, func(g *philox.State) float64 { return float64(variate.Binomial(g, int(b.N), b.P)) })
	}
}

func TestParametersAtAndBeyondTheirLimits(t *testing.T) {
	g, inf, nan := xorwow.New(1, 0, 0), math.Inf(1), math.NaN()
	for _, shape := range []float64{0, -1, inf, nan} {
		SameBits(t, []float64{variate.Gamma(g, shape)}, []float64{math.Float64frombits(math.MaxInt64)})
	}
	SameBits(t, []float64{variate.Gamma(g, math.SmallestNonzeroFloat64), variate.Gamma(g, math.MaxFloat64)}, []float64{0, math.MaxFloat64})
	SameBits(t, []int{variate.Poisson(g, 0), variate.Binomial(g, 0, 0.5), variate.Binomial(g, 9, 0), variate.Binomial(g, 9, 1)}, []int{0, 0, 0, 9})
	SameBits(t, []int{
		variate.Poisson(g, -1), variate.Poisson(g, nan), variate.Poisson(g, 2*maxCount),
		variate.Binomial(g, -1, 0.5), variate.Binomial(g, maxCount+1, 0.5), variate.Binomial(g, 1, -0.1), variate.Binomial(g, 1, 1.1), variate.Binomial(g, 1, nan),
	}, slices.Repeat([]int{-1}, 8))
}

func TestAKernelDrawsWhatOrdinaryGoDoes(t *testing.T) {
	const n = 1500
	rng := rand.New(rand.NewPCG(1, 2))
	anySize := func() float64 { return math.Ldexp(float64(rng.IntN(1<<20)), rng.IntN(1+rng.IntN(55))-25) }
	parameters, states, want := make([]specimens.Parameters, n), make([]xorwow.State, n), make([][2]specimens.Drawn, n)
	for i := range n {
		parameters[i] = specimens.Parameters{Shape: anySize(), Mean: anySize(), Chance: float64(rng.IntN(1100)) / 1024, Trials: int(anySize())}
		states[i] = *xorwow.New(uint64(i), 0, 0)
		want[i] = [2]specimens.Drawn{specimens.DrawEach(philox.New(1, uint64(i), 0), parameters[i]), specimens.DrawEach(xorwow.New(uint64(i), 0, 0), parameters[i])}
	}
	// These bits are promised for a seed: on every platform, and in every later release.
	if digest := fmt.Sprintf("%.8x", sha256.Sum256(memview.Bytes(want))); digest != "7170fa882ecbb750" {
		t.Errorf("ordinary Go's draws have the digest %s", digest)
	}
	check := func(t *testing.T, dev backend.Device) {
		args := specimens.DrawArgs{Parameters: Buffer(t, dev, parameters...), States: Buffer(t, dev, states...), Out: Buffer(t, dev, make([][2]specimens.Drawn, n)...)}
		Must(0, specimens.DrawsKernel.Run(t.Context(), dev, n, args))
		SameBits(t, Values(args.Out), want)
	}
	Each(t, check)
	runner := Must(kerneltest.OpenRunner())
	defer runner.Close()
	check(t, runner)
}
