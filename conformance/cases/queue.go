package cases

import (
	"context"
	"slices"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/conformance"
	"github.com/lockstep/lockstep/conformance/internal/stepkernel"
)

// queueCases are for backend.Queue, and for FillInto and CopyInto with elements that take each size of unit.
func queueCases() []conformance.Case {
	return slices.Concat(
		seeded("queuedStep", "loop", 1, runQueue),
		intoCasesOf[[3]uint8]("bytes"), intoCasesOf[uint32]("word"), intoCasesOf[[84]uint32]("two-pieces"))
}

// runQueue has enough steps for a GPU to launch them as graphs. Each has a length and a term of its own.
func runQueue(t *conformance.Trial) error {
	const steps, n = 200, 500
	words := conformance.InOut(t, "words", anyBits[uint32](t, n))
	return backend.Queue(t.Context, t.Device, func(ctx context.Context) error {
		for range steps {
			if err := stepkernel.Step(ctx, words, t.Rand.IntN(n+1), t.Rand.Uint32()); err != nil {
				return err
			}
		}
		return nil
	})
}

func intoCasesOf[T any](name string) []conformance.Case {
	const most = 1 << 12
	return slices.Concat(
		seeded("fill_into", name, 1, func(t *conformance.Trial) error {
			return backend.FillInto(t.Context, conformance.InOut(t, "filled", anyBits[T](t, drawSize(t, most))), anyBits[T](t, 1)[0])
		}),
		seeded("copy_into", name, 1, func(t *conformance.Trial) error {
			n := drawSize(t, most)
			return backend.CopyInto(t.Context, conformance.InOut(t, "copied", anyBits[T](t, n)), unaligned(t, anyBits[T](t, n)))
		}))
}
