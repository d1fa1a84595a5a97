package cases

import (
	"fmt"

	"github.com/lockstep/lockstep/conformance"
	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/sphoton"
	"github.com/lockstep/lockstep/storch"
)

func runTorch(t *conformance.Trial, source storch.Source, opts storch.Options, n int) error {
	return storch.GenerateInto(t.Context, conformance.Output[sphoton.Photon](t, "photons", n), source, opts)
}

func torchCases(l *loader) (cases []conformance.Case) {
	gensteps, _ := l.array("torch_genstep.npy")
	heads, _ := l.array("torch_head.npy")
	for i, e := range l.entries("torch.json") {
		cases = append(cases, recordedCase("torch", "recorded-"+e.Name, func(t *conformance.Trial) error {
			source, err := storch.FromGenstep(memview.As[[24]float32](gensteps)[i])
			if err != nil {
				return err
			}
			return runTorch(t, source, storch.Options{Seed: e.Seed, Offset: e.Offset, First: e.First}, e.Count)
		}, &conformance.Recording{SHA256: []string{e.SHA256}, Head: memview.As[[16 * 64]byte](heads)[i][:]}))
	}
	for shape := storch.Disc; shape <= storch.Sphere; shape++ {
		cases = append(cases, conformance.Case{Kernel: "torch", Name: fmt.Sprint("edges-", shape), Run: func(t *conformance.Trial) error {
			for _, n := range edgeSizes {
				source, opts := drawTorch(t, shape, n)
				source.Radius = []float32{negativeZero, 1e-40, -3}[n%3]
				if err := runTorch(t, source, opts, n); err != nil {
					return err
				}
			}
			return nil
		}})
		cases = append(cases, seeded("torch", fmt.Sprint("random-", shape), 3, func(t *conformance.Trial) error {
			n := drawSize(t, 1<<15)
			source, opts := drawTorch(t, shape, n)
			return runTorch(t, source, opts, n)
		})...)
	}
	return cases
}

func drawTorch(t *conformance.Trial, shape storch.Shape, n int) (storch.Source, storch.Options) {
	s := storch.Source{
		Shape: shape, Pos: oneOf(t, drawVector(t, 1000), [3]float32{negativeZero, negativeZero, 0}), Time: drawBetween(t, 0, 9), Mom: drawDirection(t),
		Wavelength: drawBetween(t, 200, 800), Radius: drawBetween(t, -50, 50), Distance: drawBetween(t, -2, 2),
		Zenith: [2]float32{drawBetween(t, 0, 0.4), drawBetween(t, 0.5, 1)}, Azimuth: [2]float32{drawBetween(t, 0, 0.4), drawBetween(t, 0.5, 2)},
	}
	if shape != storch.SphereMarsaglia {
		s.Azimuth = oneOf(t, s.Azimuth, [2]float32{16809, -16000}, [2]float32{1, 0})
	}
	opts := storch.Options{Seed: t.Rand.Uint64(), Offset: drawPosition(t), Event: t.Rand.Uint64N(3), First: drawPosition(t)}
	if shape == storch.Line || shape == storch.Circle || shape == storch.Rectangle {
		s.NumPhoton = oneOf(t, uint64(n), 1<<32-8, uint64(n)+t.Rand.Uint64N(1<<31))&^3 + 4
		spare := s.NumPhoton - uint64(n)
		opts.First = oneOf(t, spare, spare/2, t.Rand.Uint64N(spare))
	}
	return s, opts
}
