package specialunit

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

func TestQuadraticsAreTheMeasuredOnes(t *testing.T) {
	want, starts := "function\tsegment\tK\tB\tC\n", []int{Rcp, Rsqrt, Sqrt, Exp2, Log2, len(Quadratics)}
	for f, name := range []string{"rcp", "rsqrt", "sqrt", "exp2", "log2"} {
		for i, q := range Quadratics[starts[f]:starts[f+1]] {
			want += fmt.Sprintf("%s\t%d\t%d\t%d\t%d\n", name, i, q.K, q.B, q.C)
		}
	}
	if measured, err := os.ReadFile("testdata/special_unit.tsv"); string(measured) != want {
		t.Errorf("the table differs from the fit to an H100 (%v)", err)
	}
}

func TestSquareIsTheSumOfItsRows(t *testing.T) {
	for offset := range uint32(1 << 17) {
		var sum uint32
		for bit := range 17 {
			sum += offset >> bit & 1 * (offset >> (18 - bit))
		}
		if got := Square(offset); got != sum>>1 {
			t.Fatalf("%#x: got %d, want %d", offset, got, sum>>1)
		}
	}
}

func TestTheCorrectionsGiveEverySquare(t *testing.T) {
	c := &Tabulated().Corrections
	for offset := range uint32(1 << 17) {
		first, second := c[offset>>8&31][0]>>(offset>>5&7*4), c[offset>>12][1]>>(offset>>2&7*4)
		if got := (offset>>5)*(offset>>5)>>9 - CorrectionBias + (first+second)&15; got != Square(offset) {
			t.Fatalf("%#x: got %d, want %d", offset, got, Square(offset))
		}
	}
}
