package qcerenkov_test

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/cumath"
	"github.com/lockstep/lockstep/internal/files/npy"
	"github.com/lockstep/lockstep/internal/memory/memview"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/philox"
	"github.com/lockstep/lockstep/qcerenkov"
	"github.com/lockstep/lockstep/sphoton"
	"github.com/lockstep/lockstep/variate"
)

// media has one boundary: line 0 falls from 1.4 to 1.3, line 1 is -1, as Opticks leaves an unset one, and line 2 has a NaN.
func media() *qcerenkov.Media {
	bnd := make([]float32, 8*39*4)
	for i := range 39 {
		bnd[4*i], bnd[4*(2*39+i)], bnd[4*(4*39+i)] = 1.4-float32(i)/380, -1, 1.4
	}
	bnd[4*(4*39+38)] = float32(math.NaN())
	return Must(qcerenkov.NewMedia(bnd, 39, qcerenkov.Domain{}))
}

func genstep(photons uint32) qcerenkov.Genstep {
	return qcerenkov.Genstep{
		Gentype: 18, NumPhoton: photons, Delta: [3]float32{1, 2, 3}, Length: 4, SpeedBefore: 250, SpeedAfter: 240,
		BetaInverse: 1.2, Wavelength: [2]float32{200, 800}, MaxSin2: 0.3, MeanPhotons: [2]float32{9, 7},
	}
}

func newEvent(t *testing.T, dev backend.Device, gensteps []qcerenkov.Genstep, m *qcerenkov.Media, opts qcerenkov.EventOptions) *qcerenkov.Event {
	event := Must(qcerenkov.NewEvent(dev, gensteps, m, opts))
	t.Cleanup(func() { event.Close() })
	return event
}

func TestInputsThatBreakTheOriginalAreRefused(t *testing.T) {
	type g = qcerenkov.Genstep
	Each(t, func(t *testing.T, dev backend.Device) {
		for cause, spoil := range map[string]func(*g){
			"matline: 4 is past":             func(g *g) { g.MatLine = 4 },
			"matline: 1000002 is a Geant4":   func(g *g) { g.MatLine = 1000002 },
			"matline: the refractive":        func(g *g) { g.MatLine = 1 },
			"matline: sample 38":             func(g *g) { g.MatLine = 2 },
			"1/beta: 1.39 is at or above":    func(g *g) { g.BetaInverse = 1.39 },
			"1/beta: NaN":                    func(g *g) { g.BetaInverse = float32(math.NaN()) },
			"mean photons: with 9 and -4500": func(g *g) { g.MeanPhotons[1] = -4500 },
			"mean photons: with 0 and -1":    func(g *g) { g.MeanPhotons = [2]float32{0, -1} },
			"speed: -1":                      func(g *g) { g.SpeedAfter = -1 },
			"speed: 1e-40":                   func(g *g) { g.SpeedBefore = 1e-40 },
			"delta: the step [1e-20":         func(g *g) { g.Delta = [3]float32{1e-20} },
			"delta:":                         func(g *g) { g.Delta = [3]float32{} },
			"speed: 0":                       func(g *g) { g.SpeedBefore = 0 },
			"wavelength: 0":                  func(g *g) { g.Wavelength[0] = 0 },
			"wavelength: the shortest":       func(g *g) { g.Wavelength[0] = 900 },
			"pos: +Inf":                      func(g *g) { g.Pos[2] = float32(math.Inf(1)) },
		} {
			gensteps := []g{genstep(1), genstep(0), genstep(1)}
			spoil(&gensteps[1])
			spoil(&gensteps[2])
			_, err := qcerenkov.NewEvent(dev, gensteps, media(), qcerenkov.EventOptions{})
			Refused(t, err, "genstep 2: "+cause)
		}
		_, err := qcerenkov.NewEvent(dev, []g{genstep(1), {Gentype: 5, NumPhoton: 1}, {Gentype: 5, NumPhoton: 1}}, media(), qcerenkov.EventOptions{})
		Refused(t, err, "2 of gentype 5, from genstep 1")
	})
}

func TestTheLastStepOfAStoppingParticleIsAccepted(t *testing.T) {
	Each(t, func(t *testing.T, dev backend.Device) {
		// The yield falls to 0 at this fraction of the step, and no light comes from beyond it.
		for end, yields := range map[float32][2]float32{1: {0, 0}, 0.9: {9, -1}, 0.00225: {9, -3991}} {
			g := genstep(300)
			g.SpeedAfter, g.MeanPhotons = 0, yields
			farthest := float32(0)
			for _, p := range Must(newEvent(t, dev, []qcerenkov.Genstep{g}, media(), qcerenkov.EventOptions{}).Generate(t.Context(), qcerenkov.Options{})).Photons {
				farthest = max(farthest, p.Pos[0])
				if !(0 < p.Time && p.Time <= 2*g.Length/g.SpeedBefore) {
					t.Fatalf("yields %v: a photon has the time %v", yields, p.Time)
				}
			}
			if farthest > end || farthest < 0.8*end {
				t.Errorf("yields %v: the light ends at %v of the step", yields, farthest)
			}
		}
	})
}

func TestBatchesAndWindowsKeepTheIDsOfTheWholeEvent(t *testing.T) {
	Each(t, func(t *testing.T, dev backend.Device) {
		const before = 1<<32 - 100
		gensteps := []qcerenkov.Genstep{genstep(before), genstep(0), genstep(150), genstep(40), genstep(1), genstep(109)}
		gensteps[5].MaxSin2 = 20 // many use up their tries
		whole := newEvent(t, dev, gensteps, media(), qcerenkov.EventOptions{})
		all := Must(whole.Generate(t.Context(), qcerenkov.Options{First: before}))
		if p := all.Photons[101]; p.Index != 1 || p.Identity != 1<<24 || all.Exhausted == 0 {
			t.Fatalf("photon 2^32 + 1 is %+v, and %d are exhausted", p, all.Exhausted)
		}
		gensteps[0].Gentype, gensteps[3].Gentype = 5, 5
		event := newEvent(t, dev, gensteps, media(), qcerenkov.EventOptions{SkipOther: true})
		Property(t, func(t *rapid.T) {
			cut := rapid.Uint64Range(1, 299).Draw(t, "cut")
			got := Must(event.Generate(t.Context(), qcerenkov.Options{Count: before + cut}))
			for batch, err := range event.Batches(t.Context(), qcerenkov.Options{First: before + cut, BatchSize: rapid.IntRange(20, 99).Draw(t, "batch")}) {
				got.Photons, got.Exhausted = append(got.Photons, Must(batch, err).Photons...), got.Exhausted+batch.Exhausted
			}
			SameBits(t, got.Photons, slices.Concat(all.Photons[:150], all.Photons[190:]))
			SameBits(t, []uint64{got.Exhausted}, []uint64{all.Exhausted})
		})
		for range event.Batches(t.Context(), qcerenkov.Options{BatchSize: 1}) {
			break
		}
		_, err := event.Generate(t.Context(), qcerenkov.Options{First: before, Count: 301})
		Refused(t, err, "count:")
	})
}

func TestLookup(t *testing.T) {
	Each(t, func(t *testing.T, dev backend.Device) {
		const width, height = 40001, 9
		table := Must(philox.Generate(t.Context(), dev, variate.Uniform, variate.Options{Count: width * height}))
		lookup := func(filter cumath.Filter) []float32 {
			texture := Must(backend.NewTexture(dev, "table", width, height, table, backend.TextureOptions{Filter: filter, Normalized: true}))
			defer texture.Close()
			return Must(qcerenkov.Lookup(t.Context(), texture))
		}
		SameBits(t, lookup(cumath.Point), table)
		moved := 0
		for i, v := range lookup(cumath.Linear) {
			if v != table[i] {
				moved++
			}
		}
		if percent := math.Round(100 * float64(moved) / width / height); percent != 71 {
			t.Errorf("the linear filter moved %v%% of the values, and an H100's moves 71%%", percent)
		}
		for n, got := range Must(qcerenkov.Check(t.Context(), dev, 300, 11)) {
			SameBits(t, got[:], []uint32{uint32(n % 300), uint32(n / 300)})
		}
	})
}

// An accepted genstep ends, gives no NaN, and gives the same bits on every path.
func FuzzGenstep(f *testing.F) {
	f.Add(memview.Bytes([]qcerenkov.Genstep{genstep(17)}), false)
	f.Add(memview.Bytes([]qcerenkov.Genstep{genstep(17)}), true)
	devices, m := []backend.Device{Open(f, "cpu"), Open(f, "cpu:portable")}, media()
	f.Fuzz(func(t *testing.T, record []byte, texture bool) {
		gensteps, opts := make([]qcerenkov.Genstep, 1), qcerenkov.EventOptions{}
		copy(memview.Bytes(gensteps), record)
		if gensteps[0].NumPhoton = 17; texture {
			opts.Lookup = qcerenkov.TextureLookup
		}
		var results [2]qcerenkov.Result
		for i, dev := range devices {
			event, err := qcerenkov.NewEvent(dev, gensteps, m, opts)
			if err != nil {
				Refused(t, err, "genstep 0")
				return
			}
			results[i] = Must(event.Generate(t.Context(), qcerenkov.Options{}))
			event.Close()
		}
		SameBits(t, results[0].Photons, results[1].Photons)
		if spelled := string(sphoton.AppendText(nil, results[0].Photons)); strings.Contains(spelled, "NaN") {
			t.Errorf("%+v gives %s", gensteps[0], spelled)
		}
	})
}

func TestReadEventIsNewEventInBlocks(t *testing.T) {
	gensteps := make([]qcerenkov.Genstep, 20_001)
	for i := range gensteps {
		gensteps[i] = genstep(uint32(i % 3))
		gensteps[i].Time = float32(i)
		if i%7 == 0 {
			gensteps[i].Gentype = 5
		}
	}
	file := append(npy.Header{Type: npy.F4, Shape: npy.Shape{20_001, 6, 4}}.Bytes(), memview.Bytes(gensteps)...)
	opts := qcerenkov.EventOptions{SkipOther: true}
	Each(t, func(t *testing.T, dev backend.Device) {
		event := Must(qcerenkov.ReadEvent(dev, "pipe", bytes.NewBuffer(file), media(), opts))
		defer event.Close()
		got := Must(event.Generate(t.Context(), qcerenkov.Options{})).Photons
		SameBits(t, got, Must(newEvent(t, dev, gensteps, media(), opts).Generate(t.Context(), qcerenkov.Options{})).Photons)
		if last := got[len(got)-1]; last.Index != 20_000 || int(last.Time) != 20_000 {
			t.Errorf("the last photon is %+v", last)
		}
		_, err := qcerenkov.ReadEvent(dev, "pipe", bytes.NewBuffer(file[:len(file)-1]), media(), opts)
		Refused(t, err, "pipe: the file is truncated")
		_, err = qcerenkov.ReadEvent(dev, "pipe", bytes.NewBuffer(file), media(), qcerenkov.EventOptions{})
		Refused(t, err, "pipe: gentype", "from genstep 7")
	})
	if band := Must(qcerenkov.ReadBand("file", bytes.NewReader(file))); band != [2]float64{200, 800} {
		t.Errorf("the band is %v", band)
	}
}

func TestSurprisesAreWarnedOf(t *testing.T) {
	type g = qcerenkov.Genstep
	tall := func(rows int) *qcerenkov.Media {
		return Must(qcerenkov.NewMedia(slices.Repeat([]float32{1.4}, rows*39*4), 39, qcerenkov.Domain{}))
	}
	warnings := func(m *qcerenkov.Media, lookup qcerenkov.IndexLookup, gensteps ...g) string {
		return strings.Join(newEvent(t, Open(t, "cpu"), gensteps, m, qcerenkov.EventOptions{Lookup: lookup}).Warnings(), "\n")
	}
	for want, change := range map[string]func(*g){
		"": func(g *g) { g.Delta, g.NumPhoton, g.Wavelength = [3]float32{1e-19, 0, 1}, 1<<31-1, [2]float32{60, 820} },
		"genstep 1, and 1 more: numphoton: 4294967295 is 2^31 or more, and is likely the negative number -1": func(g *g) { g.NumPhoton = math.MaxUint32 },
		"genstep 1, and 1 more: delta: [3e-23 0 1] is so near the z axis":                                    func(g *g) { g.Delta = [3]float32{3e-23, 0, 1} },
		"genstep 1, and 1 more: wavelength: 200 to 825 nm goes beyond the table's 60 to 820 nm":              func(g *g) { g.Wavelength[1] = 825 },
	} {
		changed := genstep(1)
		change(&changed)
		if got := warnings(media(), qcerenkov.TextureLookup, genstep(1), changed, changed); !strings.HasPrefix(got, want) || want == "" && got != "" {
			t.Errorf("got %q, want %q", got, want)
		}
	}

	// The warning comes exactly where the texture unit's model mixes two rows.
	for _, rows := range []int{4096, 4120, 4808, 20000} {
		texels, gensteps, mixed := make([]float32, 39*rows), make([]g, rows/2), 0
		for i := range texels {
			texels[i] = float32(i / 39 % 2)
		}
		for line := range gensteps {
			gensteps[line] = genstep(1)
			gensteps[line].MatLine = uint32(line)
			if cumath.Tex2D(texels, 39, rows, cumath.Sampler{Filter: cumath.Linear, Normalized: true}, 0.5, (float32(2*line)+0.5)/float32(rows)) != 0 {
				mixed++
			}
		}
		got := warnings(tall(rows), qcerenkov.TextureLookup, gensteps...)
		counted := mixed < 2 || strings.Contains(got, fmt.Sprintf("and %d more", mixed-1))
		if (mixed > 0) != (rows > 4096) || (mixed > 0) != strings.Contains(got, "neighbouring row") || !counted || warnings(tall(rows), qcerenkov.ExactLookup, gensteps...) != "" {
			t.Errorf("of %d rows, %d are mixed: %s", rows, mixed, got)
		}
	}
}

func TestTheZeroMaterialIsRefused(t *testing.T) {
	for _, m := range []*qcerenkov.Material{nil, {}} {
		_, err := m.Gensteps(qcerenkov.Track{Beta: 1, Length: 1})
		Refused(t, err, "NewMaterial")
		_, err = qcerenkov.NewEvent(Open(t, "cpu"), nil, m.Media(), qcerenkov.EventOptions{})
		Refused(t, err, "media")
		SameBits(t, []float64{m.Yield(1, 1)}, []float64{0})
	}
}
