// Package testdev is what the tests of several packages share.
package testdev

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/lockstep/lockstep"
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/cpu"
	"github.com/lockstep/lockstep/internal/kernelabi/layout"
	"github.com/lockstep/lockstep/internal/memory/memview"
)

// Open opens a device for the length of a test. If it is missing the test is
// skipped, or for a GPU under LOCKSTEP_REQUIRE_GPU=1, failed.
func Open(t testing.TB, name string) backend.Device {
	t.Helper()
	dev, err := lockstep.Open(name)
	required, _ := strconv.ParseBool(os.Getenv("LOCKSTEP_REQUIRE_GPU"))
	if errors.Is(err, backend.ErrUnavailable) && (name != "cuda" || !required) {
		t.Skipf("not run: %v", err)
	} else if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if usage, err := dev.Usage(); err == nil && usage.Allocated != 0 && !t.Failed() {
			t.Errorf("%d bytes are still allocated", usage.Allocated)
		}
		if err := dev.Close(); err != nil {
			t.Error(err)
		}
	})
	return dev
}

// Each runs test on the GPU and on every CPU path that this machine has.
func Each(t *testing.T, test func(t *testing.T, dev backend.Device)) {
	names := []string{"cuda"}
	for _, path := range cpu.Paths() {
		names = append(names, "cpu:"+string(path))
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) { test(t, Open(t, name)) })
	}
}

// Must returns value, or panics: it is for the set-up of a test.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Buffer puts values on dev for the length of a test.
func Buffer[T any](t testing.TB, dev backend.Device, values ...T) backend.Buffer[T] {
	b := Must(backend.AllocFrom(dev, "test", values))
	t.Cleanup(func() { b.Close() })
	return b
}

// Values downloads a buffer.
func Values[T any](b backend.Buffer[T]) []T {
	values := make([]T, b.Len())
	return Must(values, b.Download(values))
}

// Property checks a property on inputs drawn from a fixed seed.
func Property(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			Must(0, f.Value.Set(value))
		}
	}
	rapid.Check(t, property)
}

// Gather joins the batches of a sequence.
func Gather[T any](batches iter.Seq2[[]T, error]) (all []T, err error) {
	for batch, err := range batches {
		all = append(all, batch...)
		if err != nil {
			return all, err
		}
	}
	return all, nil
}

// SameBits fails the test at the first record that differs in any bit.
func SameBits[T any](t interface{ Fatalf(string, ...any) }, got, want []T) {
	if len(got) != len(want) {
		t.Fatalf("%d items, want %d", len(got), len(want))
	}
	for i := range got {
		if !bytes.Equal(memview.Bytes(got[i:i+1]), memview.Bytes(want[i:i+1])) {
			t.Fatalf("the bits of item %d differ (-want +got):\n%s", i, cmp.Diff(want[i], got[i], cmp.Exporter(func(reflect.Type) bool { return true })))
		}
	}
}

// Refused fails the test unless err is ErrInvalid and says all the parts.
func Refused(t testing.TB, err error, parts ...string) {
	t.Helper()
	if !errors.Is(err, backend.ErrInvalid) || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(err.Error(), part) }) {
		t.Errorf("got %v, want ErrInvalid saying %q", err, parts)
	}
}

// Root is the top of the source tree. A test binary that has left the tree is skipped.
func Root(t testing.TB) string {
	for dir := Must(os.Getwd()); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "lockstep.go")); err == nil {
			return dir
		}
	}
	t.Skip("not run: it needs the source tree")
	return ""
}

// SourceFiles lists the module's files whose names end in suffix.
func SourceFiles(t testing.TB, suffix string) (files []string) {
	root := Root(t)
	Must(0, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == root {
			return err
		}
		name := entry.Name()
		if entry.IsDir() && (strings.HasPrefix(name, ".") || slices.Contains([]string{"build", "dist", "testdata"}, name)) {
			return filepath.SkipDir
		}
		if strings.HasSuffix(name, suffix) {
			files = append(files, path)
		}
		return nil
	}))
	return files
}

// NeedGo skips a test that runs the go command on the source tree, where either is missing or the test is emulated.
func NeedGo(t testing.TB) {
	Root(t)
	host, err := exec.Command("go", "env", "GOHOSTARCH").Output()
	if err != nil || strings.TrimSpace(string(host)) != runtime.GOARCH {
		t.Skip("not run: it needs the go command of its own architecture")
	}
}

// WriteModule writes files, by their paths in a new module that uses this source tree.
func WriteModule(t testing.TB, dir, path string, files map[string]string) {
	_, requirements, _ := strings.Cut(string(Must(os.ReadFile(filepath.Join(Root(t), "go.mod")))), "\n")
	all := map[string]string{
		"go.mod": fmt.Sprintf("module %s\n%s\nrequire %s v0.0.0\n\nreplace %[3]s => %q\n", path, requirements, layout.Module, Root(t)),
		"go.sum": string(Must(os.ReadFile(filepath.Join(Root(t), "go.sum")))),
	}
	maps.Copy(all, files)
	for name, text := range all {
		Must(0, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		Must(0, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
}

// HandWrittenPTX lists the PTX files that nvcc made.
func HandWrittenPTX(t testing.TB) []string {
	return slices.DeleteFunc(SourceFiles(t, ".ptx"), func(file string) bool { return filepath.Base(file) == "lockstep_gen.ptx" })
}

// Fuses reports whether Go, in this build, does a product and a sum with one rounding.
func Fuses() bool { return multiplyAdd(1+0x1p-30, 1-0x1p-30, -1) != 0 }

//go:noinline
func multiplyAdd(x, y, z float64) float64 { return x*y + z }
