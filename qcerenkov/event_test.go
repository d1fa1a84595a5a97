package qcerenkov_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/cumath"
	"github.com/lockstep/lockstep/internal/memview"
	. "github.com/lockstep/lockstep/internal/testdev"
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
			"matline: 4 is past":           func(g *g) { g.MatLine = 4 },
			"matline: 1000002 is a Geant4": func(g *g) { g.MatLine = 1000002 },
			"matline: the refractive":      func(g *g) { g.MatLine = 1 },
			"matline: sample 38":           func(g *g) { g.MatLine = 2 },
			"1/beta: 1.39 is at or above":  func(g *g) { g.BetaInverse = 1.39 },
			"1/beta: NaN":                  func(g *g) { g.BetaInverse = float32(math.NaN()) },
			"mean photons: -1":             func(g *g) { g.MeanPhotons[1] = -1 },
			"delta:":                       func(g *g) { g.Delta = [3]float32{} },
			"speed: 0":                     func(g *g) { g.SpeedAfter = 0 },
			"wavelength: 0":                func(g *g) { g.Wavelength[0] = 0 },
			"wavelength: the shortest":     func(g *g) { g.Wavelength[0] = 900 },
			"pos: +Inf":                    func(g *g) { g.Pos[2] = float32(math.Inf(1)) },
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
