package kerneltest_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/conformance"
	"github.com/lockstep/lockstep/internal/testsupport/specimens"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/kerneltest"
	"github.com/lockstep/lockstep/storch"
)

func runner(t *testing.T) backend.Device {
	dev := Must(kerneltest.OpenRunner())
	t.Cleanup(func() { dev.Close() })
	return dev
}

func TestEachPairOfUsesOfOneElement(t *testing.T) {
	dev := runner(t)
	shared, out := Buffer[uint32](t, dev, 0, 0), Buffer(t, dev, make([]uint32, 1000)...)
	for first := specimens.Nothing; first <= specimens.Max; first++ {
		for second := specimens.Nothing; second <= specimens.Max; second++ {
			args := specimens.ShareArgs{A: shared, B: shared, Out: out, UseA: first, UseB: second}
			err := specimens.ShareKernel.Run(t.Context(), dev, 1000, args)
			allowed := first == specimens.Nothing || second == specimens.Nothing || first == second
			named := errors.Is(err, backend.ErrKernel) && strings.Contains(err.Error(), "race for A[0]: item 300 ") && strings.Contains(err.Error(), "races.go:")
			if allowed && err != nil || !allowed && !named {
				t.Errorf("uses %d and %d: %v", first, second, err)
			}
			args.B = Must(shared.Slice(1, 2))
			Must(0, specimens.ShareKernel.Run(t.Context(), dev, 1000, args))
		}
	}
}

func TestARaceBetweenTheItemsOfOneThread(t *testing.T) {
	dev := runner(t)
	whole := Buffer(t, dev, make([]uint32, 1024+256)...)
	from, to := Must(whole.Slice(0, 1024)), Must(whole.Slice(256, 1024+256))
	if err := specimens.ShiftKernel.Run(t.Context(), dev, 1024, specimens.ShiftArgs{From: from, To: to}); !strings.Contains(fmt.Sprint(err), "item 511 reads it") {
		t.Error(err)
	}
	Must(0, specimens.ShiftKernel.Run(t.Context(), dev, 1024, specimens.ShiftArgs{From: from, To: from}))
}

func TestHandWrittenKernelsRunAsTheirTwins(t *testing.T) {
	got := Must(storch.Generate(t.Context(), runner(t), storch.DefaultSource(), storch.Options{Seed: 3}))
	SameBits(t, got, Must(storch.Generate(t.Context(), Open(t, "cpu"), storch.DefaultSource(), storch.Options{Seed: 3})))
}

// The check runs in a process of its own, which has no GPU, so that its verdict can be read.
func TestWhatTheCheckSays(t *testing.T) {
	if items := os.Getenv("LOCKSTEP_TEST_ITEMS"); items != "" {
		kerneltest.Check(t, specimens.CountKernel, len(items), func(c *conformance.Trial) specimens.CountArgs {
			return specimens.CountArgs{Out: conformance.Output[uint32](c, "numbers", 3)}
		})
		return
	}
	NeedGo(t)
	for _, c := range []struct {
		items, required, says string
		passes                bool
	}{
		{"...", "", "no GPU was used", true},
		{"...", "1", "CUDA is not available", false},
		{"..", "", "numbers item 2 was not written", false},
		{"....", "", "item 3: index out of range at specimens.go:", false},
	} {
		cmd := exec.Command(Must(os.Executable()), "-test.v", "-test.run", t.Name())
		cmd.Env = append(os.Environ(), "LOCKSTEP_TEST_ITEMS="+c.items, "LOCKSTEP_REQUIRE_GPU="+c.required, "CUDA_VISIBLE_DEVICES=")
		if output, err := cmd.CombinedOutput(); (err == nil) != c.passes || !strings.Contains(string(output), c.says) {
			t.Errorf("want %q: %v\n%s", c.says, err, output)
		}
	}
}
