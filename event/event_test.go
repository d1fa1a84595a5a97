package event_test

import (
	"bytes"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/conformance"
	"github.com/lockstep/lockstep/cumath"
	"github.com/lockstep/lockstep/event"
	"github.com/lockstep/lockstep/internal/files/npy"
	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/internal/photons/rounding"
	"github.com/lockstep/lockstep/internal/photons/trace"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/kerneltest"
	"github.com/lockstep/lockstep/philox"
	"github.com/lockstep/lockstep/qcerenkov"
	"github.com/lockstep/lockstep/qscint"
	"github.com/lockstep/lockstep/sphoton"
	"github.com/lockstep/lockstep/storch"
)

var (
	programs = []event.Program{event.Simphony, event.Opticks}
	nan, inf = float32(math.NaN()), float32(math.Inf(1))
)

func setup(p event.Program) event.Setup {
	water := Must(qcerenkov.NewMaterial([]qcerenkov.IndexSample{{Wavelength: 200, Index: 1.4}, {Wavelength: 800, Index: 1.33}}, [2]float64{}))
	var spectrum []float32
	for i := range 3 * qscint.TableWidth {
		spectrum = append(spectrum, 300+float32(i)/64)
	}
	return event.Setup{Program: p, Media: water.Media(), Emission: Must(qscint.NewTable(spectrum, 20))}
}

func scintillation(n uint32, change func(*qscint.Genstep)) event.Genstep {
	g := qscint.Genstep{Gentype: 16, NumPhoton: n, Delta: [3]float32{1, 2, 3}, Length: 4, Code: -11, Charge: 1, Speed: 250, DecayTime: 5}
	if change != nil {
		change(&g)
	}
	return event.FromScintillation(g)
}

// cerenkov is so near threshold that some photons use up their tries.
func cerenkov(n uint32, change func(*qcerenkov.Genstep)) event.Genstep {
	g := qcerenkov.Genstep{
		Gentype: 18, NumPhoton: n, Delta: [3]float32{1, 2, 3}, Length: 4, Code: -11, SpeedBefore: 250,
		BetaInverse: 1.39, Wavelength: [2]float32{200, 800}, MaxSin2: 0.1, MeanPhotons: [2]float32{9, -1},
	}
	if change != nil {
		change(&g)
	}
	return event.FromCerenkov(g)
}

func torch(shape storch.Shape, n uint32, change func(*storch.Source)) event.Genstep {
	s := storch.DefaultSource()
	s.Shape, s.NumPhoton = shape, uint64(n)
	if change != nil {
		change(&s)
	}
	return Must(s.Genstep())
}

func carrier(n uint32) event.Genstep { return event.FromCarrier(sphoton.Photon{Time: 1}, n) }

func open(t *testing.T, dev backend.Device, s event.Setup, gensteps ...event.Genstep) *event.Event {
	e := Must(event.New(dev, gensteps, s))
	t.Cleanup(func() { e.Close() })
	return e
}

func generate(t *testing.T, e *event.Event, opts event.Options) []sphoton.Photon {
	return Must(e.Generate(t.Context(), opts)).Photons
}

func mixed() (gensteps []event.Genstep) {
	gensteps = append(gensteps, event.Genstep{}, torch(storch.Rectangle, 8, nil))
	for i := range uint32(24) {
		n := i * i % 37
		gensteps = append(gensteps, scintillation(n, nil), cerenkov(n/2, nil), torch(storch.Shape(1+i%4), i%3, nil), carrier(i%2), torch(storch.SphereMarsaglia, 2, nil))
	}
	return gensteps
}

func TestAnyWindowAndBatchSizeGivesTheBytesOfTheWhole(t *testing.T) {
	for _, p := range programs {
		random := event.Options{Seed: 3, Offset: uint64(p), Event: 2}
		whole := Must(open(t, Open(t, "cpu:portable"), setup(p), mixed()...).Generate(t.Context(), random))
		if whole.Exhausted == 0 {
			t.Error("no photon used up its tries")
		}
		Each(t, func(t *testing.T, dev backend.Device) {
			e := open(t, dev, setup(p), mixed()...)
			Property(t, func(r *rapid.T) {
				opts := random
				opts.First = rapid.Uint64Range(0, e.IDs()).Draw(r, "first")
				opts.Count = rapid.Uint64Range(0, e.IDs()-opts.First).Draw(r, "count")
				opts.BatchSize = rapid.SampledFrom([]int{0, 7, 33, 256}).Draw(r, "batch size")
				want := whole.Photons[opts.First:][:Must(e.Count(opts))]
				at := Must(e.Generate(t.Context(), opts))
				SameBits(r, at.Photons, want)

				var joined event.Result
				for batch, err := range e.Batches(t.Context(), opts) {
					joined.Photons, joined.Exhausted = append(joined.Photons, Must(batch, err).Photons...), joined.Exhausted+batch.Exhausted
				}
				SameBits(r, joined.Photons, want)
				dst := Must(backend.Alloc[sphoton.Photon](dev, "photons", len(want)))
				defer dst.Close()
				if into := Must(e.GenerateInto(t.Context(), dst, opts)); into != at.Exhausted || joined.Exhausted != at.Exhausted {
					r.Fatalf("%d, %d and %d photons used up their tries", at.Exhausted, joined.Exhausted, into)
				}
				SameBits(r, Values(dst), want)
			})
		})
	}
}

func TestMoreGenstepsThanGoToTheDeviceAtOnce(t *testing.T) {
	var gensteps []event.Genstep
	for i := range 20000 {
		at := [3]float32{float32(i), 0, 0}
		gensteps = append(gensteps, [3]event.Genstep{
			event.FromCarrier(sphoton.Photon{Pos: at}, 1),
			scintillation(1, func(g *qscint.Genstep) { g.Pos, g.Delta = at, [3]float32{} }),
			cerenkov(1, func(g *qcerenkov.Genstep) { g.Pos, g.Delta, g.MaxSin2 = at, [3]float32{0, 0, 1}, 0 }),
		}[i%3])
	}
	Each(t, func(t *testing.T, dev backend.Device) {
		for i, p := range generate(t, open(t, dev, setup(event.Simphony), gensteps...), event.Options{}) {
			if p.Pos[0] != float32(i) || p.ID() != uint64(i) || p.Flag != []uint32{4, 2, 1}[i%3] {
				t.Fatalf("photon %d is %+v", i, p)
			}
		}
	})
}

func TestBadGenstepsAreRefusedByNumberAndField(t *testing.T) {
	type s = qscint.Genstep
	type c = qcerenkov.Genstep
	spoilt := func(g event.Genstep, word int, value float32) event.Genstep {
		g[word] = value
		return g
	}
	dev := Open(t, "cpu")
	for cause, g := range map[string]event.Genstep{
		"gentype: 7 makes no photons":      scintillation(1, func(g *s) { g.Gentype = 7 }),
		"pos: NaN":                         scintillation(1, func(g *s) { g.Pos[1] = nan }),
		"time: +Inf":                       scintillation(1, func(g *s) { g.Time = inf }),
		"delta: -Inf":                      scintillation(1, func(g *s) { g.Delta[2] = -inf }),
		"charge: NaN":                      scintillation(1, func(g *s) { g.Charge = nan }),
		"step length: -1":                  scintillation(1, func(g *s) { g.Length = -1 }),
		"decay time: -1":                   scintillation(1, func(g *s) { g.DecayTime = -1 }),
		"decay time: +Inf":                 scintillation(1, func(g *s) { g.DecayTime = inf }),
		"speed: 0 is not positive":         scintillation(1, func(g *s) { g.Speed = 0 }),
		"speed: 1e-40 is too small":        scintillation(1, func(g *s) { g.Speed = 1e-40 }),
		"1/beta: 1.5":                      cerenkov(1, func(g *c) { g.BetaInverse = 1.5 }),
		"mean photons: with -1 and -1":     cerenkov(1, func(g *c) { g.MeanPhotons[0] = -1 }),
		"type: a rectangle must be":        torch(storch.Rectangle, 4, nil),
		"azimuth: a circle's angle":        torch(storch.Circle, 1, nil),
		"type: 9 is not a shape":           spoilt(torch(storch.Disc, 1, nil), 23, math.Float32frombits(9)),
		"radius: NaN":                      spoilt(torch(storch.Disc, 1, nil), 20, nan),
		"gentype: input photons must be t": event.FromInput(1),
	} {
		for _, p := range programs {
			_, err := event.New(dev, []event.Genstep{carrier(20000), spoilt(g, 3, 0), g}, setup(p))
			Refused(t, err, "genstep 2: "+cause)
		}
	}
	modern := scintillation(1, func(g *s) { g.Gentype = 5 })
	_, err := event.New(dev, []event.Genstep{modern}, setup(event.Simphony))
	Refused(t, err, "genstep 0: gentype: 5 is scintillation for the program opticks")
	_, err = event.New(dev, nil, event.Setup{Program: 2})
	Refused(t, err, "program: 2")
	_, err = event.New(nil, mixed(), setup(event.Opticks))
	Refused(t, err)

	e := open(t, dev, event.Setup{}, carrier(5))
	for cause, opts := range map[string]event.Options{"first: id 6": {First: 6}, "count: 3 ids from 3": {First: 3, Count: 3}, "event:": {Event: 1 << 60}} {
		_, err := e.Generate(t.Context(), opts)
		Refused(t, err, cause)
	}
	_, err = e.GenerateInto(t.Context(), Buffer(t, dev, make([]sphoton.Photon, 6)...), event.Options{})
	Refused(t, err, "count: 6 ids")
	_, err = e.Explain(5, event.Options{})
	Refused(t, err, "id 5 lies past")
}

func TestAnEventNeedsOnlyItsOwnTables(t *testing.T) {
	dev := Open(t, "cpu")
	for field, g := range map[string]event.Genstep{"Media": cerenkov(1, nil), "Emission": scintillation(1, nil), "Input": event.FromInput(1)} {
		_, err := event.New(dev, []event.Genstep{{}, g}, event.Setup{})
		Refused(t, err, "genstep 1", "Setup."+field)
	}
	e := open(t, dev, event.Setup{}, cerenkov(0, nil), torch(storch.Disc, 3, nil), scintillation(0, nil), event.FromInput(0))
	if len(generate(t, e, event.Options{})) != 3 || len(generate(t, open(t, dev, event.Setup{}), event.Options{})) != 0 {
		t.Error("the numbers of photons are wrong")
	}
}

func TestWordsThatAreNotUsedAreNotExamined(t *testing.T) {
	dev, plain := Open(t, "cpu"), scintillation(40, func(g *qscint.Genstep) { g.Code = 11 })
	junk := plain
	for _, word := range []int{1, 2, 12, 14, 16, 17, 18, 19, 21, 22, 23} {
		junk[word] = nan
	}
	SameBits(t, generate(t, open(t, dev, setup(event.Opticks), junk), event.Options{}), generate(t, open(t, dev, setup(event.Opticks), plain), event.Options{}))
}

// No recording has these: a line or a circle with an id from 2^32.
func TestTorchesFarIntoAnEvent(t *testing.T) {
	const first = 3 << 32
	onAxis := func(s *storch.Source) {
		s.Pos, s.Mom, s.Radius, s.Wavelength, s.Azimuth = [3]float32{}, [3]float32{0, 0, 1}, 1, 0, [2]float32{0, 0x1p-35}
	}
	gensteps := append(slices.Repeat([]event.Genstep{carrier(1 << 30)}, 12), torch(storch.Line, 1, onAxis), torch(storch.Circle, 1, onAxis), carrier(1))
	Each(t, func(t *testing.T, dev backend.Device) {
		for _, p := range programs {
			light := generate(t, open(t, dev, setup(p), gensteps...), event.Options{First: first})
			line, circle, carried := light[0], light[1], light[2]
			if line.Pos[0] != 2*first || math.Abs(float64(circle.Pos[0])+math.Sqrt(0.5)) > 1e-6 || carried.Pos[1] != 10*first || carried.ID() != first+2 {
				t.Errorf("%v: %+v", p, light)
			}
		}
	})
}

func TestOpticksDrawsAMissingWavelengthAfterTheShapesOwnDraws(t *testing.T) {
	table, sampler := storch.PlanckTable(), cumath.Sampler{Filter: cumath.Linear, Address: cumath.Wrap, Normalized: true}
	Each(t, func(t *testing.T, dev backend.Device) {
		for shape, draws := range map[storch.Shape]uint64{storch.Disc: 2, storch.Line: 0, storch.Point: 0, storch.Circle: 0, storch.Rectangle: 0, storch.Sphere: 2} {
			g := torch(shape, 40, func(s *storch.Source) { s.Wavelength = -1 })
			var got, want []float32
			for id, p := range generate(t, open(t, dev, setup(event.Opticks), g), event.Options{}) {
				got = append(got, p.Wavelength)
				want = append(want, cumath.Tex2D(table, len(table), 1, sampler, philox.New(0, uint64(id), draws).Uniform(), 0.5))
			}
			SameBits(t, got, want)
			if kept := generate(t, open(t, dev, setup(event.Simphony), g), event.Options{})[0].Wavelength; kept != -1 {
				t.Errorf("Simphony's %v has the wavelength %v", shape, kept)
			}
		}
	})
}

func TestValuesThatWereNotMadeByTheirPackagesAreRefused(t *testing.T) {
	dev, fails := Open(t, "cpu"), func(_ any, err error) error { return err }
	Refused(t, fails(event.New(dev, []event.Genstep{cerenkov(1, nil)}, event.Setup{Media: &qcerenkov.Media{}})), "media")
	Refused(t, fails(event.New(dev, []event.Genstep{scintillation(1, nil)}, event.Setup{Emission: &qscint.Table{}})), "emission table")
	Refused(t, fails(event.OpenInput("x", nil, 200)), "no file")
	Refused(t, fails(new(qcerenkov.Media).On(dev, qcerenkov.ExactLookup)), "media")
	Refused(t, fails(setup(event.Opticks).Media.On(dev, 7)), "lookup: 7")
	Refused(t, fails(new(qcerenkov.Checker).Emitter(0, qcerenkov.Genstep{})), "media")
	Refused(t, fails(qscint.NewEmitter(qscint.Genstep{Gentype: 15})), "gentype: 15")
	Refused(t, fails(storch.NewEmitter(9, torch(storch.Disc, 1, nil), 0)), "arithmetic: 9")
	if u := sphoton.NewStream(1, 2, 3).Uniform(); u != philox.New(1, 2, 3).Uniform() {
		t.Errorf("a stream with no listener draws %v", u)
	}
}

// The recordings are too few to tell, since it changes the outcome for 2 photons in 113 million.
func TestTheBoundAlongACerenkovStepIsNotFused(t *testing.T) {
	const before, after = 1.9, 0.3
	for id := range uint64(1 << 16) {
		rng := philox.New(0, id, 3)
		f := rng.Uniform()
		unfused := rounding.MulAdd(false, -f, float32(before)-float32(after), before)
		if unfused == rounding.MulAdd(true, -f, float32(before)-float32(after), before) {
			continue
		}
		for _, p := range programs {
			e := open(t, Open(t, "cpu"), setup(p), cerenkov(1<<16, func(g *qcerenkov.Genstep) { g.MaxSin2, g.MeanPhotons = 0, [2]float32{before, after} }))
			remarks := Must(e.Explain(id, event.Options{})).Remarks()
			try := remarks[slices.IndexFunc(remarks, func(r trace.Remark) bool { return r.Of == trace.Fraction && r.Verb != trace.Drawn })]
			if try.Bound != unfused {
				t.Errorf("%v: the bound is %v, not %v", p, try.Bound, unfused)
			}
		}
		return
	}
	t.Fatal("no photon tells the two roundings apart")
}

func TestInputPhotonsComeFromMemoryOrFromAFile(t *testing.T) {
	const n = 40000
	given, wide := make([]sphoton.Photon, n), make([]float64, 16*n)
	var want []sphoton.Photon
	for i := range given {
		given[i] = sphoton.Photon{Time: float32(i), Instance: 9, Flag: 0x8001FFFF, Identity: 0xAB000007, Index: 1, FlagMask: 0x30}
		want = append(want, sphoton.Photon{Time: float32(i), Instance: 9, Flag: 0x80010004, Identity: 7, Index: uint32(i), FlagMask: 0x34})
	}
	for i, v := range memview.As[float32](given) {
		if wide[i] = float64(v); i%32 == 7 || i%32 >= 28 { // some as Opticks widens them
			wide[i] = math.Float64frombits(uint64(math.Float32bits(v)))
		}
	}
	file := func(element npy.Type, data []byte) event.InputPhotons {
		data = append(npy.Header{Type: element, Shape: npy.Shape{n, 4, 4}}.Bytes(), data...)
		return Must(event.OpenInput("inphoton.npy", bytes.NewReader(data), int64(len(data))))
	}
	Each(t, func(t *testing.T, dev backend.Device) {
		for _, input := range []event.InputPhotons{event.InputSlice(given), file(npy.F4, memview.Bytes(given)), file(npy.F8, memview.Bytes(wide))} {
			e := open(t, dev, event.Setup{Input: input}, event.FromInput(n-1))
			var group errgroup.Group
			for _, first := range []uint64{30000, 0, n - 2, 17} {
				group.Go(func() error {
					r, err := e.Generate(t.Context(), event.Options{First: first})
					if !bytes.Equal(memview.Bytes(r.Photons), memview.Bytes(want[first:n-1])) {
						t.Errorf("the photons from %d differ", first)
					}
					return err
				})
			}
			Must(0, group.Wait())
			SameBits(t, []sphoton.Photon{Must(e.Explain(5, event.Options{})).Photon}, want[5:6])
			_, err := event.New(dev, []event.Genstep{event.FromInput(n + 1)}, event.Setup{Input: input})
			Refused(t, err, "genstep 0: numphoton: 40001 is more than the 40000 input photons")
		}
	})
}

func TestMemoryDoesNotGrowWithThePhotons(t *testing.T) {
	e := open(t, Open(t, "cpu"), event.Setup{}, slices.Repeat([]event.Genstep{carrier(math.MaxInt32)}, 1000)...)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	const batch, batches = 1 << 12, 256
	last := uint64(0)
	for r, err := range e.Batches(t.Context(), event.Options{First: 1 << 39, Count: batch * batches, BatchSize: batch}) {
		last = Must(r, err).Photons[batch-1].ID()
	}
	runtime.ReadMemStats(&after)
	if taken := after.TotalAlloc - before.TotalAlloc; taken > batch*batches*64/8 || last != 1<<39+batch*batches-1 {
		t.Errorf("%d bytes were allocated, and the last id is %d", taken, last)
	}
}

func TestWarnings(t *testing.T) {
	long := torch(storch.Point, 1, func(s *storch.Source) { s.Wavelength = 0 })
	long[10] = 2
	gensteps := []event.Genstep{carrier(1 << 31), long, cerenkov(1, func(g *qcerenkov.Genstep) { g.Wavelength[1] = 900 })}
	for p, parts := range map[event.Program][]string{
		event.Simphony: {"genstep 0: numphoton", "genstep 1: wavelength: 0 nm", "not of unit length"},
		event.Opticks:  {"genstep 1: mom:", "genstep 2: wavelength: 200 to 900 nm goes beyond"},
	} {
		said := strings.Join(open(t, Open(t, "cpu"), setup(p), gensteps...).Warnings(), "\n")
		if slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(said, part) }) {
			t.Errorf("%v: %s", p, said)
		}
	}
}

func TestAStoryHasEveryDrawAndTry(t *testing.T) {
	opts := event.Options{Seed: 5, Offset: 1, Event: 2}
	e := open(t, Open(t, "cpu"), setup(event.Opticks), carrier(2), cerenkov(200, nil))
	exhausted := uint64(0)
	for id := uint64(2); id < e.IDs(); id++ {
		story := Must(e.Explain(id, opts))
		rng, verdicts := philox.New(5, id, 200001), map[trace.Verb]int{}
		for _, r := range story.Remarks() {
			if verdicts[r.Verb]++; r.Verb == trace.Drawn && r.Value != rng.Uniform() {
				t.Fatalf("photon %d: %+v is not the stream's next draw", id, r)
			}
		}
		text := story.String()
		if verdicts[trace.Drawn] != 2*(verdicts[trace.Accepted]+verdicts[trace.Rejected])+1 || strings.Count(text, "rejected: ") != verdicts[trace.Rejected] {
			t.Fatalf("the story is not whole: %v\n%s", verdicts, text)
		}
		if story.Exhausted && strings.Contains(text, "All 100 tries") {
			exhausted++
		}
	}
	if want := Must(e.Generate(t.Context(), opts)).Exhausted; exhausted != want || want == 0 {
		t.Errorf("%d stories tell of tries that were used up, and the kernel counts %d", exhausted, want)
	}
}

func TestThePTXOnTheRunner(t *testing.T) {
	for _, p := range programs {
		kerneltest.CheckCases(t, conformance.Case{Kernel: p.String(), Run: func(c *conformance.Trial) error {
			e := Must(event.New(c.Device, mixed()[:40], setup(p)))
			defer e.Close()
			for offset := range uint64(2) {
				if _, err := e.GenerateInto(c.Context, conformance.Output[sphoton.Photon](c, "photons", int(e.IDs())), event.Options{Offset: offset}); err != nil {
					return err
				}
			}
			return nil
		}})
	}
}

// A genstep is refused, or else its photons get made, and alike by every path and by Explain.
func FuzzGenstep(f *testing.F) {
	for i, g := range mixed()[:22] {
		f.Add(slices.Clone(memview.Bytes(g[:])), i%2 == 0)
	}
	setups := map[bool]event.Setup{false: setup(event.Simphony), true: setup(event.Opticks)}
	f.Fuzz(func(t *testing.T, record []byte, opticks bool) {
		var g event.Genstep
		copy(memview.Bytes(g[:]), record)
		g[3] = math.Float32frombits(g.NumPhoton() % 64)
		e, err := event.New(Open(t, "cpu"), []event.Genstep{g}, setups[opticks])
		if err != nil {
			Refused(t, err, "genstep 0")
			return
		}
		defer e.Close()
		light := generate(t, e, event.Options{})
		SameBits(t, light, generate(t, open(t, Open(t, "cpu:portable"), setups[opticks], g), event.Options{}))
		for id := range light {
			SameBits(t, []sphoton.Photon{Must(e.Explain(uint64(id), event.Options{})).Photon}, light[id:id+1])
		}
	})
}
