package cases

import (
	"fmt"
	"math"

	"github.com/lockstep/lockstep/conformance"
	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/qcerenkov"
	"github.com/lockstep/lockstep/sphoton"
)

var indexLookups = map[string]qcerenkov.IndexLookup{"exact": qcerenkov.ExactLookup, "texture": qcerenkov.TextureLookup}

func runCerenkov(t *conformance.Trial, gensteps []qcerenkov.Genstep, media *qcerenkov.Media, lookup string, opts qcerenkov.Options) (exhausted uint64, err error) {
	event, err := qcerenkov.NewEvent(t.Device, gensteps, media, qcerenkov.EventOptions{Lookup: indexLookups[lookup], SkipOther: true})
	if err != nil {
		return 0, err
	}
	defer event.Close()
	n, err := event.Count(opts)
	if err != nil {
		return 0, err
	}
	return event.GenerateInto(t.Context, conformance.Output[sphoton.Photon](t, "photons", int(n)), opts)
}

func cerenkovCases(l *loader) (cases []conformance.Case) {
	gensteps, _ := l.array("cerenkov_genstep.npy")
	heads, _ := l.array("cerenkov_head.npy")
	bnd, _ := l.array("cerenkov_bnd.npy")
	media, err := qcerenkov.NewMedia(bnd, 761, qcerenkov.Domain{})
	l.note("cerenkov_bnd.npy", err)
	recordedExhausted := []uint64{56, 49, 55, 58} // see testdata/README.md
	for i, e := range l.entries("cerenkov.json") {
		cases = append(cases, recordedCase("cerenkov_"+e.Lookup, fmt.Sprint("recorded-", i), func(t *conformance.Trial) error {
			exhausted, err := runCerenkov(t, memview.As[qcerenkov.Genstep](gensteps), media, e.Lookup, qcerenkov.Options{Seed: e.Seed, Offset: e.Offset})
			if err == nil && exhausted != recordedExhausted[i] {
				return fmt.Errorf("%d photons used up their tries, but the recording has %d", exhausted, recordedExhausted[i])
			}
			return err
		}, &conformance.Recording{SHA256: []string{e.SHA256}, Head: memview.As[[64 * 64]byte](heads)[i][:]}))
	}
	for _, lookup := range []string{"exact", "texture"} {
		cases = append(cases, seeded("cerenkov_"+lookup, "random", 8, func(t *conformance.Trial) error { return runRandomEvent(t, lookup) })...)
	}
	return cases
}

var mediaWidths = []int{1, 39, 761, 9000}

func drawMedia(t *conformance.Trial, width, boundaries int) (*qcerenkov.Media, error) {
	domain := qcerenkov.Domain{Low: drawBetween(t, 50, 300), Step: oneOf(t, 1, drawBetween(t, 0.05, 20))}
	return qcerenkov.NewMedia(fill(boundaries*8*width*4, func() float32 { return drawBetween(t, 1.3, 1.5) }), width, domain)
}

// runRandomEvent has wavelengths outside the table, empty and skipped gensteps, and ids across 2^32.
func runRandomEvent(t *conformance.Trial, lookup string) error {
	width, boundaries := oneOf(t, mediaWidths...), 1+t.Rand.IntN(2)
	media, err := drawMedia(t, width, boundaries)
	if err != nil {
		return err
	}
	gensteps := []qcerenkov.Genstep{{Gentype: 5, NumPhoton: oneOf(t, 0, math.MaxUint32-t.Rand.Uint32N(500))}}
	most, ids := oneOf[uint32](t, 2, 40, 300), uint64(gensteps[0].NumPhoton)
	for range drawSize(t, 60000/int(most)) {
		g := qcerenkov.Genstep{
			Gentype: oneOf[uint32](t, 15, 18, 18, 18, 5), MatLine: t.Rand.Uint32N(uint32(4 * boundaries)), NumPhoton: t.Rand.Uint32N(most + 1),
			Pos: drawVector(t, 900), Time: drawBetween(t, 0, 50), Delta: drawDirection(t), Length: drawBetween(t, 0, 9),
			SpeedBefore: drawBetween(t, 200, 299), SpeedAfter: drawBetween(t, 200, 299), BetaInverse: drawBetween(t, 1, 1.29),
			Wavelength: [2]float32{drawBetween(t, 30, 400), drawBetween(t, 400, 1500)}, MaxSin2: oneOf(t, 0, drawBetween(t, 0.2, 0.6), drawBetween(t, 0.2, 0.6), 9),
			MeanPhotons: [2]float32{oneOf(t, 0, drawBetween(t, 0, 30)), oneOf(t, 0, drawBetween(t, 0, 30))},
		}
		gensteps, ids = append(gensteps, g), ids+uint64(g.NumPhoton)
	}
	own := ids - uint64(gensteps[0].NumPhoton)
	opts := qcerenkov.Options{Seed: t.Rand.Uint64(), Offset: drawPosition(t), First: oneOf(t, 0, ids-t.Rand.Uint64N(own+1))}
	opts.Count = ids - opts.First - t.Rand.Uint64N(min(own, ids-opts.First)/2+1)
	exhausted, err := runCerenkov(t, gensteps, media, lookup, opts)
	conformance.Record(t, "exhausted count", exhausted)
	return err
}
