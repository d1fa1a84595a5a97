package cases

import (
	"bytes"
	"context"
	"errors"
	"iter"
	"math"
	"os"
	"runtime"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/lockstep/lockstep"
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/cpu"
	"github.com/lockstep/lockstep/conformance"
	"github.com/lockstep/lockstep/conformance/cases/internal/special"
	"github.com/lockstep/lockstep/internal/memory/memview"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/storch"
)

func TestEveryCPUPath(t *testing.T) {
	report := Must(conformance.Run(t.Context(), Must(All()), conformance.Options{Device: "cpu", Seed: 1}))
	for _, name := range []string{"cpu:portable", "cpu:avx2", "cpu:avx512", "cpu:neon"} {
		t.Run(name, func(t *testing.T) {
			Open(t, name) // which skips a path that this machine lacks
			checked := 0
			for _, result := range report.Results {
				if result.Device == name && result.Failure != "" {
					t.Error(result.Failure)
				} else if result.Device == name {
					checked += result.Runs
				}
			}
			if checked != len(Must(All())) {
				t.Errorf("%d cases passed", checked)
			}
		})
	}
}

// Run splits the ranges, so this is the check of the long ones that real runs have.
func TestTheFastestPathOnWholeRanges(t *testing.T) {
	dev := Open(t, "cpu")
	for _, c := range Must(All()) {
		if c.Recorded != nil {
			Must(0, conformance.Compare(t.Context(), dev, dev, 0, c))
		}
	}
}

func TestContract(t *testing.T) {
	Each(t, func(t *testing.T, dev backend.Device) {
		if err := conformance.TestDevice(t.Context(), func() (backend.Device, error) { return lockstep.Open(dev.Info().Name) }); err != nil {
			t.Error(err)
		}
	})
}

func TestTextureModelOnTenMillionSamples(t *testing.T) {
	gpu, cpu := Open(t, "cuda"), Open(t, "cpu")
	const tables = 10_000_000/samplesPerTable + 1
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, c := range slices.Concat(seeded("sampleFloat", "many", tables, runRandomSamples[float32]), seeded("sampleFloat4", "many", tables, runRandomSamples[[4]float32])) {
		group.Go(func() error { return conformance.Compare(t.Context(), gpu, cpu, 7, c) })
	}
	if err := group.Wait(); err != nil {
		t.Error(err)
	}
}

func TestMathOnAllInputs(t *testing.T) {
	if os.Getenv("LOCKSTEP_EXHAUSTIVE") == "" {
		t.Skip("not run: use make exhaustive")
	}
	gpu := Open(t, "cuda")
	for function, f := range mathFunctions {
		t.Run(f.name, func(t *testing.T) {
			sameOnAllInputs(t, gpu, Open(t, "cpu"), func(ctx context.Context, dst backend.Buffer[float32], first uint64) error {
				return mathKernel.Run(ctx, dst.Device(), dst.Len(), mathArgs{dst, uint32(function), uint32(first), 1})
			})
		})
	}
	// Portable code calls package cumath, and vector code has a model of its own.
	for function, name := range special.Names {
		for _, path := range cpu.Paths() {
			t.Run(name+"/"+string(path), func(t *testing.T) {
				sameOnAllInputs(t, gpu, Open(t, "cpu:"+string(path)), func(ctx context.Context, dst backend.Buffer[float32], first uint64) error {
					return special.Evaluate(ctx, dst, function, uint32(first), 1)
				})
			})
		}
	}
}

func sameOnAllInputs(t *testing.T, gpu, model backend.Device, fill backend.Fill[float32]) {
	const batch = 1 << 23
	next, stop := iter.Pull2(backend.Batches(t.Context(), model, 1<<32, batch, fill, backend.FillAhead()))
	defer stop()
	done := 0
	for got, err := range backend.Batches(t.Context(), gpu, 1<<32, batch, fill, backend.FillAhead()) {
		want, wantErr, _ := next()
		if err = errors.Join(err, wantErr); err != nil {
			t.Fatal(err)
		}
		if !bytes.Equal(memview.Bytes(got), memview.Bytes(want)) {
			i := 0
			for math.Float32bits(got[i]) == math.Float32bits(want[i]) {
				i++
			}
			t.Fatalf("%#08x gives %#08x on the GPU, but %#08x on the CPU", done+i, math.Float32bits(got[i]), math.Float32bits(want[i]))
		}
		done += len(got)
	}
	t.Logf("equal on %d inputs", done)
}

func TestSixtyFourGoroutinesShareADevice(t *testing.T) {
	for _, name := range []string{"cuda", "cpu"} {
		t.Run(name, func(t *testing.T) {
			witness, source := Open(t, name), storch.DefaultSource()
			source.NumPhoton = 5000
			want := Must(storch.Generate(t.Context(), Open(t, "cpu:portable"), source, storch.Options{}))
			share := func() {
				dev := Must(lockstep.Open(name))
				var group errgroup.Group
				for i := range 64 {
					group.Go(func() error {
						for range 3 {
							runtime.GC()
							got := want[:0:0]
							for batch, err := range storch.Batches(t.Context(), dev, source, storch.Options{BatchSize: 100 * (i + 1)}) {
								if got = append(got, batch...); err != nil {
									return err
								}
							}
							if !bytes.Equal(memview.Bytes(got), memview.Bytes(want)) {
								return errors.New("the bytes differ")
							}
						}
						return nil
					})
				}
				if err := group.Wait(); err != nil || Must(dev.Usage()).Allocated != 0 {
					t.Error(err, Must(dev.Usage()))
				}
				if err := dev.Close(); err != nil {
					t.Error(err)
				}
			}
			share() // the driver keeps some memory from its first use
			before := Must(witness.Usage()).Free
			share()
			if after := Must(witness.Usage()).Free; after < before {
				t.Errorf("%d bytes of device memory were lost", before-after)
			}
		})
	}
}
