package cases

import (
	"github.com/lockstep/lockstep/conformance"
	"github.com/lockstep/lockstep/conformance/cases/internal/cooperating"
)

// togetherCases are for backend.Together.
func togetherCases() []conformance.Case {
	return seeded("cooperate", "smoothing", 3, func(t *conformance.Trial) error {
		misalign(t)
		items := drawSize(t, 1<<10)
		values := fill(items*cooperating.Width, func() float32 { return drawBetween(t, -4, 3.3) })
		values[t.Rand.IntN(len(values))] = drawOddFloat(t)
		return cooperating.Run(t.Context, t.Device, cooperating.Args{
			Values:  conformance.Input(t, values),
			Results: conformance.Output[float32](t, "results", len(values)),
			Sums:    conformance.InOut(t, "sums", make([]float32, items)),
		})
	})
}
