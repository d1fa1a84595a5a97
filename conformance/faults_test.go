package conformance

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/lockstep/lockstep"
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/cpu"
	"github.com/lockstep/lockstep/internal/fillkernel"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
)

var filling = Case{Kernel: "fill", Run: func(t *Trial) error { return fillkernel.Fill(t.Context, Output[uint32](t, "words", 9), 1) }}

func TestAKernelThatWritesNothingOnBothSidesFails(t *testing.T) {
	dev := Open(t, "cpu")
	err := Compare(t.Context(), dev, dev, 0, Case{Kernel: "idle", Run: func(t *Trial) error { Output[uint32](t, "values", 3); return nil }})
	if m, ok := errors.AsType[*Mismatch](err); !ok || m.Fault != Unwritten || m.Wrong != 3 {
		t.Errorf("got %v", err)
	}
	if err := Compare(t.Context(), dev, dev, 0, Case{Kernel: "empty", Run: func(*Trial) error { return nil }}); err == nil {
		t.Error("a case with no output passed")
	}
}

func TestReadingAnOutputBeforeWritingItIsExplained(t *testing.T) {
	dev := Open(t, "cpu")
	increment := twinCase("increment", "", 9, func(r backend.Range, words []uint32) {
		for i := r.Lo; i < r.Hi; i++ {
			words[i]++
		}
	})
	if err := Compare(t.Context(), dev, dev, 0, increment); !strings.Contains(fmt.Sprint(err), "reads an Output before it is written") {
		t.Errorf("got %v", err)
	}
	runs := uint32(0)
	drifting := Case{Kernel: "drift", Run: func(t *Trial) error {
		runs++
		return fillkernel.Fill(t.Context, Output[uint32](t, "words", 9), runs)
	}}
	if err := Compare(t.Context(), dev, dev, 0, drifting); err == nil || strings.Contains(err.Error(), "reads an Output") {
		t.Errorf("got %v", err)
	}
}

func TestAWrongReferenceCannotHideBehindItself(t *testing.T) {
	c := filling
	c.Recorded = &Recording{SHA256: []string{"other"}}
	report := Must(Run(t.Context(), []Case{c}, Options{Device: "cpu"}))
	if m, ok := errors.AsType[*Mismatch](report.Err()); !ok || m.Fault != NotAsRecorded || !strings.Contains(report.String(), "1 FAILED") {
		t.Errorf("got %v\n%v", report.Err(), report)
	}
}

type dirtyMemory struct{ backend.Driver }

func (d dirtyMemory) Alloc(bytes int) (backend.Memory, error) {
	memory, err := d.Driver.Alloc(bytes)
	if err == nil {
		*(*byte)(memory.Host) = 1
	}
	return memory, err
}

func TestTheContractCatchesABadBackend(t *testing.T) {
	err := TestDevice(t.Context(), func() (backend.Device, error) {
		return backend.NewDevice(dirtyMemory{Must(cpu.NewDriver(cpu.Options{}))}), nil
	})
	if !strings.Contains(fmt.Sprint(err), "transfers: a buffer holds [1 0 0 0 0 0]") {
		t.Errorf("got %v", err)
	}
}

func TestCheckNeverPassesWithoutAGPU(t *testing.T) {
	if _, err := lockstep.Devices(); err == nil {
		t.Skip("not run: this machine has a GPU")
	}
	t.Setenv("LOCKSTEP_REQUIRE_GPU", "")
	if err := Check(t.Context(), filling); !errors.Is(err, ErrNotRun) {
		t.Errorf("got %v, want ErrNotRun", err)
	}
	t.Setenv("LOCKSTEP_REQUIRE_GPU", "1")
	if err := Check(t.Context(), filling); errors.Is(err, ErrNotRun) || !errors.Is(err, backend.ErrUnavailable) {
		t.Errorf("got %v, want a failure", err)
	}
}
