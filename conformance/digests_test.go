package conformance

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lockstep/lockstep"
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/cpu"
	"github.com/lockstep/lockstep/internal/kernelabi/layout"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
)

type wordArgs struct{ Out backend.Buffer[uint32] }

// twinCase runs a twin that has no real PTX, into the second of two outputs.
func twinCase(name, ptx string, n int, twin func(r backend.Range, out []uint32)) Case {
	entry := "\n.entry " + layout.Entry("twin", layout.Of[wordArgs]()) + "("
	kernel := backend.NewKernel("twin", entry+ptx, func(r backend.Range, a *wordArgs) { twin(r, a.Out.Data()) })
	return Case{Kernel: "twin", Name: name, Run: func(t *Trial) error {
		Record(t, "seeded", t.Rand.Uint64())
		return kernel.Run(t.Context, t.Device, n, wordArgs{Output[uint32](t, "words", n)})
	}}
}

func times(factor uint32) func(backend.Range, []uint32) {
	return func(r backend.Range, out []uint32) {
		for i := r.Lo; i < r.Hi; i++ {
			out[i] = factor * uint32(i)
		}
	}
}

func TestATwinThatDependsOnItsRangesFails(t *testing.T) {
	for name, twin := range map[string]func(r backend.Range, out []uint32){
		"carries a value": func(r backend.Range, out []uint32) {
			sum := uint32(0)
			for i := r.Lo; i < r.Hi; i++ {
				sum++
				out[i] = sum
			}
		},
		"reads the item before": func(r backend.Range, out []uint32) {
			for i := r.Lo; i < r.Hi; i++ {
				out[i] = 1
				if i > 0 && out[i-1] == 1 {
					out[i] = 2
				}
			}
		},
		"counts from its start": func(r backend.Range, out []uint32) {
			for i := r.Lo; i < r.Hi; i++ {
				out[i] = uint32(i-r.Lo) % 2
			}
		},
	} {
		for _, n := range []int{2, 3, 100, 4096} {
			c := twinCase(name, "", n, twin)
			errs := []error{Must(Run(t.Context(), []Case{c}, Options{Device: "cpu:portable"})).Err()}
			if n > 3 {
				errs = append(errs, Compare(t.Context(), Open(t, "cpu:portable"), Open(t, "cpu:portable"), 0, c))
			}
			for _, err := range errs {
				if _, ok := errors.AsType[*Mismatch](err); !ok || !strings.Contains(err.Error(), "depends on the order") {
					t.Errorf("%s, with %d items: got %v", name, n, err)
				}
			}
		}
	}
}

func TestDigestsWithoutAGPU(t *testing.T) {
	if _, err := lockstep.Devices(); err == nil {
		t.Skip("not run: this machine has a GPU, which these kernels have no PTX for")
	}
	t.Setenv("LOCKSTEP_REQUIRE_GPU", "")
	ctx, path := t.Context(), filepath.Join(t.TempDir(), "testdata", "digests.json")
	record := func(cases ...Case) error { return recordOn(ctx, Must(cpu.NewDriver(cpu.Options{})), path, cases) }
	a, b := twinCase("a", "", 99, times(3)), twinCase("b", "", 9, times(5))
	if err := RecordDigests(ctx, path, a); !errors.Is(err, backend.ErrUnavailable) {
		t.Errorf("with no GPU: %v", err)
	}
	Refused(t, CheckDigests(ctx, path, a), "RecordDigests makes it")
	Must(0, record(a))
	Refused(t, CheckDigests(ctx, path, a, b), "no digests of twin/b")
	Refused(t, record(b, b), "two cases")
	Must(0, record(b))
	Must(0, CheckDigests(ctx, path, a, b))

	wrong, ok := errors.AsType[*Mismatch](CheckDigests(ctx, path, twinCase("a", "", 99, times(4))))
	if !ok || wrong.Fault != NotAsRecorded || wrong.Output != "words" {
		t.Errorf("a wrong twin: %v", wrong)
	}
	fewer := Case{Kernel: "twin", Name: "a", Run: func(t *Trial) error { Record(t, "seeded", t.Rand.Uint64()); return nil }}
	if err := CheckDigests(ctx, path, fewer); err == nil || !strings.Contains(err.Error(), "1 output(s), but 2") {
		t.Errorf("a lost output: %v", err)
	}
	if err := CheckDigests(ctx, path, twinCase("a", "other code", 99, times(3))); !errors.Is(err, ErrNotRun) {
		t.Errorf("new PTX: %v", err)
	}
	if idle, ok := errors.AsType[*Mismatch](record(twinCase("a", "", 9, func(backend.Range, []uint32) {}))); !ok || idle.Fault != Unwritten {
		t.Errorf("a kernel that writes nothing: %v", idle)
	}
	Must(0, os.WriteFile(path, []byte(`{"other": 1}`), 0o644))
	Refused(t, record(a), "not a file of digests")
}

func TestDigestsOnAGPU(t *testing.T) {
	Open(t, "cuda")
	path := filepath.Join(t.TempDir(), "digests.json")
	Must(0, RecordDigests(t.Context(), path, filling))
	Must(0, CheckDigests(t.Context(), path, filling))
}
