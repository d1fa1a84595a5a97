package qcerenkov_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/interp"
	"gonum.org/v1/gonum/spatial/r3"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/lockstep/lockstep"
	"github.com/lockstep/lockstep/internal/memory/memview"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/qcerenkov"
)

var (
	falling = []qcerenkov.IndexSample{{Wavelength: 250, Index: 1.40}, {Wavelength: 400, Index: 1.35}, {Wavelength: 700, Index: 1.32}}
	// Two peaks, so that at 1/β = 1.5 there are two separate bands of light.
	peaked = []qcerenkov.IndexSample{{Wavelength: 150, Index: 1.45}, {Wavelength: 200, Index: 1.7}, {Wavelength: 260, Index: 1.42}, {Wavelength: 330, Index: 1.6}, {Wavelength: 600, Index: 1.44}}
)

// checkPhysics holds a track along z to the Cerenkov angle and to Frank and Tamm.
func checkPhysics(t *testing.T, table []qcerenkov.IndexSample, beta float64, lookup qcerenkov.IndexLookup) {
	var curve interp.PiecewiseLinear // in energy
	var energies, indices []float64
	for _, s := range slices.Backward(table) {
		energies, indices = append(energies, 1/s.Wavelength), append(indices, s.Index)
	}
	Must(0, curve.Fit(energies, indices))
	sin2 := func(energy float64) float64 { return max(0, 1-math.Pow(beta*curve.Predict(energy), -2)) }

	material := Must(qcerenkov.NewMaterial(table, [2]float64{}))
	length := 200000 / material.Yield(beta, 1)
	gensteps := Must(material.Gensteps(qcerenkov.Track{Beta: beta, Length: length}))
	result := Must(newEvent(t, Open(t, "auto"), gensteps, material.Media(), qcerenkov.EventOptions{Lookup: lookup}).Generate(t.Context(), qcerenkov.Options{Seed: 1}))

	const bins = 40
	low, high := 1/float64(gensteps[0].Wavelength[1]), 1/float64(gensteps[0].Wavelength[0])
	counts, unphysical := make([]float64, bins), uint64(0)
	for _, p := range result.Photons {
		energy, mom, pol := 1/float64(p.Wavelength), wide(p.Mom), wide(p.Pol)
		if math.Abs(r3.Norm(mom)-1) > 1e-6 || math.Abs(r3.Norm(pol)-1) > 1e-6 {
			unphysical++
			continue
		}
		// The table is resampled at every nm, which rounds off its corners.
		if want := 1 / (beta * curve.Predict(energy)); math.Abs(mom.Z-want) > 5e-3 || math.Abs(r3.Dot(mom, pol)) > 1e-6 {
			t.Fatalf("%+v: want cos θ = %v, and mom at right angles to pol", p, want)
		}
		if z := float64(p.Pos[2]); z < 0 || z > length*1.000001 || math.Abs(float64(p.Time)*beta*299.792458-z) > 1e-5*length {
			t.Fatalf("%+v is not on the track", p)
		}
		counts[min(max(int((energy-low)/(high-low)*bins), 0), bins-1)]++
	}
	if unphysical > result.Exhausted {
		t.Errorf("%d photons are not of unit length, but only %d were reported", unphysical, result.Exhausted)
	}

	total := quad.Fixed(sin2, low, high, 20000, nil, 0)
	if want := 2 * math.Pi / 137.036 * 1e6 * total * length; math.Abs(want/float64(len(result.Photons))-1) > 0.01 {
		t.Errorf("%d photons, but Frank-Tamm gives %.0f", len(result.Photons), want)
	}
	var observed, expected []float64
	for i, n := range counts {
		left := low + float64(i)*(high-low)/bins
		if share := quad.Fixed(sin2, left, left+(high-low)/bins, 500, nil, 0) / total; share > 1e-4 {
			observed, expected = append(observed, n), append(expected, share*float64(uint64(len(result.Photons))-unphysical))
		}
	}
	chi2 := stat.ChiSquare(observed, expected)
	p := distuv.ChiSquared{K: float64(len(observed) - 1)}.Survival(chi2)
	if t.Logf("β = %.4f: chi-square %.1f in %d bins, p = %.3f; %d exhausted", beta, chi2, len(observed), p, result.Exhausted); !(p > 0.001) {
		t.Error("the spectrum is not Frank and Tamm's")
	}
}

func wide(v [3]float32) r3.Vec { return r3.Vec{X: float64(v[0]), Y: float64(v[1]), Z: float64(v[2])} }

func TestPhysics(t *testing.T) {
	checkPhysics(t, falling, 0.999, qcerenkov.ExactLookup)
	checkPhysics(t, falling, 0.75, qcerenkov.TextureLookup)
	checkPhysics(t, peaked, 1/1.5, qcerenkov.ExactLookup)
}

// LOCKSTEP_INDEX_TABLES names tables of your own to check too, split as in PATH.
func TestPhysicsOfGivenTables(t *testing.T) {
	paths := filepath.SplitList(os.Getenv("LOCKSTEP_INDEX_TABLES"))
	if len(paths) == 0 {
		t.Skip("not run: LOCKSTEP_INDEX_TABLES is not set")
	}
	for _, path := range paths {
		table := Must(qcerenkov.ReadIndex(bytes.NewReader(Must(os.ReadFile(path))), qcerenkov.IndexOptions{})).Samples
		checkPhysics(t, table, 0.999, qcerenkov.ExactLookup)
		checkPhysics(t, table, 0.8, qcerenkov.TextureLookup)
	}
}

// The digest freezes the bits, for every architecture and every later release.
func TestTrackBitsAreFrozen(t *testing.T) {
	material := Must(qcerenkov.NewMaterial(peaked, [2]float64{170.3, 555.5}))
	track := qcerenkov.Track{Beta: 0.71, Length: 1e8 / 3, Charge: -2, Pos: [3]float64{0.1, 0.2, 0.3}, Dir: [3]float64{0.3, -0.7, 0.1}, Time: 0.7}
	gensteps := Must(material.Gensteps(track))
	event := newEvent(t, Open(t, "auto"), gensteps, material.Media(), qcerenkov.EventOptions{})
	photons := Must(event.Generate(t.Context(), qcerenkov.Options{First: event.IDs() - 5000})).Photons
	yield := []float64{material.Yield(0.71, 2)}
	if got := fmt.Sprintf("%x", sha256.Sum256(slices.Concat(memview.Bytes(yield), memview.Bytes(gensteps), memview.Bytes(photons)))); got != "611b22da199dda7c026c2a3603b4e027791d767bfba3b10355dcc6352746984c" {
		t.Errorf("%d gensteps and their photons have the digest %s", len(gensteps), got)
	}
}

func TestBadTracks(t *testing.T) {
	material := Must(qcerenkov.NewMaterial(falling, [2]float64{}))
	for cause, track := range map[string]qcerenkov.Track{
		"threshold in this material is 0.714": {Beta: 0.7, Length: 1}, "beta: 1.1": {Beta: 1.1, Length: 1}, "beta: NaN": {Beta: math.NaN(), Length: 1},
		"length: -1": {Beta: 1, Length: -1}, "limit is 2^48": {Beta: 1, Length: 1e17},
	} {
		_, err := material.Gensteps(track)
		Refused(t, err, cause)
	}
	_, err := Must(qcerenkov.NewMaterial(falling, [2]float64{100, 500})).Gensteps(qcerenkov.Track{Beta: 1, Length: 1})
	Refused(t, err, "band:")
}

func Example() {
	table, err := qcerenkov.ReadIndex(strings.NewReader("wavelength (nm),n\n400,1.33\n700,1.33\n"), qcerenkov.IndexOptions{})
	if err != nil {
		log.Fatal(err)
	}
	water, err := qcerenkov.NewMaterial(table.Samples, [2]float64{})
	if err != nil {
		log.Fatal(err)
	}
	gensteps, trackErr := water.Gensteps(qcerenkov.Track{Beta: 1, Length: 10})
	dev, openErr := lockstep.Open("auto")
	if err := errors.Join(trackErr, openErr); err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	event, err := qcerenkov.NewEvent(dev, gensteps, water.Media(), qcerenkov.EventOptions{})
	if err != nil {
		log.Fatal(err)
	}
	defer event.Close()
	result, err := event.Generate(context.Background(), qcerenkov.Options{})
	fmt.Printf("%d photons at cos θ = %.3f, %v\n", len(result.Photons), result.Photons[0].Mom[2], err)
	// Output: 214 photons at cos θ = 0.752, <nil>
}
