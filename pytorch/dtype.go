package pytorch

import (
	"math"

	"github.com/lockstep/lockstep/backend"
)

// Float is a dtype of floats.
type Float interface {
	float32 | float64 | Float16 | BFloat16
}

// Integer is a dtype of integers.
type Integer interface {
	uint8 | int8 | int16 | int32 | int64
}

// Value is any dtype that is modelled.
type Value interface{ Float | Integer }

// dtype is what the calls need to know of a Value.
type dtype[T Value] struct {
	name   string
	size   int
	kernel *backend.Kernel[fillArgs[T]]

	// These are for floats.
	greatest float64
	round    func(float64) float64
}

func dtypeOf[T Value]() *dtype[T] {
	for _, each := range dtypes {
		if found, ok := each.(*dtype[T]); ok {
			return found
		}
	}
	return nil // the list has every Value
}

func isFloat64[T Value]() bool {
	_, is := any(T(0)).(float64)
	return is
}

// As in PyTorch, a float64 reaches the types of 16 bits through float32.
var dtypes = []any{
	&dtype[float32]{"float32", 4, pytorch_float32Kernel, math.MaxFloat32, func(x float64) float64 { return float64(float32(x)) }},
	&dtype[float64]{"float64", 8, pytorch_float64Kernel, math.MaxFloat64, func(x float64) float64 { return x }},
	&dtype[Float16]{"float16", 2, pytorch_float16Kernel, 0x1.FFCp15, func(x float64) float64 { return float64(toFloat16(float32(x)).Float32()) }},
	&dtype[BFloat16]{"bfloat16", 2, pytorch_bfloat16Kernel, 0x1.FEp127, func(x float64) float64 { return float64(toBFloat16(float32(x)).Float32()) }},
	&dtype[uint8]{name: "uint8", size: 1, kernel: pytorch_uint8Kernel},
	&dtype[int8]{name: "int8", size: 1, kernel: pytorch_int8Kernel},
	&dtype[int16]{name: "int16", size: 2, kernel: pytorch_int16Kernel},
	&dtype[int32]{name: "int32", size: 4, kernel: pytorch_int32Kernel},
	&dtype[int64]{name: "int64", size: 8, kernel: pytorch_int64Kernel},
}
