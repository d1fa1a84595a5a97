// Package pytorchcall makes the calls of package pytorch by their names.
package pytorchcall

import (
	"strings"

	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/pytorch"
)

// Call is one, with its arguments.
type Call struct {
	// Name may end in an underscore, as those of a tensor's methods do.
	Name      string
	Dtype     string // for messages
	N         int
	A, B      float64 // mean and std, low and high, or the rate
	Low, High int64   // of randint
}

// Floats makes a call for a dtype of floats.
func Floats[T pytorch.Float](g *pytorch.Generator, c Call) (pytorch.Tensor[T], error) {
	switch strings.TrimSuffix(c.Name, "_") {
	case "randn":
		return pytorch.Randn[T](g, c.N)
	case "rand":
		return pytorch.Rand[T](g, c.N)
	case "normal":
		return pytorch.Normal[T](g, c.A, c.B, c.N)
	case "uniform":
		return pytorch.Uniform[T](g, c.A, c.B, c.N)
	case "exponential":
		return pytorch.Exponential[T](g, c.A, c.N)
	}
	return pytorch.Tensor[T]{}, c.NotModelled()
}

// Integers makes a call for a dtype of integers.
func Integers[T pytorch.Integer](g *pytorch.Generator, c Call) (pytorch.Tensor[T], error) {
	if c.Name != "randint" {
		return pytorch.Tensor[T]{}, c.NotModelled()
	}
	return pytorch.Randint[T](g, c.Low, c.High, c.N)
}

// NotModelled refuses the call.
func (c Call) NotModelled() error {
	return inputerr.Errorf("%.40s of %.40s is %w: there are randn, rand, normal, uniform and exponential of float32, float16 and bfloat16, "+
		"rand and uniform of float64, and randint of uint8, int8, int16, int32 and int64", c.Name, c.Dtype, pytorch.ErrNotModelled)
}
