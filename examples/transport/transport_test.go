package main

import (
	"math"
	"testing"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/cpu"
	"github.com/lockstep/lockstep/conformance"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/kerneltest"
)

func TestEveryDeviceGivesTheSameBits(t *testing.T) {
	kerneltest.CheckCases(t, conformance.Case{Kernel: stepKernel.Name(), Run: func(c *conformance.Trial) error {
		seen, err := example.flash(c.Context, c.Device, 3000)
		conformance.Record(c, "times", Must(seen.times.MarshalBinary())...)
		conformance.Record(c, "latest", seen.latest)
		conformance.Record(c, "histogram", append(seen.histogram[:], seen.late)...)
		return err
	}})
}

func TestWithoutScatteringItIsBeersLaw(t *testing.T) {
	const n = 200_000
	black := example
	black.Albedo = 0
	seen := Must(black.flash(t.Context(), Open(t, "auto"), n))
	want := n * math.Exp(-float64(black.Radius/black.FreePath))
	if got := float64(seen.times.Count()); math.Abs(got-want) > 3*math.Sqrt(want) {
		t.Errorf("%v arrived, want about %.0f", got, want)
	}
	if straight := black.Radius / black.Speed; seen.times.Mean() != float64(straight) || seen.latest != straight || seen.histogram[2] != seen.times.Count() {
		t.Errorf("not all took %v ns: %+v", straight, seen)
	}
}

func TestWithoutAbsorptionNoPhotonIsLost(t *testing.T) {
	const n = 50_000
	white := example
	white.Albedo = 1
	seen := Must(white.flash(t.Context(), Open(t, "auto"), n))
	counted := seen.late
	for _, count := range seen.histogram {
		counted += count
	}
	if seen.times.Count() != n || counted != n || seen.late == 0 {
		t.Errorf("%d arrived, and the histogram has %d, of which %d are late", seen.times.Count(), counted, seen.late)
	}
}

type downloadMeter struct {
	backend.Driver
	bytes int
}

func (m *downloadMeter) Download(dst []byte, src backend.Address) error {
	m.bytes += len(dst)
	return m.Driver.Download(dst, src)
}

func TestOnlyTotalsLeaveTheDevice(t *testing.T) {
	const n = 200_000
	meter := &downloadMeter{Driver: Must(cpu.NewDriver(cpu.Options{}))}
	dev := backend.NewDevice(meter)
	defer dev.Close()
	Must(example.flash(t.Context(), dev, n))
	if meter.bytes > n {
		t.Errorf("%d bytes were downloaded, for %d photons", meter.bytes, n)
	}
}

func Example() {
	main()
	// Output:
	// 540473 of 1000000 photons arrived, after 12.8528 ns on average and 86.2 at most
	// from  0 ns: 0
	// from  4 ns: 0
	// from  8 ns: 326861
	// from 12 ns: 107441
	// from 16 ns: 52460
	// from 20 ns: 26830
	// from 24 ns: 13289
	// from 28 ns: 6710
	// from 32 ns: 3375
	// from 36 ns: 1744
	// from 40 ns: 1763
}
