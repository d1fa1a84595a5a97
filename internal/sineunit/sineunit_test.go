package sineunit

import (
	"fmt"
	"os"
	"testing"
)

func TestSegmentsAreTheMeasuredOnes(t *testing.T) {
	want := "segment\tA\tB\tC\n"
	for i, s := range Segments {
		want += fmt.Sprintf("%d\t%d\t%d\t%d\n", i, s.A, s.B, s.C)
	}
	if measured, err := os.ReadFile("testdata/sine_unit.tsv"); string(measured) != want {
		t.Errorf("the table differs from the fit to an H100 (%v)", err)
	}
}
