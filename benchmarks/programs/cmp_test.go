package programs

import (
	"context"
	"math"

	"github.com/lockstep/lockstep/backend"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
)

func setUpCmp(t *trial) {
	// The traces are long enough for every window, so that rounding never decides whether one is used.
	shape := cmpShape{
		Gathers:   t.size("gathers", 2, 3, 256),
		Fold:      t.size("fold", 5, 48, 48),
		Samples:   t.size("samples", 1300, 1500, 2200),
		FirstTime: t.size("firstTime", 1000, 1000, 1000),
		Times:     t.size("times", 9, 240, 1000),
	}
	velocities := t.size("velocities", 4, 64, 64)

	// With a sample every 2 ms, these are velocities from 6000 down to 1500 m/s. Even steps of the square space the hyperbolas evenly.
	const least, most = 1.0 / 12, 1.0 / 3
	slownesses := make([]float32, velocities)
	for v := range slownesses {
		share := float64(v) / float64(velocities-1)
		slownesses[v] = float32(math.Sqrt(least*least + share*(most*most-least*least)))
	}
	offsets, traces := cmpRecord(t, shape, slownesses)

	n := shape.Gathers * shape.Times
	best := cmpBest{make([]int32, n), make([]float32, n), make([]float32, n)}
	args := cmpArgs{
		cmpShape:       shape,
		Traces:         in(t, "traces", traces),
		Offsets:        in(t, "offsets", offsets),
		Slownesses:     in(t, "slownesses", slownesses),
		Semblances:     Must(backend.Alloc[float32](t.dev, "semblances", n*velocities)),
		Stacks:         Must(backend.Alloc[float32](t.dev, "stacks", n*velocities)),
		BestVelocities: out(t, "bestVelocities", best.velocities, 0),
		BestSemblances: out(t, "bestSemblances", best.semblances, 6e-7),
		BestStacks:     out(t, "bestStacks", best.stacks, 3e-6), // fusing may move an arrival by its last bit
	}
	t.own(args.Semblances)
	t.own(args.Stacks)
	t.run = func(ctx context.Context) error { return cmpRun(ctx, t.dev, args) }
	t.plain = func() { cmpPlain(shape, best, traces, offsets, slownesses) }
}

// cmpRecord makes noisy gathers. Each has one of the trial velocities, and echoes at all times.
// So that velocity always wins clearly, and rounding cannot change the pick.
func cmpRecord(t *trial, s cmpShape, slownesses []float32) (offsets, traces []float32) {
	const longestOffset = 2400
	traces = make([]float32, 0, s.Gathers*s.Fold*s.Samples)
	for range s.Gathers {
		slowness := float64(slownesses[len(slownesses)/4+t.IntN(len(slownesses)/2)])
		frequency := 0.3 + 0.1*t.Float64() // in radians a sample
		for trace := range s.Fold {
			offset := longestOffset * (float64(trace) + t.Float64()) / float64(s.Fold)
			offsets = append(offsets, float32(offset))
			delay := offset * slowness
			for sample := range s.Samples {
				t0 := math.Sqrt(max(0, float64(sample*sample)-delay*delay))
				echo := math.Sin(frequency * t0)
				noise := 0.5 * (t.Float64() - 0.5)
				traces = append(traces, float32(echo+noise))
			}
		}
	}
	return offsets, traces
}

type cmpBest struct {
	velocities         []int32
	semblances, stacks []float32
}

func cmpPlain(s cmpShape, best cmpBest, traces, offsets, slownesses []float32) {
	for gather := range s.Gathers {
		traces := traces[gather*s.Fold*s.Samples:][:s.Fold*s.Samples]
		offsets := offsets[gather*s.Fold:][:s.Fold]
		for time := range s.Times {
			var bestVelocity int
			var greatest, bestStack float32
			for velocity, slowness := range slownesses {
				semblance, stack := cmpPlainMeasure(traces, offsets, s.Samples, float32(s.FirstTime+time), slowness)
				if velocity == 0 || semblance > greatest {
					bestVelocity, greatest, bestStack = velocity, semblance, stack
				}
			}
			place := gather*s.Times + time
			best.velocities[place] = int32(bestVelocity)
			best.semblances[place] = greatest
			best.stacks[place] = bestStack
		}
	}
}

func cmpPlainMeasure(traces, offsets []float32, length int, t0, slowness float32) (semblance, stack float32) {
	var sums [cmpWindow]float32
	var energies, used float32
	for trace, offset := range offsets {
		delay := offset * slowness
		arrival := float32(math.Sqrt(float64(t0*t0 + delay*delay)))
		whole := int(arrival)
		first := whole - cmpReach
		if first < 0 || first+cmpWindow >= length {
			continue
		}
		fraction := arrival - float32(whole)
		samples := traces[trace*length+first:][:cmpWindow+1]
		for k := range sums {
			value := samples[k] + fraction*(samples[k+1]-samples[k])
			sums[k] += value
			energies += value * value
		}
		used++
	}
	if energies == 0 {
		return 0, 0
	}
	var energyOfSum float32
	for _, sum := range sums {
		energyOfSum += sum * sum
	}
	return energyOfSum / (used * energies), sums[cmpReach] / used
}
