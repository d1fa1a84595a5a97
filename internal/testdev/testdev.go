// Package testdev opens devices for tests.
package testdev

import (
	"errors"
	"os"
	"strconv"
	"testing"

	"github.com/lockstep/lockstep"
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/cpu"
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
