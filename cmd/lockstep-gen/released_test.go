package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
)

const axpyTest = `package axpy

import (
	"fmt"
	"testing"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/cpu"
)

func TestRun(t *testing.T) {
	for _, path := range cpu.Paths() {
		dev, _ := cpu.Open(cpu.Options{Path: path})
		x, _ := backend.AllocFrom(dev, "x", []float32{1, 1 + 0x1p-12, -3})
		y, _ := backend.AllocFrom(dev, "y", []float32{2, 0x1p-70, 1})
		err := axpyKernel.Run(t.Context(), dev, 3, axpyArgs{x, y, 1 + 0x1p-12})
		got := make([]float32, 3)
		y.Download(got)
		fmt.Printf("outcome: %x %v\n", got, err)
	}
}
`

// oldBits is what that printed with lockstep at 4e17c91. A fused product would change the second.
const oldBits = "[0x1.8008p+01 0x1.002p+00 -0x1.0018p+01] <nil>"

func outcomes(t *testing.T) (found []string) {
	output, err := exec.Command("go", "test", "-v", "-count=1").CombinedOutput()
	for line := range strings.Lines(string(output)) {
		if outcome, ok := strings.CutPrefix(strings.TrimSpace(line), "outcome: "); ok {
			found = append(found, outcome)
		}
	}
	if err != nil || len(found) == 0 {
		t.Fatalf("%v\n%s", err, output)
	}
	return found
}

// testdata/4e17c91 is a package just as that release generated it. Never generate it again.
func TestAReleasesGeneratedCodeGivesItsBitsOrSaysToGenerate(t *testing.T) {
	NeedGo(t)
	dir := t.TempDir()
	Must(0, os.CopyFS(dir, os.DirFS("testdata/4e17c91")))
	WriteModule(t, dir, "example.com/axpy", map[string]string{"axpy_test.go": axpyTest})
	t.Chdir(dir)
	for _, outcome := range outcomes(t) {
		if outcome != oldBits && !strings.Contains(outcome, "run go generate") {
			t.Errorf("got %s", outcome)
		}
	}
	expect(t, 0, "")
	for _, outcome := range outcomes(t) {
		if outcome != oldBits {
			t.Errorf("after go generate: got %s, want %s", outcome, oldBits)
		}
	}
}
