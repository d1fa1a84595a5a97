package cases

import (
	"fmt"
	"math"
	"slices"

	"github.com/lockstep/lockstep/conformance"
	"github.com/lockstep/lockstep/conformance/cases/internal/special"
	"github.com/lockstep/lockstep/internal/fillkernel"
	"github.com/lockstep/lockstep/xorwow"
)

func runMath(t *conformance.Trial, function int, first, step uint32, n int) error {
	return mathKernel.Run(t.Context, t.Device, n, mathArgs{conformance.Output[float32](t, "values", n), uint32(function), first, step})
}

func mathCases(l *loader) (cases []conformance.Case) {
	recorded := l.entries("math.json")
	for function, f := range mathFunctions {
		for i, e := range recorded {
			if e.Function == f.name {
				cases = append(cases, recordedCase("cumath", fmt.Sprintf("recorded-%d-%s", i, f.name), func(t *conformance.Trial) error {
					return runMath(t, function, uint32(e.First), uint32(e.Step), e.Count)
				}, e.recording()))
			}
		}
		cases = append(cases, conformance.Case{Kernel: "cumath", Name: "random-" + f.name, Run: func(t *conformance.Trial) error {
			for _, edge := range []uint32{0, 0x00800000, 0x47CE4780, 0x7F800000, 1 << 31, 0xFF800000} {
				if err := runMath(t, function, edge-8, 1, 16); err != nil {
					return err
				}
			}
			return runMath(t, function, t.Rand.Uint32(), t.Rand.Uint32()|1, 1<<15)
		}})
	}
	return append(cases, conformance.Case{Kernel: "fma", Name: "random", Run: runFMA}, conformance.Case{Kernel: "fill", Name: "random", Run: func(t *conformance.Trial) error {
		misalign(t)
		return fillkernel.Fill(t.Context, conformance.Output[uint32](t, "words", drawSize(t, 1<<18)), t.Rand.Uint32())
	}})
}

func specialCases(l *loader) (cases []conformance.Case) {
	evaluate := func(t *conformance.Trial, function int, first, step uint32, n int) error {
		return special.Evaluate(t.Context, conformance.Output[float32](t, "values", n), function, first, step)
	}
	for i, e := range l.entries("special_unit.json") {
		cases = append(cases, recordedCase("special_unit", fmt.Sprintf("recorded-%d-%s", i, e.Function), func(t *conformance.Trial) error {
			return evaluate(t, slices.Index(special.Names, e.Function), uint32(e.First), uint32(e.Step), e.Count)
		}, e.recording()))
	}
	for function, name := range special.Names {
		cases = append(cases, conformance.Case{Kernel: "special_unit", Name: "random-" + name, Run: func(t *conformance.Trial) error {
			for _, beside := range []uint32{0, 1, math.MaxUint32} { // each power of two, zero and infinity
				if err := evaluate(t, function, beside, 1<<23, 1<<9); err != nil {
					return err
				}
			}
			return evaluate(t, function, t.Rand.Uint32(), t.Rand.Uint32()|1, 1<<15)
		}})
	}
	return append(cases, conformance.Case{Kernel: "special_composed", Name: "random", Run: func(t *conformance.Trial) error {
		return special.Compose(t.Context, conformance.Output[special.Composed](t, "values", 1<<14), t.Rand.Uint32(), t.Rand.Uint32()|1)
	}})
}

func runFMA(t *conformance.Trial) error {
	// A product of two 13-bit numbers often lies halfway between two floats, where a tiny addend decides.
	short := func(exponent int) float32 {
		return float32(math.Ldexp(float64(1<<12|t.Rand.IntN(1<<12)|1), exponent-12))
	}
	in := fill(1<<15, func() [3]float32 {
		return oneOf(t,
			[3]float32{short(0), short(0), oneOf[float32](t, 0x1p-70, -0x1p-70, 0)},
			[3]float32{short(-75), short(-t.Rand.IntN(26) - 50), oneOf[float32](t, 0x1p-149, -0x1p-130, 0)},
			[3]float32{drawOddFloat(t), drawOddFloat(t), drawOddFloat(t)},
			drawVector(t, 2))
	})
	return fmaKernel.Run(t.Context, t.Device, len(in), fmaArgs{conformance.Output[float32](t, "values", len(in)), conformance.Input(t, in)})
}

func headerCases() []conformance.Case {
	// Item i starts i words in, so some items reach the next subsequence by a skip, and some by each draw.
	const longest = math.MaxUint64
	toEndOfSubsequence := [4]uint64{longest, longest, longest, longest - 100}
	return []conformance.Case{
		{Kernel: "header_draws", Name: "random", Run: runDraws},
		{Kernel: "header_views", Name: "random", Run: runViews},
		{Kernel: "header_wide_draws", Name: "random", Run: func(t *conformance.Trial) error {
			return runWideDraws(t, [4]uint64{drawPosition(t), 0, t.Rand.Uint64(), t.Rand.Uint64N(4)})
		}},
		{Kernel: "header_wide_draws", Name: "carry", Run: func(t *conformance.Trial) error { return runWideDraws(t, toEndOfSubsequence) }},
	}
}

// probedStreams is more than one block of threads.
const probedStreams = 300

func runDraws(t *conformance.Trial) error {
	jumps, err := xorwow.Jumps(t.Device)
	if err != nil {
		return err
	}
	states := fill(probedStreams, func() xorwow.State { return *xorwow.New(t.Rand.Uint64(), 0, 0) })
	args := drawsArgs{
		Philox: conformance.Output[draws](t, "philox", probedStreams),
		Xorwow: conformance.Output[draws](t, "xorwow", probedStreams),
		States: conformance.InOut(t, "states", states),
		Jumps:  jumps,
		Seed:   t.Rand.Uint64(),
		Offset: drawPosition(t),
	}
	return drawsKernel.Run(t.Context, t.Device, probedStreams, args)
}

func runWideDraws(t *conformance.Trial, skips [4]uint64) error {
	args := wideDrawsArgs{conformance.Output[wideDraws](t, "draws", probedStreams), t.Rand.Uint64(), skips}
	return wideDrawsKernel.Run(t.Context, t.Device, probedStreams, args)
}

func runViews(t *conformance.Trial) error {
	args := viewsArgs{conformance.Output[uint32](t, "values", viewsOutput), conformance.Input(t, fill(9, t.Rand.Uint32))}
	return viewsKernel.Run(t.Context, t.Device, 1, args)
}
