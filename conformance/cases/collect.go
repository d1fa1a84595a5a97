package cases

import (
	"errors"
	"slices"

	"github.com/lockstep/lockstep/conformance"
	"github.com/lockstep/lockstep/conformance/cases/internal/collecting"
	"github.com/lockstep/lockstep/reduce"
)

// collectCases are for tallies, lists and atomic operations.
func collectCases() []conformance.Case {
	ordinary := func(t *conformance.Trial, n int) ([]float32, []float64) {
		return fill(n, func() float32 { return drawBetween(t, -4, 4) }), fill(n, func() float64 { return float64(t.Rand.Int64()) * 0x1p-60 })
	}
	finite := func(t *conformance.Trial, n int) ([]float32, []float64) {
		return finiteBits[float32](t, n), finiteBits[float64](t, n)
	}
	special := func(t *conformance.Trial, n int) ([]float32, []float64) {
		return anyBits[float32](t, n), anyBits[float64](t, n)
	}
	return slices.Concat(
		seeded("collect", "ordinary", 2, runCollect(ordinary, 1)),
		seeded("collect", "quantum", 1, runCollect(ordinary, 1, reduce.Quantum(0x1p-47, 8))),
		seeded("collect", "every-exponent", 2, runCollect(finite, 1)),
		seeded("collect", "any-bits", 1, runCollect(special, 1)),
		seeded("collect", "few-items-append", 1, runCollect(ordinary, 1000)),
		seeded("roundCell", "cleared", 1, runClear))
}

// runCollect gives an event to one item in so many.
func runCollect(draw func(*conformance.Trial, int) ([]float32, []float64), every int, opts ...reduce.TallyOption) func(*conformance.Trial) error {
	return func(t *conformance.Trial) error {
		n, cells := 1000+drawSize(t, 1<<18/every), oneOf(t, 1, 7, 1000, 5000)
		narrow, wide := draw(t, n)
		events, copies := make([]collecting.Event, n), 0
		for i := range events {
			events[i] = collecting.Event{Narrow: narrow[i], Wide: wide[i], Cell: uint16(t.Rand.IntN(cells)), Copies: oneOf[uint16](t, 0, 0, 1, 3)}
			copies += int(events[i].Copies)
		}
		return collecting.Run(t.Context, t.Device, collecting.Args{
			Events: conformance.Input(t, events), Every: every,
			Narrow: conformance.Tally[float32](t, "narrow", cells, opts...), NarrowTotal: conformance.Tally[float32](t, "narrow total", 1, opts...),
			Wide: conformance.Tally[float64](t, "wide", cells, opts...), WideTotal: conformance.Tally[float64](t, "wide total", 1, opts...),
			Counts:   conformance.InOut(t, "counts", make([]uint64, cells)),
			Least:    conformance.InOut(t, "least", make([]float32, cells)),
			Greatest: conformance.InOut(t, "greatest", []float64{0}),
			Copies:   conformance.List[collecting.Event](t, "copies", copies),
		})
	}
}

// runClear fills two tallies, and then drains one and clears the other.
func runClear(t *conformance.Trial) error {
	const n = 500
	events := fill(n, func() collecting.Event {
		return collecting.Event{Narrow: drawBetween(t, -4, 4), Wide: t.Rand.Float64(), Cell: uint16(t.Rand.IntN(n))}
	})
	args := collecting.Args{
		Events: conformance.Input(t, events), Every: 1,
		Narrow: conformance.Tally[float32](t, "drained", n), NarrowTotal: conformance.Tally[float32](t, "narrow total", 1),
		Wide: conformance.Tally[float64](t, "cleared", n), WideTotal: conformance.Tally[float64](t, "wide total", 1),
		Counts: conformance.Input(t, make([]uint64, n)), Least: conformance.Input(t, make([]float32, n)), Greatest: conformance.Input(t, []float64{0}),
		Copies: conformance.List[collecting.Event](t, "copies", 0),
	}
	if err := collecting.Run(t.Context, t.Device, args); err != nil {
		return err
	}
	return errors.Join(args.Narrow.DrainInto(t.Context, conformance.Output[float64](t, "sums", n)), args.Wide.Clear(t.Context))
}
