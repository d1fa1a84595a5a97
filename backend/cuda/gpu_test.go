//go:build cgo && linux

package cuda_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/kernelabi/layout"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/storch"
)

// alone reports whether the test now has a process of its own. If not, it runs the test in one.
func alone(t *testing.T, env ...string) bool {
	if os.Getenv("LOCKSTEP_TEST_ALONE") != "" {
		return true
	}
	Open(t, "cuda")
	cmd := exec.Command(Must(os.Executable()), "-test.v", "-test.run", "^"+t.Name()+"$")
	cmd.Env = append(append(os.Environ(), "LOCKSTEP_TEST_ALONE=1", "LOCKSTEP_REQUIRE_GPU=1"), env...)
	out, err := cmd.CombinedOutput()
	if t.Logf("%s", out); err != nil {
		t.Error(err)
	}
	return false
}

type oneWord struct{ Word uint64 }

func handWritten(name, body string) *backend.Kernel[oneWord] {
	ptx := fmt.Sprintf(".version 7.0\n.target sm_70\n.address_size 64\n.visible .entry %s(.param .align 8 .b8 items[16], .param .u64 word) {\n%s\nret;\n}\n", layout.Entry(name, layout.Of[oneWord]()), body)
	return backend.NewKernel(name, ptx, func(backend.Range, *oneWord) {})
}

func TestAWildStoreEndsTheUseOfTheGPU(t *testing.T) {
	if !alone(t) {
		return
	}
	dev := Open(t, "cuda")
	wild := handWritten("wild", ".reg .u64 %at;\nld.param.u64 %at, [word];\nst.global.u32 [%at], 1;")
	first := wild.Run(t.Context(), dev, 1, oneWord{64})
	_, later := storch.Generate(t.Context(), dev, storch.DefaultSource(), storch.Options{})
	t.Log(first, "\n", later)
	if !strings.Contains(fmt.Sprint(first), "started again") || !strings.Contains(fmt.Sprint(later), "lost to an earlier fault: cuStreamSynchronize: CUDA_ERROR_ILLEGAL_ADDRESS") {
		t.Fail()
	}
}

func TestADriverThatMayNotCompile(t *testing.T) {
	if !alone(t, "CUDA_DISABLE_PTX_JIT=1", "CUDA_CACHE_DISABLE=1") {
		return
	}
	_, err := storch.Generate(t.Context(), Open(t, "cuda"), storch.DefaultSource(), storch.Options{})
	if t.Log(err); !errors.Is(err, backend.ErrKernel) || !strings.Contains(err.Error(), "unset CUDA_DISABLE_PTX_JIT") {
		t.Fail()
	}
}

// In one launch of 2^28 threads this kernel would take a quarter of an hour on an H100.
func TestASlowKernelStopsWithItsContext(t *testing.T) {
	const spin = ".reg .u64 %end, %now;\n.reg .pred %early;\nld.param.u64 %end, [word];\nmov.u64 %now, %globaltimer;\nadd.u64 %end, %end, %now;\n" +
		"again:\nmov.u64 %now, %globaltimer;\nsetp.lt.u64 %early, %now, %end;\n@%early bra again;"
	dev := Open(t, "cuda")
	ctx, cancel := context.WithTimeout(t.Context(), 1500*time.Millisecond)
	defer cancel()
	start := time.Now()
	err := handWritten("spin", spin).Run(ctx, dev, 1<<40, oneWord{uint64(time.Second)})
	if t.Log("it stopped after", time.Since(start)); !errors.Is(err, context.DeadlineExceeded) {
		t.Error(err)
	}
}
