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
