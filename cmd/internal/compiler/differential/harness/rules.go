package harness

import (
	"math"
	"unsafe"

	"golang.org/x/exp/constraints"
)

// The two rules in which a kernel is more exact than Go, as calls for ordinary Go to make.

// Number is any integer or float.
type Number interface {
	constraints.Integer | constraints.Float
}

// Fix gives a NaN the one pattern of bits. As it is not inlined, nothing is fused across it.
//
//go:noinline
func Fix[T Number](x T) T {
	switch {
	case !math.IsNaN(float64(x)):
		return x
	case unsafe.Sizeof(x) == 4:
		return T(math.Float32frombits(math.MaxInt32))
	}
	return T(math.Float64frombits(math.MaxInt64))
}

// Saturate converts a float to an integer.
func Saturate[I constraints.Integer, F constraints.Float](x F) I {
	least, greatest := I(0), ^I(0)
	if greatest < 0 {
		least = I(1) << (8*unsafe.Sizeof(least) - 1)
		greatest = ^least
	}
	switch wide := float64(x); {
	case math.IsNaN(wide):
		return 0
	case wide <= float64(least):
		return least
	case wide >= float64(greatest):
		return greatest
	}
	return I(x)
}

// Widen converts as a kernel does, to the one NaN. Beside an infinity, a quotient shows a NaN's sign.
func Widen(z complex64) complex128 { return complex(Fix(float64(real(z))), Fix(float64(imag(z)))) }
