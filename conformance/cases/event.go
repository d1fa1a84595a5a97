package cases

import (
	"fmt"
	"math"
	"slices"

	"github.com/lockstep/lockstep/conformance"
	"github.com/lockstep/lockstep/event"
	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/qcerenkov"
	"github.com/lockstep/lockstep/qscint"
	"github.com/lockstep/lockstep/sphoton"
	"github.com/lockstep/lockstep/storch"
)

// replay is an event, and which of its photons are wanted.
type replay struct {
	gensteps []event.Genstep
	setup    event.Setup
	opts     event.Options
}

func (r replay) run(t *conformance.Trial) error {
	e, err := event.New(t.Device, r.gensteps, r.setup)
	if err != nil {
		return err
	}
	defer e.Close()
	n, err := e.Count(r.opts)
	if err != nil {
		return err
	}
	exhausted, err := e.GenerateInto(t.Context, conformance.Output[sphoton.Photon](t, "photons", int(n)), r.opts)
	conformance.Record(t, "exhausted count", exhausted)
	return err
}

func (r replay) kernel() string {
	if contents, _ := event.Survey(r.gensteps, r.setup.Program); contents.Of(event.Input).Gensteps > 0 {
		return "event_input"
	}
	return "event_" + r.setup.Program.String()
}

// recordedEvents go with the entries of events.json.
func recordedEvents(l *loader, entries []entry) (replays []replay) {
	bnd, _ := l.array("cerenkov_bnd.npy")
	icdf, _ := l.array("events/icdf.npy")
	given, _ := l.array("events/inphoton.npy")
	media, err := qcerenkov.NewMedia(bnd, 761, qcerenkov.Domain{})
	l.note("cerenkov_bnd.npy", err)
	for _, e := range entries {
		program, err := event.ParseProgram(e.Program)
		l.note("events/events.json", err)
		emission, err := qscint.NewTable(icdf, e.HDFactor)
		l.note("events/icdf.npy", err)
		values, _ := l.array("events/" + e.Genstep)
		gensteps := memview.As[event.Genstep](values)
		if e.First > 0 { // as if an earlier genstep had made so many photons
			gensteps = slices.Insert(gensteps, 0, event.FromCarrier(sphoton.Photon{}, uint32(e.First)))
		}
		replays = append(replays, replay{
			gensteps: gensteps,
			setup:    event.Setup{Program: program, Media: media, Emission: emission, Input: event.InputSlice(memview.As[sphoton.Photon](given))},
			opts:     event.Options{Seed: e.Seed, Offset: e.Offset, Event: e.Event, First: e.First},
		})
	}
	return replays
}

func eventCases(l *loader) (cases []conformance.Case) {
	entries := l.entries("events/events.json")
	for i, r := range recordedEvents(l, entries) {
		cases = append(cases, recordedCase(r.kernel(), fmt.Sprint("recorded-", i), r.run, entries[i].recording()))
	}
	for _, program := range []event.Program{event.Simphony, event.Opticks} {
		cases = append(cases, seeded("event_"+program.String(), "random", 8, func(t *conformance.Trial) error {
			r, err := drawEvent(t, program)
			if err != nil {
				return err
			}
			return r.run(t)
		})...)
	}
	return append(cases, conformance.Case{Kernel: "event_input", Name: "random", Run: func(t *conformance.Trial) error {
		given := fill(drawSize(t, 1<<15), func() sphoton.Photon { return drawOddPhoton(t) })
		return replay{
			gensteps: []event.Genstep{event.FromInput(uint32(len(given)))},
			setup:    event.Setup{Input: event.InputSlice(given)},
			opts:     event.Options{First: t.Rand.Uint64N(uint64(len(given)))},
		}.run(t)
	}})
}

func drawOddPhoton(t *conformance.Trial) sphoton.Photon {
	return memview.As[sphoton.Photon](fill(16, func() float32 { return drawOddFloat(t) }))[0]
}

// drawEvent mixes every source, in gensteps of any size, with ids that may cross 2^32.
func drawEvent(t *conformance.Trial, program event.Program) (r replay, err error) {
	const materials = 12 // so the table's height is no power of two
	r.setup.Program = program
	r.setup.Media, err = drawMedia(t, oneOf(t, mediaWidths...), materials/4)
	if err != nil {
		return r, err
	}
	r.setup.Emission, err = qscint.NewTable(fill(3*qscint.TableWidth, func() float32 { return drawBetween(t, 200, 800) }), oneOf(t, 0, 10, 20))
	if err != nil {
		return r, err
	}
	skipped := oneOf(t, 0, math.MaxUint32-t.Rand.Uint32N(500))
	r.gensteps = []event.Genstep{event.FromCarrier(sphoton.Photon{}, skipped)}
	most, ids := oneOf[uint32](t, 2, 40, 300), uint64(skipped)
	for range 20 + drawSize(t, 30000/int(most)) {
		n := t.Rand.Uint32N(most + 1)
		var g event.Genstep
		switch oneOf(t, event.Scintillation, event.Scintillation, event.Cerenkov, event.Cerenkov, event.Torch, event.Torch, event.Carrier) {
		case event.Scintillation:
			g = event.FromScintillation(drawScintillation(t, n))
		case event.Cerenkov:
			g = event.FromCerenkov(drawStoppingParticle(t, materials, n))
		case event.Torch:
			g, err = drawTorchGenstep(t, ids, n)
		default:
			g = event.FromCarrier(drawOddPhoton(t), n)
		}
		if err != nil {
			return r, err
		}
		r.gensteps, ids = append(r.gensteps, g), ids+uint64(g.NumPhoton())
	}
	r.opts = event.Options{Seed: t.Rand.Uint64(), Offset: drawPosition(t), Event: t.Rand.Uint64N(3), First: uint64(skipped) - uint64(min(skipped, 5))}
	return r, nil
}

func drawScintillation(t *conformance.Trial, n uint32) qscint.Genstep {
	return qscint.Genstep{
		Gentype: qscint.Gentype, NumPhoton: n, Pos: drawVector(t, 900), Time: drawBetween(t, 0, 50),
		Delta: oneOf(t, drawVector(t, 9), [3]float32{}), Length: oneOf(t, drawBetween(t, 0, 9), 0, math.MaxFloat32),
		Code: -11, Charge: oneOf[float32](t, 1, -1, 0, negativeZero), Speed: oneOf(t, drawBetween(t, 1, 299), drawBetween(t, 1, 299), 0x1p-126, math.MaxFloat32),
		DecayTime: oneOf(t, drawBetween(t, 0, 100), drawBetween(t, 0, 100), 0, math.MaxFloat32),
	}
}

// drawStoppingParticle often has no speed left, or a yield that ends below 0.
func drawStoppingParticle(t *conformance.Trial, materials, n uint32) qcerenkov.Genstep {
	return qcerenkov.Genstep{
		Gentype: oneOf[uint32](t, 15, 18), MatLine: t.Rand.Uint32N(materials), NumPhoton: n,
		Pos: drawVector(t, 900), Time: drawBetween(t, 0, 50), Delta: drawDirection(t), Length: drawBetween(t, 0, 9), Code: -11,
		SpeedBefore: drawBetween(t, 200, 299), SpeedAfter: oneOf(t, 0, drawBetween(t, 200, 299)), BetaInverse: drawBetween(t, 1, 1.29),
		Wavelength: [2]float32{drawBetween(t, 30, 400), drawBetween(t, 400, 1500)}, MaxSin2: oneOf(t, 0, drawBetween(t, 0.2, 0.6), drawBetween(t, 0.2, 0.6), 9),
		MeanPhotons: [2]float32{drawBetween(t, 1, 30), oneOf(t, 0, drawBetween(t, 0, 30), drawBetween(t, -3, 0))},
	}
}

func drawTorchGenstep(t *conformance.Trial, firstID uint64, n uint32) (event.Genstep, error) {
	shape := oneOf(t, storch.Disc, storch.Line, storch.Point, storch.Circle, storch.SphereMarsaglia, storch.Sphere)
	if firstID == 0 && t.Rand.IntN(2) == 0 {
		shape, n = storch.Rectangle, 4*n+4
	}
	s, _ := drawTorch(t, shape, 1)
	s.NumPhoton, s.Wavelength = uint64(n), oneOf(t, s.Wavelength, 0, -1)
	if shape == storch.Circle { // whose angle grows with the event's ids
		s.Azimuth = [2]float32{0, drawBetween(t, -2, 2) / float32(firstID+1)}
	}
	return s.Genstep()
}
