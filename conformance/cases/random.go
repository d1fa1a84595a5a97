package cases

import (
	"fmt"
	"math"
	"slices"

	"github.com/lockstep/lockstep/conformance"
	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/philox"
	"github.com/lockstep/lockstep/variate"
	"github.com/lockstep/lockstep/xorwow"
)

var distNames = []string{"uint32", "uniform", "uniform64", "normal"}

func runRandom(t *conformance.Trial, generator, dist string, opts variate.Options, n int) error {
	switch dist {
	case "uint32":
		return runTyped(t, generator, variate.Uint32, opts, n)
	case "uniform64":
		return runTyped(t, generator, variate.Uniform64, opts, n)
	}
	return runTyped(t, generator, variate.Dist[float32](dist), opts, n)
}

func runTyped[T variate.Value](t *conformance.Trial, generator string, dist variate.Dist[T], opts variate.Options, n int) error {
	out := conformance.Output[T](t, "values", n)
	switch generator {
	case "philox":
		return philox.GenerateInto(t.Context, out, dist, opts)
	case "xorwow":
		return xorwow.GenerateInto(t.Context, out, dist, opts)
	}
	states := fill(int(opts.Streams), func() xorwow.State { return *xorwow.New(t.Rand.Uint64(), 0, 0) })
	return xorwow.DrawInto(t.Context, out, dist, conformance.Input(t, states), opts.Offset)
}

func randomCases(l *loader) (cases []conformance.Case) {
	add := func(kernel, name string, e entry, opts variate.Options) {
		cases = append(cases, recordedCase(e.Generator+kernel, name, func(t *conformance.Trial) error {
			return runRandom(t, e.Generator, e.Dist, opts, e.Count*int(max(e.Streams, 1)))
		}, e.recording()))
	}
	for i, e := range l.entries("curand_device.json") {
		add("_rows", fmt.Sprintf("recorded-%d-%s", i, e.Dist), e, variate.Options{Seed: e.Seed, Subsequence: e.Subsequence, Offset: e.Offset, Streams: e.Streams, Length: uint64(e.Count)})
	}
	for i, e := range slices.Concat(l.entries("curand_host.json"), l.entries("curand_extra.json")) {
		add("_host", fmt.Sprintf("recorded-%d-%s", i, e.Dist), e, variate.Options{Seed: e.Seed, Offset: e.Offset, HostOrder: true})
	}
	for i, e := range l.entries("pytorch_randn.json") {
		e.Generator, e.Dist = "philox", "normal"
		add("_rows", fmt.Sprintf("recorded-randn-%d", i), e, variate.Options{Seed: e.Seed, Streams: uint64(e.Count), Length: 1})
	}
	for _, generator := range []string{"philox", "xorwow"} {
		for _, dist := range distNames {
			cases = slices.Concat(cases,
				seeded(generator+"_rows", "stream-"+dist, 3, func(t *conformance.Trial) error { return runStream(t, generator, dist, false) }),
				seeded(generator+"_host", "random-"+dist, 3, func(t *conformance.Trial) error { return runStream(t, generator, dist, true) }),
				seeded(generator+"_rows", "rows-"+dist, 4, func(t *conformance.Trial) error { return runRows(t, generator, dist) }),
				seeded(generator+"_rows", "long-rows-"+dist, 4, func(t *conformance.Trial) error { return runLongRows(t, generator, dist) }),
				seeded(generator+"_host", "long-"+dist, 2, func(t *conformance.Trial) error { return runLongHost(t, generator, dist) }))
		}
	}
	for _, dist := range distNames {
		cases = append(cases, seeded("xorwow_rows", "from-states-"+dist, 2, func(t *conformance.Trial) error {
			rows, length := oneOf(t, drawSize(t, 500), 900), drawSize(t, 700)
			return runRandom(t, "states", dist, variate.Options{Streams: uint64(rows), Offset: oneOf(t, drawPosition(t), math.MaxUint64)}, rows*length)
		})...)
	}
	return cases
}

func runStream(t *conformance.Trial, generator, dist string, hostOrder bool) error {
	t.Misalign(oneOf[uint8](t, 0, 0, 1, 2))
	opts := variate.Options{Seed: t.Rand.Uint64(), Offset: drawPosition(t), First: drawPosition(t) >> 1, HostOrder: hostOrder}
	if !hostOrder {
		opts.Subsequence, opts.Offset = drawPosition(t), oneOf(t, opts.Offset, opts.Offset, math.MaxUint64-t.Rand.Uint64N(99))
	}
	for _, n := range []int{oneOf(t, edgeSizes...), drawSize(t, 1<<21)} {
		if err := runRandom(t, generator, dist, opts, n); err != nil {
			return err
		}
	}
	return nil
}

func runRows(t *conformance.Trial, generator, dist string) error {
	t.Misalign(oneOf[uint8](t, 0, 0, 1, 2))
	length := oneOf(t, drawSize(t, 60), drawSize(t, 1<<13), 4*drawSize(t, 300))
	streams := drawSize(t, 1<<19)/length + 1
	opts := variate.Options{Seed: t.Rand.Uint64(), Subsequence: drawPosition(t), Offset: drawPosition(t), Streams: uint64(streams), Length: uint64(length)}
	first := oneOf(t, 0, t.Rand.IntN(length))
	opts.First = uint64(first)
	return runRandom(t, generator, dist, opts, max(streams*length-first-oneOf(t, 0, t.Rand.IntN(length)), 0))
}

// runLongRows is for the paths on which a whole warp works alike: at each place in a
// Philox block, and where the lower half of the block's number carries.
func runLongRows(t *conformance.Trial, generator, dist string) error {
	for place := range uint64(4) {
		length := oneOf(t, 1024, 3072, 1<<14+t.Rand.IntN(1<<14))
		streams := 1<<16/length + 1
		offset := 4*oneOf(t, 0, t.Rand.Uint64()>>3, 1<<32-t.Rand.Uint64N(uint64(length)/4)) + place
		opts := variate.Options{Seed: t.Rand.Uint64(), Subsequence: drawPosition(t), Offset: offset, Streams: uint64(streams), Length: uint64(length)}
		if err := runRandom(t, generator, dist, opts, streams*length); err != nil {
			return err
		}
	}
	return nil
}

// runLongHost does the same for the host order, over the end of one of Philox's rounds and a band of XORWOW's.
func runLongHost(t *conformance.Trial, generator, dist string) error {
	for place := range uint64(4) {
		opts := variate.Options{Seed: t.Rand.Uint64(), Offset: 4*t.Rand.Uint64N(1<<40) + place, HostOrder: true}
		if err := runRandom(t, generator, dist, opts, oneOf(t, 1<<18, 1<<20)+drawSize(t, 1<<15)); err != nil {
			return err
		}
	}
	return nil
}

func stateCases(l *loader) (cases []conformance.Case) {
	run := func(t *conformance.Trial, opts xorwow.StateOptions, n int) error {
		return xorwow.GenerateStatesInto(t.Context, conformance.Output[xorwow.State](t, "states", n), opts)
	}
	records := func(data []byte) (stored []byte) {
		for _, state := range memview.As[xorwow.State](data) {
			stored, _ = state.AppendBinary(stored) // it cannot fail
		}
		return stored
	}
	for i, e := range l.entries("xorwow_states.json") {
		cases = append(cases, recordedCase("xorwow_states", fmt.Sprint("recorded-", i), func(t *conformance.Trial) error {
			return run(t, xorwow.StateOptions{Seed: e.Seed, Offset: e.Offset, First: e.First}, e.Count)
		}, &conformance.Recording{SHA256: []string{e.SHA256}, Stored: records}))
	}
	return append(cases, seeded("xorwow_states", "random", 4, func(t *conformance.Trial) error {
		n := drawSize(t, 1<<17)
		return run(t, xorwow.StateOptions{Seed: t.Rand.Uint64(), Offset: drawPosition(t), First: oneOf(t, drawPosition(t), -uint64(n))}, n)
	})...)
}
