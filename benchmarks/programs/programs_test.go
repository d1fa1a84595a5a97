package programs

import (
	"reflect"
	"testing"

	"github.com/lockstep/lockstep/backend"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/kerneltest"
)

func outputsOn(dev backend.Device, scale scale, p program, runs int) map[string][]byte {
	trial := newTrial(dev, scale, p)
	defer trial.close()
	for range runs {
		trial.mustRun()
	}
	outputs := map[string][]byte{}
	for _, o := range trial.outputs {
		outputs[o.name] = Values(o.onDevice)
	}
	return outputs
}

// The devices run each program twice, since the benchmarks count on its doing the same job again.
func TestEveryDeviceGivesTheSameBits(t *testing.T) {
	runner := Must(kerneltest.OpenRunner())
	defer runner.Close()
	for _, p := range programs {
		t.Run(p.name, func(t *testing.T) {
			want := outputsOn(runner, forTests, p, 1)
			Each(t, func(t *testing.T, dev backend.Device) {
				if !reflect.DeepEqual(outputsOn(dev, forTests, p, 2), want) {
					t.Error("the bits differ from those of the PTX runner")
				}
			})
		})
	}
}

// Only a run that fills a GPU takes a kernel's coarse version.
func TestAGPUGivesTheBitsOfACPUAtFullSize(t *testing.T) {
	gpu := Open(t, "cuda")
	for _, p := range programs {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			if !reflect.DeepEqual(outputsOn(gpu, forGPU, p, 1), outputsOn(Open(t, "cpu"), forGPU, p, 1)) {
				t.Error("the bits differ")
			}
		})
	}
}

func TestPlainGoDoesTheSameJob(t *testing.T) {
	for _, p := range programs {
		t.Run(p.name, func(t *testing.T) {
			trial := newTrial(Open(t, "cpu"), forTests, p)
			defer trial.close()
			if len(trial.outputs) == 0 {
				t.Fatal("the program has no output")
			}
			trial.mustRun()
			trial.plain()
			trial.plain()
			for _, o := range trial.outputs {
				if err := o.agreesWith(o.onHost); err != nil {
					t.Error(err)
				}
			}
		})
	}
}
