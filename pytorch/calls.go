package pytorch

import (
	"math"

	"github.com/lockstep/lockstep/internal/inputerr"
)

// Randn is torch.randn, for a contiguous tensor of n elements. Float64 is not modelled.
// After an error, from this or any other call, g is as it was.
func Randn[T Float](g *Generator, n int) (Tensor[T], error) { return normal[T](g, "randn", 0, 1, n) }

// Normal is Tensor.normal_, and torch.normal with a size. Float64 is not modelled.
func Normal[T Float](g *Generator, mean, std float64, n int) (Tensor[T], error) {
	return normal[T](g, "normal", mean, std, n)
}

func normal[T Float](g *Generator, call string, mean, std float64, n int) (Tensor[T], error) {
	switch {
	case isFloat64[T]():
		return Tensor[T]{}, errFloat64(call)
	case !(math.Abs(mean) <= math.MaxFloat32):
		return Tensor[T]{}, inputerr.Errorf("%s: mean: %v is not a finite float32", call, mean)
	case !(std >= 0 && std <= math.MaxFloat32):
		return Tensor[T]{}, inputerr.Errorf("%s: std: %v is not a finite float32 from 0 up", call, std)
	}
	return next[T](g, call, n, formula{Kind: normalKind, Scale: std, Shift: mean})
}

// Rand is torch.rand: its values lie in [0, 1).
func Rand[T Float](g *Generator, n int) (Tensor[T], error) { return uniform[T](g, "rand", 0, 1, n) }

// Uniform is Tensor.uniform_.
func Uniform[T Float](g *Generator, low, high float64, n int) (Tensor[T], error) {
	return uniform[T](g, "uniform", low, high, n)
}

func uniform[T Float](g *Generator, call string, low, high float64, n int) (Tensor[T], error) {
	dtype := dtypeOf[T]()
	switch {
	case !(low <= high):
		return Tensor[T]{}, inputerr.Errorf("%s: low, %v, must be at most high, %v", call, low, high)
	case max(-low, high, high-low) > dtype.greatest:
		return Tensor[T]{}, inputerr.Errorf("%s: low, high and their difference must fit in %s, and those of %v and %v do not", call, dtype.name, low, high)
	}
	low, high = dtype.round(low), dtype.round(high)
	f := formula{Kind: uniformKind, Scale: dtype.round(high - low), Shift: low, Excluded: high}
	if isFloat64[T]() {
		f.Kind = wideUniformKind
	}
	return next[T](g, call, n, f)
}

// Exponential is Tensor.exponential_. Float64 is not modelled.
func Exponential[T Float](g *Generator, rate float64, n int) (Tensor[T], error) {
	const call = "exponential"
	switch {
	case isFloat64[T]():
		return Tensor[T]{}, errFloat64(call)
	case !(rate > 0):
		return Tensor[T]{}, inputerr.Errorf("%s: rate: %v is not above 0", call, rate)
	}
	return next[T](g, call, n, formula{Kind: exponentialKind, Scale: float64(-1 / float32(rate))})
}

// Randint is torch.randint: its values lie in [low, high).
func Randint[T Integer](g *Generator, low, high int64, n int) (Tensor[T], error) {
	const (
		call     = "randint"
		wideSpan = 1 << 28 // from which PyTorch takes two words for a value
	)
	switch {
	case low >= high:
		return Tensor[T]{}, inputerr.Errorf("%s: low, %d, must be less than high, %d", call, low, high)
	case int64(T(low)) != low || int64(T(high-1)) != high-1:
		return Tensor[T]{}, inputerr.Errorf("%s: the integers from %d to %d do not all fit in %s", call, low, high-1, dtypeOf[T]().name)
	}
	f := formula{Kind: integerKind, Low: low, Span: uint64(high - low)}
	if f.Span >= wideSpan {
		f.Kind = wideIntegerKind
	}
	return next[T](g, call, n, f)
}

func errFloat64(call string) error {
	return inputerr.Errorf("%s of float64 is %w, since it needs CUDA's float64 functions", call, ErrNotModelled)
}
