package storch_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep"
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/cpu"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/sphoton"
	"github.com/lockstep/lockstep/storch"
)

func TestBitsDoNotDependOnHowARunIsCut(t *testing.T) {
	reference := Open(t, "cpu:portable")
	Each(t, func(t *testing.T, dev backend.Device) {
		Property(t, func(t *rapid.T) {
			dev := dev
			if path, ok := strings.CutPrefix(dev.Info().Name, "cpu:"); ok {
				dev = Must(cpu.Open(cpu.Options{Path: backend.Path(path), Workers: rapid.IntRange(1, 5).Draw(t, "workers")}))
				defer dev.Close()
			}
			source := storch.DefaultSource()
			source.Shape, source.Mom, source.NumPhoton = storch.Shape(rapid.IntRange(1, 7).Draw(t, "shape")), [3]float32{0.3, -0.5, 0.8}, 1<<32-4
			n := rapid.SampledFrom([]int{0, 1, 15, 16, 17, 255, 257, 9000}).Draw(t, "n")
			opts := storch.Options{Seed: rapid.Uint64().Draw(t, "seed"), Offset: rapid.Uint64().Draw(t, "offset"), First: 1<<32 - uint64(n)/2}
			if source.Shape == storch.Line || source.Shape == storch.Circle || source.Shape == storch.Rectangle {
				opts.First = source.NumPhoton/4*3 - uint64(n)/2
			}
			into := func(dev backend.Device, opts storch.Options, n int) []sphoton.Photon {
				dst := Must(backend.Alloc[sphoton.Photon](dev, "photons", n))
				defer dst.Close()
				Must(0, storch.GenerateInto(t.Context(), dst, source, opts))
				return Values(dst)
			}
			want, cut := into(reference, opts, n), rapid.IntRange(0, n).Draw(t, "cut")
			got := into(dev, opts, cut)
			opts.First, opts.Count, opts.BatchSize = opts.First+uint64(cut), uint64(n-cut), rapid.IntRange(n/9, n).Draw(t, "batch")
			if cut < n {
				SameBits(t, Must(storch.Generate(t.Context(), dev, source, opts)), want[cut:])
				got = append(got, Must(Gather(storch.Batches(t.Context(), dev, source, opts)))...)
			}
			SameBits(t, got, want)
		})
	})
}

func TestAnEventIsAnOffset(t *testing.T) {
	generate := func(opts storch.Options) []sphoton.Photon {
		return Must(storch.Generate(t.Context(), Open(t, "cpu"), storch.DefaultSource(), opts))
	}
	SameBits(t, generate(storch.Options{Offset: 3, Event: 2}), generate(storch.Options{Offset: 200003}))
}

func parse(torch string) (*storch.Config, error) {
	config := storch.NewConfig()
	return config, config.Read(strings.NewReader(`{"event": {"mode": "x"}, "torch": {` + torch + `}}`))
}

func TestInputsThatBreakTheOriginalAreRefused(t *testing.T) {
	Each(t, func(t *testing.T, dev backend.Device) {
		for _, c := range []struct {
			torch, field string
			opts         storch.Options
		}{
			{torch: `"type": "rectangle", "numphoton": 0`, field: "numphoton:"},
			{torch: `"type": "rectangle", "numphoton": 102`, field: "numphoton:"},
			{torch: `"type": "line", "numphoton": 5e9`, field: "numphoton:"},
			{`"type": "line"`, "count:", storch.Options{First: 99, Count: 2}},
			{`"type": "circle"`, "first:", storch.Options{First: 101, Count: 1}},
			{`"type": "rectangle"`, "count:", storch.Options{Count: 101}},
			{``, "count:", storch.Options{First: math.MaxUint64, Count: 2}},
			{``, "event:", storch.Options{Event: 1 << 60}},
			{torch: `"type": "sphere_marsaglia", "zenith": [0, 0.1], "azimuth": [0, 0.1]`, field: "zenith, azimuth:"},
			{torch: `"type": "sphere_marsaglia", "zenith": [0, 1000]`, field: "zenith, azimuth:"},
			{torch: `"type": "sphere", "zenith": [-1, 1]`, field: "zenith:"},
			{torch: `"type": "cone"`, field: "torch.type:"},
			{torch: `"radius": 1e39`, field: "torch.radius:"},
			{torch: `"weight": "NaN"`, field: "torch.weight:"},
			{torch: `"mom": [0, 0, 0]`, field: "torch.mom:"},
			{torch: `"azimuth": [0, 16810]`, field: "azimuth:"},
			{torch: `"type": "sphere", "distance": -16810`, field: "distance:"},
			{torch: `"pos": [1, 2]`, field: "torch.pos: needs 3"},
			{torch: `"time": null`, field: "torch.time:"},
			{torch: `"numphoton": -5`, field: "torch.numphoton: -5 is negative"},
			{torch: `"gentype": "CERENKOV"`, field: "torch.gentype:"},
			{torch: `"radius": 1, "Radius": 2`, field: `"radius" twice`},
			{torch: "\n  \"radius\": 1,,", field: "line 2, column 15"},
		} {
			config, err := parse(c.torch)
			if err == nil {
				_, err = storch.Generate(t.Context(), dev, config.Source, c.opts)
			}
			Refused(t, err, c.field)
		}
		source := storch.DefaultSource()
		source.Pos[1] = float32(math.NaN())
		_, err := Gather(storch.Batches(t.Context(), dev, source, storch.Options{}))
		Refused(t, err, "pos:")
	})
}

func TestUnusualInputsInRealUseAreAccepted(t *testing.T) {
	for _, torch := range []string{
		`"zenith": [-1, 1]`, `"Type": "Sphere_Marsaglia", "zenith": [0, 400]`, `"type": "sphere_marsaglia", "zenith": [0.5, 0.5]`,
		`"type": "RECTANGLE", "azimuth": [-1e6, 1e6]`, `"distance": 1e6, "numphoton": 1e2`,
	} {
		if photons := Must(storch.Generate(t.Context(), Open(t, "cpu"), Must(parse(torch)).Source, storch.Options{})); len(photons) != 100 {
			t.Errorf("%s: %d photons", torch, len(photons))
		}
	}
}

func TestWarnings(t *testing.T) {
	for torch, want := range map[string]string{
		`"radus": 3`: `"radus" is ignored: the nearest is "radius"`, `"type": "sphere", "pos": [1, 0, 0]`: "pos: ignored",
		`"type": "sphere"`: "[]", `"type": "sphere", "pos": [0, 0, 0]`: "[]",
	} {
		if got := fmt.Sprint(Must(parse(torch)).Warnings()); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", torch, got, want)
		}
	}
}

func FuzzConfig(f *testing.F) {
	f.Add(`{"torch": {"type": "sphere_marsaglia", "zenith": [0, 1e3], "mom": [1, 2, 3], "radius": -0.0}}`)
	f.Add(`{"torch": {"type": "disc", "zenith": [-1e18, 1e18], "radius": 1e18}}`)
	dev := Open(f, "cpu")
	f.Fuzz(func(t *testing.T, text string) {
		config, again := storch.NewConfig(), storch.NewConfig()
		if err := config.Read(strings.NewReader(text)); err != nil {
			Refused(t, err)
			return
		}
		for _, s := range config.Settings() {
			Must(0, again.Set(s.Key, s.Value))
		}
		if again.Source != config.Source {
			t.Errorf("the settings give %v, not %v", again.Source, config.Source)
		}
		photons, _ := storch.Generate(t.Context(), dev, config.Source, storch.Options{Count: 17})
		if spelled := string(sphoton.AppendText(nil, photons)); strings.ContainsAny(spelled, "NI") {
			t.Errorf("an accepted source gives %s", spelled)
		}
	})
}

func Example() {
	config := storch.NewConfig()
	if err := config.Read(strings.NewReader(`{"torch": {"type": "line", "numphoton": 4, "radius": 2, "pos": [0, 0, 0], "mom": [0, 0, 1]}}`)); err != nil {
		log.Fatal(err)
	}
	dev, err := lockstep.Open("auto")
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	for photons, err := range storch.Batches(context.Background(), dev, config.Source, storch.Options{BatchSize: 2}) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(photons[0].Pos, photons[1].Pos)
	}
	// Output:
	// [-2 0 0] [-1 0 0]
	// [0 0 0] [1 0 0]
}

// python/benchmark.py times the same call from Python.
func BenchmarkTenMillion(b *testing.B) {
	source := storch.DefaultSource()
	source.NumPhoton = 10_000_000
	for _, name := range []string{"cpu", "cuda"} {
		b.Run(name, func(b *testing.B) {
			dev := Open(b, name)
			Must(storch.Generate(b.Context(), dev, source, storch.Options{}))
			for b.Loop() {
				Must(storch.Generate(b.Context(), dev, source, storch.Options{}))
			}
		})
	}
}
