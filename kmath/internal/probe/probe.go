// Package probe has kernels that call each function of kmath, for its tests.
package probe

import (
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/kmath"
)

// Function names a function of kmath.
type Function int

// The functions. Those from Pow on take two arguments.
const (
	Sqrt Function = iota
	Abs
	Floor
	Ceil
	Trunc
	RoundToEven
	Exp
	Exp2
	Expm1
	Log
	Log2
	Log10
	Log1p
	Sin
	Cos
	Tan
	Asin
	Acos
	Atan
	Tanh
	Cbrt
	Erf
	Erfc
	Rsqrt
	Sinh
	Cosh
	Erfinv
	Lgamma
	SignOfGamma
	Pow
	Atan2
	Hypot
	Copysign
	FMA
	NumFunctions
)

// Call calls a function. The third argument of FMA is −x·y, so it gives what the product loses.
func Call[T kmath.Float](f Function, x, y T) T {
	switch f {
	case Sqrt:
		return kmath.Sqrt(x)
	case Abs:
		return kmath.Abs(x)
	case Floor:
		return kmath.Floor(x)
	case Ceil:
		return kmath.Ceil(x)
	case Trunc:
		return kmath.Trunc(x)
	case RoundToEven:
		return kmath.RoundToEven(x)
	case Exp:
		return kmath.Exp(x)
	case Exp2:
		return kmath.Exp2(x)
	case Expm1:
		return kmath.Expm1(x)
	case Log:
		return kmath.Log(x)
	case Log2:
		return kmath.Log2(x)
	case Log10:
		return kmath.Log10(x)
	case Log1p:
		return kmath.Log1p(x)
	case Sin:
		return kmath.Sin(x)
	case Cos:
		return kmath.Cos(x)
	case Tan:
		return kmath.Tan(x)
	case Asin:
		return kmath.Asin(x)
	case Acos:
		return kmath.Acos(x)
	case Atan:
		return kmath.Atan(x)
	case Tanh:
		return kmath.Tanh(x)
	case Cbrt:
		return kmath.Cbrt(x)
	case Erf:
		return kmath.Erf(x)
	case Erfc:
		return kmath.Erfc(x)
	case Rsqrt:
		return kmath.Rsqrt(x)
	case Sinh:
		return kmath.Sinh(x)
	case Cosh:
		return kmath.Cosh(x)
	case Erfinv:
		return kmath.Erfinv(x)
	case Lgamma, SignOfGamma:
		log, sign := kmath.Lgamma(x)
		if f == SignOfGamma {
			return T(sign)
		}
		return log
	case Pow:
		return kmath.Pow(x, y)
	case Atan2:
		return kmath.Atan2(x, y)
	case Hypot:
		return kmath.Hypot(x, y)
	case Copysign:
		return kmath.Copysign(x, y)
	}
	return kmath.FMA(x, y, -T(x*y))
}

// Args asks for Out[i] = Function(X[i], Y[i]).
type Args[T kmath.Float] struct {
	Function  Function
	X, Y, Out backend.Buffer[T]
}

func (a *Args[T]) do(i int) { a.Out.Data()[i] = Call(a.Function, a.X.Data()[i], a.Y.Data()[i]) }

//lockstep:kernel
func narrow(i int, a *Args[float32]) { a.do(i) }

//lockstep:kernel
func wide(i int, a *Args[float64]) { a.do(i) }
