// Package language has a small case for each construct of the kernel language,
// with the result that it must give. The tests run them on every device.
package language

import "github.com/lockstep/lockstep/backend"

// args give a case its inputs at run time, where the compiler cannot fold them.
type args struct {
	Case    int
	Two     int // 2
	Yes     bool
	Half    float32 // 0.5
	Payload float32 // a NaN with the bits FFC01234
	Nested  struct {
		Tiny  int8 // -3, between paddings
		Table [3]float64
	}
	Words, Overlap backend.Buffer[uint32] // 10, 20, ... 60, and the same from its second on
	Empty          backend.Buffer[uint32]
	Ramp           backend.Texture[float32] // 4 wide: 0, 1, 2, 3
	Out            backend.Buffer[result]
}

// result is what a case gives.
type result [4]int64

func number(truth bool) int64 {
	if truth {
		return 1
	}
	return 0
}
