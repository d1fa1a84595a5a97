package main

import (
	"bytes"
	"os"
	"runtime"
	"testing"
)

func TestTheCoefficientsAreWhatThisProgramDerives(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("not run: it is slow under emulation")
	}
	committed, err := os.ReadFile("../../coefficients.go")
	if err != nil {
		t.Fatal(err)
	}
	if derived, err := derive(); err != nil || !bytes.Equal(derived, committed) {
		t.Errorf("coefficients.go is stale: run go generate (%v)", err)
	}
}
