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
	Dtype     string
	N         int
	A, B      float64 // mean and std, low and high, the rate, or p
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

type maskCall func(g *pytorch.Generator, p float64, n int) (pytorch.Tensor[uint8], error)

// maskCalls are listed by name, and then by the dtype of PyTorch's tensor.
var maskCalls = map[string]map[string]maskCall{
	"bernoulli": {
		"float32": pytorch.Bernoulli[float32], "float64": pytorch.Bernoulli[float64],
		"float16": pytorch.Bernoulli[pytorch.Float16], "bfloat16": pytorch.Bernoulli[pytorch.BFloat16],
		"bool": pytorch.Bernoulli[uint8], "uint8": pytorch.Bernoulli[uint8], "int8": pytorch.Bernoulli[int8],
		"int16": pytorch.Bernoulli[int16], "int32": pytorch.Bernoulli[int32], "int64": pytorch.Bernoulli[int64],
	},
	"dropout_mask": {
		"float32": pytorch.DropoutMask[float32], "float64": pytorch.DropoutMask[float64],
		"float16": pytorch.DropoutMask[pytorch.Float16], "bfloat16": pytorch.DropoutMask[pytorch.BFloat16],
	},
}

// IsMask reports whether the call is one for Mask.
func (c Call) IsMask() bool { return maskCalls[c.Name] != nil }

// Mask makes a call that gives a byte of 0 or 1 for each element, whatever the dtype.
func Mask(g *pytorch.Generator, c Call) (pytorch.Tensor[uint8], error) {
	call, known := maskCalls[c.Name][c.Dtype]
	if !known {
		return pytorch.Tensor[uint8]{}, c.NotModelled()
	}
	return call(g, c.A, c.N)
}

// NotModelled refuses the call.
func (c Call) NotModelled() error {
	const modelled = "there are randn, normal and exponential of float32, float16 and bfloat16; " +
		"rand, uniform and dropout_mask of those and float64; randint of uint8, int8, int16, int32 and int64; " +
		"and bernoulli of all these and bool"
	return inputerr.Errorf("%.40s of %.40s is %w: %s", c.Name, c.Dtype, pytorch.ErrNotModelled, modelled)
}
