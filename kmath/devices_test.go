package kmath_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/conformance"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/kerneltest"
	"github.com/lockstep/lockstep/kmath/internal/probe"
)

// caseOf also holds each device to the function as ordinary Go.
func caseOf[T float32 | float64](t *testing.T, f function, kernel string, n int) conformance.Case {
	return conformance.Case{Kernel: kernel, Name: f.name, Run: func(c *conformance.Trial) error {
		var x, y, want []T
		for _, a := range signedSpecials() {
			for _, b := range signedSpecials() {
				x, y = append(x, T(a)), append(y, T(b))
			}
		}
		for range n {
			a, b := draw[T](f, c.Rand)
			x, y = append(x, a), append(y, b)
		}
		for i := range x {
			want = append(want, probe.Call(f.id, x[i], y[i]))
		}
		out := conformance.Output[T](c, "results", len(x))
		err := probe.Run(c.Context, probe.Args[T]{Function: f.id, X: conformance.Input(c, x), Y: conformance.Input(c, y), Out: out})
		if err == nil {
			SameBits(t, Values(out), want)
		}
		return err
	}}
}

func cases(t *testing.T, n int) (list []conformance.Case) {
	for _, f := range slices.Concat(functions, exactFunctions, []function{{name: "FMA", id: probe.FMA}}) {
		list = append(list, caseOf[float32](t, f, "narrow", n), caseOf[float64](t, f, "wide", n))
	}
	return list
}

func TestEveryDeviceGivesTheBitsOfOrdinaryGo(t *testing.T) {
	kerneltest.CheckCases(t, cases(t, 500)...)
}

func TestTheGPUGivesTheBitsOfOrdinaryGoOnManyArguments(t *testing.T) {
	gpu := Open(t, "cuda")
	Must(0, conformance.Compare(t.Context(), gpu, Open(t, "cpu"), 1, cases(t, 100_000)...))
}

// With LOCKSTEP_RECORD set to a path, a GPU's digests are written beside it.
func TestThisPlatformGivesTheBitsOfAGPU(t *testing.T) {
	path := "testdata/kmath_digests.json"
	if record := os.Getenv("LOCKSTEP_RECORD"); record != "" {
		path = filepath.Join(filepath.Dir(record), filepath.Base(path))
		Must(0, conformance.RecordDigests(t.Context(), path, cases(t, 2000)...))
	}
	if err := conformance.CheckDigests(t.Context(), path, cases(t, 2000)...); errors.Is(err, conformance.ErrNotRun) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
}
