package npy_test

import (
	"bytes"
	"fmt"

	"github.com/lockstep/lockstep/internal/npy"
	"github.com/lockstep/lockstep/internal/raw"
	. "github.com/lockstep/lockstep/internal/testdev"
)

func Example() {
	file := append(npy.Header{Type: npy.F8, Shape: npy.Shape{1, 2}}.Bytes(), raw.Bytes([]float64{1.5, -2})...)
	r := Must(npy.NewReader("pair.npy", bytes.NewReader(file), int64(len(file))))
	fmt.Println(r.Shape, Must(r.Floats()))
	// Output: (1, 2) [1.5 -2]
}
