package axpy

import (
	"errors"
	"testing"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/conformance"
	"github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/kerneltest"
)

func ramp(n int) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(i%1000) / 7
	}
	return values
}

func TestEveryDeviceGivesTheSameBits(t *testing.T) {
	for _, n := range []int{1, 1023, 1024, 1025, 5000} {
		kerneltest.Check(t, axpyKernel, n, func(c *conformance.Trial) axpyArgs {
			return axpyArgs{conformance.Input(c, ramp(n)), conformance.InOut(c, "y", ramp(n)), 0.3}
		})
	}
}

func BenchmarkAxpy(b *testing.B) {
	const passes = 8
	testdev.BesidePeers(b, "axpy", passes<<29, nil, func(b *testing.B, dev backend.Device, n int) (func() error, backend.Buffer[float32]) {
		values := ramp(n / passes)
		args := axpyArgs{testdev.Buffer(b, dev, values...), testdev.Buffer(b, dev, values...), 0.3}
		return func() (err error) {
			for range passes {
				err = errors.Join(err, axpyKernel.Run(b.Context(), dev, len(values), args))
			}
			return err
		}, args.Y
	})
}
