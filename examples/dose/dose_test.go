package main

import (
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/conformance"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/kerneltest"
	"github.com/lockstep/lockstep/reduce"
)

func TestEveryDeviceGivesTheSameBits(t *testing.T) {
	const photons = 300
	kerneltest.Check(t, followKernel, photons, func(c *conformance.Trial) doseArgs {
		p := withTumour()
		return doseArgs{
			Labels: conformance.Input(c, p.labels), Tissues: conformance.Input(c, p.tissues),
			Dose: conformance.Tally[float32](c, "dose", cells), Hits: conformance.List[hit](c, "hits", photons),
			Seed: c.Rand.Uint64(), First: 1<<32 - 100, Densest: 1.7, DetectorRadius: 3,
		}
	})
}

func shine(t *testing.T, p phantom, photons uint64) (dose []float64, hits []hit) {
	dev := Open(t, "auto")
	tally := Must(reduce.NewTally[float32](dev, "dose", cells))
	defer tally.Close()
	Must(0, p.shine(t.Context(), dev, tally, 1, 0, photons, func(more []hit) error {
		hits = append(hits, more...)
		return nil
	}))
	return Must(tally.Sums(t.Context())), hits
}

func TestWithoutScatteringItIsBeersLaw(t *testing.T) {
	const photons = 400_000
	p := withTumour()
	p.tissues[0].Scatters, p.tissues[1].Scatters = 0, 0
	dose, hits := shine(t, p, photons)
	left := float64(photons)
	for z := range side {
		voxel := (z*side+side/2)*side + side/2
		want := left * -math.Expm1(-float64(p.tissues[p.labels[voxel]].Absorbs))
		if math.Abs(dose[voxel]-want) > 4*math.Sqrt(want) {
			t.Errorf("at the depth %d the dose is %.0f, want %.0f", z, dose[voxel], want)
		}
		left, dose[voxel] = left-want, 0
	}
	if slices.Max(dose[:voxels]) != 0 || len(hits) > 0 || dose[photonsCell] != photons {
		t.Errorf("some light has left the beam, or %v photons were counted", dose[photonsCell])
	}
}

// A half-space that scatters evenly, with an albedo a, reflects 1 − H(1)·√(1 − a) of a beam, where H is Chandrasekhar's function.
func reflectance(albedo float64) float64 {
	const steps = 200
	h, cosine := slices.Repeat([]float64{1}, steps), func(k int) float64 { return (float64(k) + 0.5) / steps }
	at := func(mu float64) float64 {
		inverse := math.Sqrt(1 - albedo)
		for k := range h {
			inverse += albedo / 2 * cosine(k) * h[k] / (mu + cosine(k)) / steps
		}
		return 1 / inverse
	}
	for range 50 {
		for k := range h {
			h[k] = at(cosine(k))
		}
	}
	return 1 - at(1)*math.Sqrt(1-albedo)
}

func TestADeepPhantomReflectsWhatChandrasekharFound(t *testing.T) {
	const photons = 200_000
	dose, hits := shine(t, phantom{make([]uint8, voxels), []tissue{{Absorbs: 0.2, Scatters: 1.8}}, side / 2}, photons)
	var reflected, absorbed float64
	for _, h := range hits {
		reflected += float64(h.Weight) / photons
	}
	for _, inVoxel := range dose[:voxels] {
		absorbed += inVoxel / photons
	}
	if want := reflectance(0.9); math.Abs(reflected-want) > 2/math.Sqrt(photons) || math.Abs(reflected+absorbed-1) > 1e-4 {
		t.Errorf("%.4f is reflected and %.4f absorbed, want %.4f and the rest", reflected, absorbed, want)
	}
	if !slices.IsSortedFunc(hits, func(a, b hit) int { return int(a.Photon) - int(b.Photon) }) {
		t.Error("the hits are not in the order of their photons")
	}
}

func TestPartsMergeIntoTheBytesOfOneRun(t *testing.T) {
	dev, dir := Open(t, "auto"), t.TempDir()
	whole := job{photons: 10_001, parts: 1, seed: 5, output: filepath.Join(dir, "whole")}
	merged := job{photons: whole.photons, seed: 5, output: filepath.Join(dir, "merged")}
	Must(0, whole.do(t.Context(), dev, io.Discard))
	for part := range uint64(3) {
		merged.toMerge = append(merged.toMerge, filepath.Join(dir, fmt.Sprint(part)))
		Must(0, job{photons: whole.photons, part: part, parts: 3, seed: 5, output: merged.toMerge[part]}.do(t.Context(), Open(t, "cpu"), io.Discard))
	}
	Must(0, merged.do(t.Context(), dev, io.Discard))
	SameBits(t, Must(os.ReadFile(merged.output)), Must(os.ReadFile(whole.output)))

	parts := merged.toMerge
	for name, wrong := range map[string]job{
		"a part missing":       {photons: whole.photons, seed: 5, toMerge: parts[1:]},
		"one part for another": {photons: whole.photons, seed: 5, toMerge: []string{parts[0], parts[0], parts[2]}},
		"another seed":         {photons: whole.photons, seed: 6, toMerge: parts},
	} {
		if err := wrong.do(t.Context(), dev, io.Discard); err == nil || !strings.Contains(err.Error(), "one is missing") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
