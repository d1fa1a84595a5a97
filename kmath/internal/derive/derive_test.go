package main

import (
	"bytes"
	"os"
	"testing"
)

func TestTheCoefficientsAreWhatThisProgramDerives(t *testing.T) {
	committed, err := os.ReadFile("../../coefficients.go")
	if err != nil {
		t.Fatal(err)
	}
	if derived, err := derive(); err != nil || !bytes.Equal(derived, committed) {
		t.Errorf("coefficients.go is stale: run go generate (%v)", err)
	}
}
