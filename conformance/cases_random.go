package conformance

import (
	"fmt"
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/memview"
	"github.com/lockstep/lockstep/philox"
	"github.com/lockstep/lockstep/variate"
	"github.com/lockstep/lockstep/xorwow"
)

var distNames = []string{"uint32", "uniform", "uniform64", "normal"}

func runRandom(t *Trial, generator, dist string, opts variate.Options, n int) error {
	switch dist {
	case "uint32":
		return runTyped(t, generator, variate.Uint32, opts, n)
	case "uniform64":
		return runTyped(t, generator, variate.Uniform64, opts, n)
	}
	return runTyped(t, generator, variate.Dist[float32](dist), opts, n)
}

func runTyped[T variate.Value](t *Trial, generator string, dist variate.Dist[T], opts variate.Options, n int) error {
	out := Output[T](t, "values", n)
	switch generator {
	case "philox":
		return philox.GenerateInto(t.Context, out, dist, opts)
	case "xorwow":
		return xorwow.GenerateInto(t.Context, out, dist, opts)
	}
	states := fill(int(opts.Streams), func() xorwow.State { return *xorwow.New(t.Rand.Uint64(), 0, 0) })
	return xorwow.DrawInto(t.Context, out, dist, Input(t, states), opts.Offset)
}

func randomCases(l *loader) (cases []Case) {
	add := func(kernel, name string, e entry, opts variate.Options) {
		cases = append(cases, Case{e.Generator + kernel, name, func(t *Trial) error {
			return runRandom(t, e.Generator, e.Dist, opts, e.Count*int(max(e.Streams, 1)))
		}, e.recording()})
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
				seeded(generator+"_rows", "stream-"+dist, 3, func(t *Trial) error { return runStream(t, generator, dist, false) }),
				seeded(generator+"_host", "random-"+dist, 3, func(t *Trial) error { return runStream(t, generator, dist, true) }),
				seeded(generator+"_rows", "rows-"+dist, 4, func(t *Trial) error { return runRows(t, generator, dist) }),
				seeded(generator+"_rows", "long-rows-"+dist, 4, func(t *Trial) error { return runLongRows(t, generator, dist) }),
				seeded(generator+"_host", "long-"+dist, 2, func(t *Trial) error { return runLongHost(t, generator, dist) }))
		}
	}
	for _, dist := range distNames {
		cases = append(cases, seeded("xorwow_rows", "from-states-"+dist, 2, func(t *Trial) error {
			rows, length := oneOf(t, t.size(500), 900), t.size(700)
			return runRandom(t, "states", dist, variate.Options{Streams: uint64(rows), Offset: oneOf(t, t.position(), math.MaxUint64)}, rows*length)
		})...)
	}
	return cases
}

func runStream(t *Trial, generator, dist string, hostOrder bool) error {
	t.shift = oneOf(t, 0, 0, 1, 2)
	opts := variate.Options{Seed: t.Rand.Uint64(), Offset: t.position(), First: t.position() >> 1, HostOrder: hostOrder}
	if !hostOrder {
		opts.Subsequence, opts.Offset = t.position(), oneOf(t, opts.Offset, opts.Offset, math.MaxUint64-t.Rand.Uint64N(99))
	}
	for _, n := range []int{oneOf(t, edgeSizes...), t.size(1 << 21)} {
		if err := runRandom(t, generator, dist, opts, n); err != nil {
			return err
		}
	}
	return nil
}

func runRows(t *Trial, generator, dist string) error {
	t.shift = oneOf(t, 0, 0, 1, 2)
	length := oneOf(t, t.size(60), t.size(1<<13), 4*t.size(300))
	streams := t.size(1<<19)/length + 1
	opts := variate.Options{Seed: t.Rand.Uint64(), Subsequence: t.position(), Offset: t.position(), Streams: uint64(streams), Length: uint64(length)}
	first := oneOf(t, 0, t.Rand.IntN(length))
	opts.First = uint64(first)
	return runRandom(t, generator, dist, opts, max(streams*length-first-oneOf(t, 0, t.Rand.IntN(length)), 0))
}

// runLongRows is for the paths on which a whole warp works alike: at each place in a
// Philox block, and where the lower half of the block's number carries.
func runLongRows(t *Trial, generator, dist string) error {
	for place := range uint64(4) {
		length := oneOf(t, 1024, 3072, 1<<14+t.Rand.IntN(1<<14))
		streams := 1<<16/length + 1
		offset := 4*oneOf(t, 0, t.Rand.Uint64()>>3, 1<<32-t.Rand.Uint64N(uint64(length)/4)) + place
		opts := variate.Options{Seed: t.Rand.Uint64(), Subsequence: t.position(), Offset: offset, Streams: uint64(streams), Length: uint64(length)}
		if err := runRandom(t, generator, dist, opts, streams*length); err != nil {
			return err
		}
	}
	return nil
}

// runLongHost does the same for the host order, over the end of one of Philox's rounds and a band of XORWOW's.
func runLongHost(t *Trial, generator, dist string) error {
	for place := range uint64(4) {
		opts := variate.Options{Seed: t.Rand.Uint64(), Offset: 4*t.Rand.Uint64N(1<<40) + place, HostOrder: true}
		if err := runRandom(t, generator, dist, opts, oneOf(t, 1<<18, 1<<20)+t.size(1<<15)); err != nil {
			return err
		}
	}
	return nil
}

func stateCases(l *loader) (cases []Case) {
	run := func(t *Trial, opts xorwow.StateOptions, n int) error {
		return xorwow.GenerateStatesInto(t.Context, Output[xorwow.State](t, "states", n), opts)
	}
	records := func(data []byte) (stored []byte) {
		for _, state := range memview.As[xorwow.State](data) {
			stored, _ = state.AppendBinary(stored) // it cannot fail
		}
		return stored
	}
	for i, e := range l.entries("xorwow_states.json") {
		cases = append(cases, Case{"xorwow_states", fmt.Sprint("recorded-", i), func(t *Trial) error {
			return run(t, xorwow.StateOptions{Seed: e.Seed, Offset: e.Offset, First: e.First}, e.Count)
		}, &recording{sha256: e.SHA256, stored: records}})
	}
	return append(cases, seeded("xorwow_states", "random", 4, func(t *Trial) error {
		n := t.size(1 << 17)
		return run(t, xorwow.StateOptions{Seed: t.Rand.Uint64(), Offset: t.position(), First: oneOf(t, t.position(), -uint64(n))}, n)
	})...)
}
