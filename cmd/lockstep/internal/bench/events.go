package bench

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/event"
	"github.com/lockstep/lockstep/philox"
	"github.com/lockstep/lockstep/qcerenkov"
	"github.com/lockstep/lockstep/qscint"
	"github.com/lockstep/lockstep/sphoton"
	"github.com/lockstep/lockstep/storch"
)

const (
	photonBytes  = 64
	usualPhotons = 128 // of a genstep
	mostPhotons  = 1e5
)

func waterIndex(nanometres float64) float64 { return 1.3247 + 2850/(nanometres*nanometres) }

// water has an index that falls from 1.40 to 1.33.
func water(r *Rig) *qcerenkov.Media {
	var table []qcerenkov.IndexSample
	for nm := 200.0; nm <= 800; nm += 10 {
		table = append(table, qcerenkov.IndexSample{Wavelength: nm, Index: waterIndex(nm)})
	}
	material, err := qcerenkov.NewMaterial(table, [2]float64{})
	r.err = errors.Join(r.err, err)
	return material.Media()
}

// waterStep makes light from 200 to 800 nm, with 1/β from 1 to 1.33.
func waterStep(rng *rand.Rand, photons uint32) qcerenkov.Genstep {
	betaInverse := 1 + 0.33*rng.Float32()
	maxCos, speed := betaInverse/float32(waterIndex(200)), 299.79/betaInverse
	return qcerenkov.Genstep{
		Gentype: 18, NumPhoton: photons, Delta: [3]float32{rng.Float32(), rng.Float32(), -1}, Length: 1.3, SpeedBefore: speed, SpeedAfter: 0.99 * speed,
		BetaInverse: betaInverse, Wavelength: [2]float32{200, 800}, MaxCos: maxCos, MaxSin2: 1 - maxCos*maxCos, MeanPhotons: [2]float32{100, 100 - 20*rng.Float32()},
	}
}

func cerenkov() (list []Benchmark) {
	for lookup, name := range []string{qcerenkov.ExactLookup: "exact", qcerenkov.TextureLookup: "texture"} {
		list = append(list, Benchmark{"cerenkov/" + name, Fill, 1, func(r *Rig) Job {
			rng, gensteps := rand.New(philox.New(1, 0, 0)), make([]qcerenkov.Genstep, r.bytes/photonBytes/usualPhotons)
			for i := range gensteps {
				gensteps[i] = waterStep(rng, usualPhotons)
			}
			e, err := qcerenkov.NewEvent(r.dev, gensteps, water(r), qcerenkov.EventOptions{Lookup: qcerenkov.IndexLookup(lookup)})
			r.own(e, err)
			return intoN(r, len(gensteps)*usualPhotons, func(dst backend.Buffer[sphoton.Photon]) error {
				_, err := e.GenerateInto(r.ctx, dst, qcerenkov.Options{})
				return err
			})
		}})
	}
	return list
}

// emission is flat from 350 to 550 nm. It is smooth, as real tables are, which lets vector code sample it more quickly.
func emission(r *Rig) *qscint.Table {
	var values []float32
	for _, row := range [][2]float32{{350, 200}, {350, 10}, {540, 10}} {
		for i := range qscint.TableWidth {
			values = append(values, row[0]+row[1]*float32(i)/qscint.TableWidth)
		}
	}
	table, err := qscint.NewTable(values, 20)
	r.err = errors.Join(r.err, err)
	return table
}

func drawGenstep(r *Rig, rng *rand.Rand, source event.Source, photons uint32) event.Genstep {
	along := [3]float32{rng.Float32(), rng.Float32(), -1}
	switch source {
	case event.Cerenkov:
		return event.FromCerenkov(waterStep(rng, photons))
	case event.Scintillation:
		return event.FromScintillation(qscint.Genstep{Gentype: qscint.Gentype, NumPhoton: photons, Delta: along, Length: 1.3, Charge: -1, Speed: 290, DecayTime: 4.6})
	}
	disc := storch.Source{Shape: storch.Disc, NumPhoton: uint64(photons), Mom: along, Wavelength: 420, Zenith: [2]float32{0, 1}, Azimuth: [2]float32{0, 1}, Radius: 15}
	g, err := disc.Genstep()
	r.err = errors.Join(r.err, err)
	return g
}

// wholeEvent makes all the photons of n gensteps, into one buffer as often as it takes.
func wholeEvent(r *Rig, program event.Program, n int, draw func(*rand.Rand) (event.Source, uint32)) (Job, event.Contents) {
	rng, gensteps := rand.New(philox.New(1, 0, 0)), make([]event.Genstep, n)
	for i := range gensteps {
		source, photons := draw(rng)
		gensteps[i] = drawGenstep(r, rng, source, photons)
	}
	contents, _ := event.Survey(gensteps, program) // New gives its error
	e, err := event.New(r.dev, gensteps, event.Setup{Program: program, Media: water(r), Emission: emission(r)})
	r.own(e, err)
	photons := int(contents.Photons())
	room := buffer[sphoton.Photon](r, min(photons, r.bytes/photonBytes))
	return Job{Items: photons, Bytes: photons * photonBytes, Run: func() error {
		for first := 0; first < photons; first += room.Len() {
			dst, err := room.Slice(0, min(room.Len(), photons-first))
			if err == nil {
				_, err = e.GenerateInto(r.ctx, dst, event.Options{First: uint64(first)})
			}
			if err != nil {
				return err
			}
		}
		return nil
	}}, contents
}

var benchedSources = []event.Source{event.Scintillation, event.Cerenkov, event.Torch}

func oneSource(program event.Program, source event.Source) Benchmark {
	name := map[event.Source]string{event.Scintillation: "scint", event.Cerenkov: "cerenkov", event.Torch: "torch"}[source]
	return Benchmark{fmt.Sprintf("event/%v/%s", program, name), Fill, 1, func(r *Rig) Job {
		job, _ := wholeEvent(r, program, r.bytes/photonBytes/usualPhotons, func(*rand.Rand) (event.Source, uint32) { return source, usualPhotons })
		return job
	}}
}

// mixed has six gensteps of scintillation to three of Cerenkov light and one torch, in any order.
func mixed(r *Rig, program event.Program, gensteps int, count func(u float64) float64) Job {
	job, contents := wholeEvent(r, program, gensteps, func(rng *rand.Rand) (event.Source, uint32) {
		source := benchedSources[[10]int{6: 1, 7: 1, 8: 1, 9: 2}[rng.IntN(10)]]
		return source, uint32(min(count(1-rng.Float64()), mostPhotons))
	})
	for _, source := range benchedSources {
		job.parts = append(job.parts, part{oneSource(program, source), int(contents.Of(source).Photons) * photonBytes})
	}
	return job
}

// At the default size on a GPU, each mixed event has 2^20 gensteps, of 0 to 10^5 photons.
func events() (list []Benchmark) {
	const bytesPerGenstep = 4096
	for _, program := range []event.Program{event.Simphony, event.Opticks} {
		for _, source := range benchedSources {
			list = append(list, oneSource(program, source))
		}
		// Counts that are even in their logarithm have a mean of 8700, which is too much work for a CPU.
		list = append(list, Benchmark{fmt.Sprintf("event/%v/mixed", program), Parts, 1, func(r *Rig) Job {
			gensteps := r.bytes / bytesPerGenstep
			if r.dev.Info().HostMemory {
				gensteps = max(gensteps/128, 16)
			}
			return mixed(r, program, gensteps, func(u float64) float64 { return math.Pow(mostPhotons+1, u) - 1 })
		}})
		// Here the mean is 64, and half the gensteps have under 7 photons.
		list = append(list, Benchmark{fmt.Sprintf("event/%v/crumbs", program), Parts, 1, func(r *Rig) Job {
			return mixed(r, program, r.bytes/bytesPerGenstep, func(u float64) float64 { return 6.7/u - 6.7 })
		}})
	}
	return list
}
