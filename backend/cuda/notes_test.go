//go:build cgo && linux

package cuda_test

import (
	"os"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/backend/cuda"
	"github.com/lockstep/lockstep/internal/testsupport/testdev"
)

// A note that the generator has misspelt changes no result, so nothing else but a benchmark would show it.
func TestCommittedKernelsHaveTheNotesThatTheBackendSeeks(t *testing.T) {
	dropped := 0
	for _, file := range testdev.SourceFiles(t, "lockstep_gen.ptx") {
		ptx := cuda.UpgradedForHopper(string(testdev.Must(os.ReadFile(file))))
		kernels, waits := strings.Count(ptx, ".entry "), strings.Count(ptx, "griddepcontrol.wait;")
		if waits != kernels {
			t.Errorf("%s: %d of %d kernels wait for the launch before", file, waits, kernels)
		}
		dropped += strings.Count(ptx, "\n// selp.f32 ")
	}
	if dropped == 0 {
		t.Error("no minimum or maximum has lost the line that only old cards need")
	}
}
