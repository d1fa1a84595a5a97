package suite

import (
	"context"
	"math/rand/v2"
	"testing"

	"github.com/lockstep/lockstep/backend"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/reduce"
)

// These time loops of short steps. Conjugate gradient's are in examples/cg.

func randomPlate(b *testing.B, dev backend.Device, n int) heatArgs {
	u := make([]float32, n*n)
	return heatArgs{Buffer(b, dev, u...), Buffer(b, dev, u...), Buffer(b, dev, powers(n)...), n}
}

func powers(n int) []float32 {
	rng := rand.New(rand.NewPCG(1, 2))
	return values(n*n, func() float32 { return (rng.Float32() - 0.5) / 16 })
}

// wait is what ends a round that has no result.
func wait(b backend.Buffer[float32]) { Must(0, Must(b.Slice(0, 0)).Download(nil)) }

// Each launch has arguments that differ from the last time that its node of a graph ran.
func BenchmarkStepsOfALaunch(b *testing.B) {
	const n, inRound = 16, 10_000
	Steps{Job: "launch", InRound: inRound, Ours: func(b *testing.B, dev backend.Device) func(context.Context) {
		a := randomPlate(b, dev, n)
		return func(ctx context.Context) {
			for range inRound {
				Must(0, heatKernel.Run(ctx, dev, n*n, a))
				a.In, a.Out, a.Power = a.Out, a.Power, a.In
			}
			wait(a.In)
		}
	}}.Benchmark(b)
}

// The host reads the residuals after each round.
func BenchmarkStepsOfHeat(b *testing.B)             { benchmarkHeat(b, 100) }
func BenchmarkStepsOfHeatInLongRounds(b *testing.B) { benchmarkHeat(b, 1000) }

func benchmarkHeat(b *testing.B, inRound int) {
	const n = 256
	steps := Steps{Job: "heat", InRound: inRound}
	steps.Ours = func(b *testing.B, dev backend.Device) func(context.Context) {
		a := residualArgs{heatArgs: randomPlate(b, dev, n), Change: Must(reduce.NewTally[float32](dev, "change", inRound))}
		b.Cleanup(func() { Must(0, a.Change.Close()) })
		return func(ctx context.Context) {
			Must(0, a.Change.Clear(ctx))
			for a.Slot = range inRound {
				Must(0, residualKernel.Run(ctx, dev, n, n, a))
				a.In, a.Out = a.Out, a.In
			}
			Must(a.Change.Sums(ctx))
		}
	}
	u, next, power, changes := make([]float32, n*n), make([]float32, n*n), powers(n), make([]float64, inRound)
	if inRound <= 100 {
		steps.Plain = func() {
			for step := range changes {
				changes[step] = SumOfShares(n, func(lo, hi int) float64 { return plainHeat(u, next, power, n, lo, hi) })
				u, next = next, u
			}
		}
	}
	steps.Benchmark(b)
}

func plainHeat(u, next, power []float32, n, lo, hi int) float64 {
	var sum float32
	for y := lo; y < hi; y++ {
		row, above, below := u[y*n:][:n], u[max(y-1, 0)*n:][:n], u[min(y+1, n-1)*n:][:n]
		out, power := next[y*n:][:n], power[y*n:][:n]
		for x, c := range row {
			d := 0.2*(row[max(x-1, 0)]+row[min(x+1, n-1)]+above[x]+below[x]-4*c) + power[x]
			out[x] = c + d
			sum += d * d
		}
	}
	return float64(sum)
}

func BenchmarkStepsOfLBM(b *testing.B) {
	const n, inRound = 256, 1000
	Steps{Job: "lbm", InRound: inRound, Ours: func(b *testing.B, dev backend.Device) func(context.Context) {
		f := values(9*n*n, func() float32 { return 0.1 + 0.01*rand.Float32() })
		a := lbmArgs{Buffer(b, dev, f...), Buffer(b, dev, f...), n}
		return func(ctx context.Context) {
			for range inRound {
				Must(0, lbmKernel.Run(ctx, dev, n*n, a))
				a.In, a.Out = a.Out, a.In
			}
			wait(a.In)
		}
	}}.Benchmark(b)
}

func BenchmarkStepsThatWait(b *testing.B) {
	for _, device := range []string{"cuda", "cpu"} {
		b.Run(device, func(b *testing.B) {
			const n = 4
			dev, ctx := Open(b, device), b.Context()
			a, x, counts := randomPlate(b, dev, n), Buffer(b, dev, powers(6)[:32]...), Buffer(b, dev, make([]uint32, 32)...)
			wide := Buffer(b, dev, values(32, rand.Float64)...)
			run := func(ctx context.Context) error { return heatKernel.Run(ctx, dev, n*n, a) }
			for _, call := range []struct {
				name string
				do   func()
			}{
				{"Run", func() { Must(0, run(ctx)) }},
				{"QueueOfOne", func() { Must(0, backend.Queue(ctx, dev, run)) }},
				{"Sum", func() { Must(reduce.Sum(ctx, x)) }},
				{"Sum64", func() { Must(reduce.Sum(ctx, wide)) }},
				{"ScanInto", func() { Must(reduce.ScanInto(ctx, counts, counts)) }},
			} {
				b.Run(call.name, func(b *testing.B) {
					for call.do(); b.Loop(); {
						call.do()
					}
				})
			}
		})
	}
}
