package bench

import (
	"testing"

	"github.com/lockstep/lockstep/backend"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
)

func TestEveryBenchmarkRunsAndFreesItsMemory(t *testing.T) {
	Each(t, func(t *testing.T, dev backend.Device) {
		for _, b := range All() {
			job, rig, err := b.Prepare(t.Context(), dev, MinSize)
			if err == nil {
				err = job.Run()
			}
			if rig.Close(); err != nil || job.Items == 0 {
				t.Errorf("%s: %d items, %v", b.Name, job.Items, err)
			}
		}
	})
}

// For profiling: go test -bench 'Kernels/cpu/torch/disc' -cpuprofile cpu.out ./cmd/lockstep/internal/bench
func BenchmarkKernels(b *testing.B) {
	for _, device := range []string{"cuda", "cpu"} {
		b.Run(device, func(b *testing.B) {
			dev := Open(b, device)
			for _, benchmark := range All() {
				b.Run(benchmark.Name, func(b *testing.B) {
					job, rig, err := benchmark.Prepare(b.Context(), dev, DefaultSize(dev.Info()))
					defer rig.Close()
					for b.SetBytes(int64(job.Bytes)); err == nil && b.Loop(); {
						err = job.Run()
					}
					if err != nil {
						b.Fatal(err)
					}
				})
			}
		})
	}
}
