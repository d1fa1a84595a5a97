package cases

import (
	"testing"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/conformance"
	"github.com/lockstep/lockstep/event"
	"github.com/lockstep/lockstep/internal/memory/memview"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/sphoton"
	"github.com/lockstep/lockstep/storch"
)

// The digests of the cases cover these photons too, but cannot name a genstep.
func TestTheFirstPhotonOfEachRecordedGenstep(t *testing.T) {
	var l loader
	entries := l.entries("events/events.json")
	replays := recordedEvents(&l, entries)
	Must(0, l.err)
	Each(t, func(t *testing.T, dev backend.Device) {
		for i, r := range replays {
			e := Must(event.New(dev, r.gensteps, r.setup))
			defer e.Close()
			if n := Must(e.Count(r.opts)); n != uint64(entries[i].Count) {
				t.Errorf("entry %d has %d photons, but %d were recorded", i, n, entries[i].Count)
			}
			if entries[i].Firsts == "" {
				continue
			}
			var made, told []sphoton.Photon
			for id := uint64(0); id < e.IDs(); id += Must(e.Locate(id)).Count {
				r.opts.First, r.opts.Count = id, 1
				made = append(made, Must(e.Generate(t.Context(), r.opts)).Photons...)
				told = append(told, Must(e.Explain(id, r.opts)).Photon)
			}
			want, _ := l.array("events/" + entries[i].Firsts)
			SameBits(t, made, memview.As[sphoton.Photon](want))
			SameBits(t, told, memview.As[sphoton.Photon](want))
		}
	})
}

// Explain runs the formulas as ordinary Go, which may fuse what a kernel does not.
func TestExplainGivesTheKernelsPhotons(t *testing.T) {
	for seed := range uint64(12) {
		c := conformance.Case{Kernel: "explain", Run: func(trial *conformance.Trial) error {
			r := Must(drawEvent(trial, event.Program(seed%2)))
			e := Must(event.New(trial.Device, r.gensteps, r.setup))
			defer e.Close()
			r.opts.Count = min(Must(e.Count(r.opts)), 1500)
			var told []sphoton.Photon
			for i := range r.opts.Count {
				told = append(told, Must(e.Explain(r.opts.First+i, r.opts)).Photon)
			}
			SameBits(t, told, Must(e.Generate(t.Context(), r.opts)).Photons)
			conformance.Record(trial, "photons", told...)
			return nil
		}}
		dev := Open(t, "cpu")
		Must(0, conformance.Compare(t.Context(), dev, dev, seed, c))
	}
}

func TestThePlanckTableIsOpticks(t *testing.T) {
	var l loader
	want, _ := l.array("events/planck_icdf.npy")
	SameBits(t, storch.PlanckTable(), want)
}
