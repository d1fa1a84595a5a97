// Package testkernels generates the kernels that only tests use when those tests run, so that their code is not committed.
//
// A package of such kernels has a lockstep_gen.go that is written by hand, with a placeholder for each:
//
//	var countKernel = testkernels.Placeholder(count)
//
// That is enough for editors and linters. A test that runs the kernels calls Main from its TestMain. Main
// generates them into a temporary folder, builds the test again with go's -overlay, and runs that instead.
package testkernels

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/kernelabi/layout"
)

// ungenerated has the paths of the packages whose placeholders are in this program.
var ungenerated []string

// Placeholder stands for the kernel that is to be generated from a function.
func Placeholder[A any](function func(i int, a *A)) *backend.Kernel[A] {
	notePackageOf(reflect.ValueOf(function))
	return nil
}

// TwinPlaceholder does so for a function that is marked //lockstep:kernel cpu.
func TwinPlaceholder[A any](function func(i int, a *A)) *backend.Twin[A] {
	notePackageOf(reflect.ValueOf(function))
	return nil
}

// GridPlaceholder does so for a kernel on a grid of two dimensions.
func GridPlaceholder[A any](function func(x, y int, a *A)) *backend.Kernel2[A] {
	notePackageOf(reflect.ValueOf(function))
	return nil
}

// CubePlaceholder does so for one of three.
func CubePlaceholder[A any](function func(x, y, z int, a *A)) *backend.Kernel3[A] {
	notePackageOf(reflect.ValueOf(function))
	return nil
}

func notePackageOf(function reflect.Value) {
	name := runtime.FuncForPC(function.Pointer()).Name()
	if path := name[:strings.LastIndex(name, ".")]; !slices.Contains(ungenerated, path) {
		ungenerated = append(ungenerated, path)
	}
}

// Main runs the tests with their kernels, and gives the exit status.
func Main(m *testing.M) int {
	if len(ungenerated) == 0 {
		return m.Run()
	}
	if testing.CoverMode() != "" {
		fmt.Println("these tests run without coverage: their kernels are in an overlay, which go's cover tool does not read")
	}
	status, err := rebuildAndRun()
	if err != nil {
		fmt.Fprintf(os.Stderr, "not run: these tests generate their kernels: %v\n", err)
		fmt.Fprintln(os.Stderr, "If this test was built for another machine, run make test-kernels first, and build with -overlay build/testkernels/overlay.json.")
		return 1
	}
	return status
}

// withheldFlag matches the flags for coverage, and that for the log without which go test caches
// no result. It must cache none, as it does not know that the tests depend on the compiler.
var withheldFlag = regexp.MustCompile(`^-test\.(testlogfile|coverprofile|gocoverdir)=`)

func rebuildAndRun() (status int, err error) {
	dir, err := os.MkdirTemp("", "testkernels")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	if err := runGo(append([]string{"run", layout.Module + "/cmd/internal/gentestkernels", dir}, ungenerated...)); err != nil {
		return 0, err
	}
	binary := filepath.Join(dir, filepath.Base(os.Args[0]))
	if err := runGo(append([]string{"test", "-c", "-o", binary, "-overlay", filepath.Join(dir, "overlay.json")}, buildFlags()...)); err != nil {
		return 0, err
	}
	args := slices.DeleteFunc(slices.Clone(os.Args[1:]), withheldFlag.MatchString)
	tests := exec.Command(binary, args...)
	tests.Stdout, tests.Stderr = os.Stdout, os.Stderr
	err = tests.Run()
	if failure, ok := errors.AsType[*exec.ExitError](err); ok && failure.Exited() {
		return failure.ExitCode(), nil
	}
	return 0, err
}

func runGo(args []string) error {
	if output, err := exec.Command("go", args...).CombinedOutput(); err != nil {
		return fmt.Errorf("go %s: %w\n%s", args[0], err, output)
	}
	return nil
}

// buildFlags repeats those that this program was built with. The environment is inherited.
func buildFlags() (flags []string) {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if slices.Contains([]string{"-race", "-tags", "-gcflags", "-trimpath"}, setting.Key) {
				flags = append(flags, setting.Key+"="+setting.Value)
			}
		}
	}
	return flags
}
