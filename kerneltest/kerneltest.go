// Package kerneltest checks, in a test, that a kernel gives the same bits on every device.
//
// It needs no GPU: its PTX runner executes the GPU's half of a generated kernel,
// and finds items that race. It uses a GPU too if there is one.
package kerneltest

import (
	"errors"
	"testing"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/cpu"
	"github.com/lockstep/lockstep/conformance"
)

// Check runs n items of a kernel on the PTX runner, on each CPU path and on the
// first GPU, and fails the test at the first item and field that differ.
// The function args is called for each device. It makes the buffers with
// conformance.Input, Output, InOut, Tally and List, which say what is compared.
//
// Without a GPU the subtest cuda is skipped and says so, or with LOCKSTEP_REQUIRE_GPU=1 the test fails.
func Check[A any](t *testing.T, kernel *backend.Kernel[A], n int, args func(c *conformance.Trial) A) {
	t.Helper()
	CheckCases(t, conformance.Case{Kernel: kernel.Name(), Run: func(c *conformance.Trial) error {
		return kernel.Run(c.Context, c.Device, n, args(c))
	}})
}

// CheckCases is Check for a kernel on a grid, and for work of several runs or kernels.
func CheckCases(t *testing.T, cases ...conformance.Case) {
	t.Helper()
	// A race comes first, since it would show elsewhere only as a difference, or by chance.
	if err := compareOnRunner(t, cases); err != nil {
		t.Error(err)
		return
	}
	switch err := conformance.Check(t.Context(), cases...); {
	case errors.Is(err, conformance.ErrNotRun):
		t.Run("cuda", func(t *testing.T) {
			t.Skipf("no GPU was used; generated kernels ran on the PTX runner, and hand-written ones only as their twins: %v", err)
		})
	case err != nil:
		t.Error(err)
	}
}

func compareOnRunner(t *testing.T, cases []conformance.Case) error {
	runner, err := OpenRunner()
	if err != nil {
		return err
	}
	defer runner.Close()
	reference, err := cpu.Open(cpu.Options{Path: backend.Portable})
	if err != nil {
		return err
	}
	defer reference.Close()
	return conformance.Compare(t.Context(), runner, reference, 0, cases...)
}
