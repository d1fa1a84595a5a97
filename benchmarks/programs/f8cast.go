// f8cast converts float32 values to two formats of 8 bits, by integer operations on their bits.
//
// A code is the byte that stands for a value: a sign, then an exponent, then a fraction. E4M3 has 4 bits of exponent and 3 of fraction, and
// reaches 448. E5M2 has 5 and 2, and reaches 57344. The bias is what a format adds to an exponent to store it. A value is subnormal if it
// is too small for the least exponent, so that its code has no implied leading 1.
//
// A value goes to the nearest code, and a tie to the even one. What is too large, infinity included, goes to the largest finite code of its
// sign. A NaN stays a NaN.

package programs

import (
	"context"
	"math"

	"github.com/lockstep/lockstep/backend"
)

type f8castArgs struct {
	Values     backend.Buffer[float32]
	E4M3, E5M2 backend.Buffer[uint8]
}

func f8castToE4M3(x float32) uint8 { return f8castRound(x, 3, 7, 0x7e) }
func f8castToE5M2(x float32) uint8 { return f8castRound(x, 2, 15, 0x7b) }

// f8castRound gives the code of x in a format whose largest finite value has the code largest.
func f8castRound(x float32, fractionBits, bias, largest uint32) uint8 {
	const (
		infinity   = 0x7f800000
		leadingOne = 1 << 23
		nanCode    = 0x7f // in both formats
	)
	bits := math.Float32bits(x)
	sign := bits >> 24 & 0x80
	size := bits & 0x7fffffff
	if size > infinity {
		return uint8(sign | nanCode)
	}

	// wide is the code, followed by the bits that rounding will drop.
	rebias := 127 - bias
	wide := size - rebias<<23
	dropped := 23 - fractionBits
	if exponent := size >> 23; exponent <= rebias {
		// A subnormal loses a bit for each step below the least exponent. Once 25 are dropped, it rounds to 0.
		wide = size&(leadingOne-1) | leadingOne
		dropped = min(dropped+1+rebias-exponent, 25)
	}

	// Adding just under a half rounds ties down, and 1 more rounds them up. A carry out of the fraction rightly raises the exponent.
	underHalf := uint32(1)<<(dropped-1) - 1
	odd := wide >> dropped & 1
	code := (wide + underHalf + odd) >> dropped
	return uint8(sign | min(code, largest))
}

//lockstep:kernel
func f8castConvert(i int, a *f8castArgs) {
	x := a.Values.Data()[i]
	a.E4M3.Data()[i] = f8castToE4M3(x)
	a.E5M2.Data()[i] = f8castToE5M2(x)
}

// f8castRun converts all the values, once in each pass.
func f8castRun(ctx context.Context, dev backend.Device, a f8castArgs, passes int) error {
	return backend.Queue(ctx, dev, func(ctx context.Context) error {
		for range passes {
			if err := f8castConvertKernel.Run(ctx, dev, a.Values.Len(), a); err != nil {
				return err
			}
		}
		return nil
	})
}
