package programs

import (
	"context"

	"github.com/lockstep/lockstep/backend"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
)

func setUpIntsort(t *trial) {
	n := t.size("n", 300, 3<<20, 1<<25)
	bound := t.size("bound", 32, 1<<18, 1<<21)
	iterations := t.size("iterations", 2, 10, 10)

	// The mean of four even draws has a bell-shaped distribution.
	keys := values(n, func() int32 { return int32((t.IntN(bound) + t.IntN(bound) + t.IntN(bound) + t.IntN(bound)) / 4) })
	probes := values(5, func() int32 { return int32(t.IntN(n)) })

	ranks, probeRanks := make([]int32, bound), make([]int32, iterations*len(probes))
	onDevice := in(t, "keys", keys)
	args := intsortArgs{
		Keys:       Must(backend.Alloc[int32](t.dev, "changed keys", n)),
		Ranks:      out(t, "ranks", ranks, 0),
		Probes:     in(t, "probes", probes),
		ProbeRanks: out(t, "probeRanks", probeRanks, 0),
	}
	t.own(args.Keys)
	t.run = func(ctx context.Context) error { return intsortRun(ctx, t.dev, args, onDevice, iterations) }
	changed := make([]int32, n)
	t.plain = func() {
		copy(changed, keys)
		intsortPlain(ranks, probeRanks, changed, probes, iterations)
	}
}

func intsortPlain(ranks, probeRanks, keys, probes []int32, iterations int) {
	for iteration := range iterations {
		keys[2*iteration] = int32(iteration)
		keys[2*iteration+1] = int32(len(ranks) - 1 - iteration)
		clear(ranks)
		for _, key := range keys {
			ranks[key]++
		}
		var less int32
		for value, count := range ranks {
			ranks[value] = less
			less += count
		}
		for probe, place := range probes {
			probeRanks[iteration*len(probes)+probe] = ranks[keys[place]]
		}
	}
}
