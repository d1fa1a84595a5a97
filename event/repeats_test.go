package event_test

import (
	"math"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/event"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
)

func TestWhichRepeatsAreTakenOnce(t *testing.T) {
	step := func(gentype, photons uint32) event.Genstep {
		return event.Genstep{0: math.Float32frombits(gentype), 3: math.Float32frombits(photons), 12: float32(math.NaN())}
	}
	cerenkov, scintillation, torch := step(15, 3), step(5, 4), step(6, 5)
	for _, c := range []struct {
		program       event.Program
		run           []event.Genstep
		copies, taken int
	}{
		{event.Opticks, []event.Genstep{cerenkov, scintillation}, 2, 2},
		{event.Opticks, []event.Genstep{cerenkov, cerenkov, scintillation, torch}, 12, 4},
		{event.Opticks, []event.Genstep{scintillation, step(5, 1)}, 101, 2},
		{event.Opticks, []event.Genstep{cerenkov, scintillation, cerenkov, scintillation, {}}, 1, 5},
		{event.Opticks, []event.Genstep{cerenkov}, 6, 6},
		{event.Opticks, []event.Genstep{torch, step(6, 1)}, 3, 6},
		{event.Opticks, nil, 1, 0},
		{event.Simphony, []event.Genstep{cerenkov, step(16, 4)}, 2, 4},
	} {
		gensteps, photons := slices.Repeat(c.run, c.copies), uint64(0)
		for _, g := range gensteps[:c.taken] {
			photons += uint64(g.NumPhoton())
		}
		if got := Must(event.Survey(gensteps, c.program)); got.Len() != c.taken || got.Photons() != photons {
			t.Errorf("%v takes %d of %d copies of %d gensteps, with %d photons", c.program, got.Len(), c.copies, len(c.run), got.Photons())
		}
	}
}
