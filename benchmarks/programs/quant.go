// The program quant quantizes the activations of a neural network, which are rows of float32, to codes from −128 to 127.
// Each row has its own scale, the value of one step between codes, which is found from the row itself.
// In the symmetric form a code q stands for q·scale, and the row's largest magnitude gets the code ±127.
// In the asymmetric form it stands for (q − zero point)·scale, and the row's minimum and maximum get −128 and 127.
// Codes are rounded to the nearest, with ties to even, and stored as bytes in two's complement.

package programs

import (
	"context"
	"math"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/kmath"
	"github.com/lockstep/lockstep/reduce"
)

const (
	quantThreads    = 256  // that share a row
	quantLeastScale = 1e-8 // so that a constant row does not divide by zero
)

type quantArgs struct {
	Activations                       backend.Buffer[float32] // by rows
	SymmetricCodes, AsymmetricCodes   backend.Buffer[uint8]   // one for each activation
	SymmetricScales, AsymmetricScales backend.Buffer[float32] // one for each row
	ZeroPoints                        backend.Buffer[int32]   // one for each row
	Rows, Width                       int
}

// quantSymmetric quantizes row y by its largest magnitude.
//
//lockstep:kernel
func quantSymmetric(y int, a *quantArgs) {
	row := a.Activations.Data()[y*a.Width:][:a.Width]
	var largest float32
	backend.Together(quantThreads, func(t int) {
		var own float32
		for x := t; x < len(row); x += quantThreads {
			own = max(own, kmath.Abs(row[x]))
		}
		reduce.AtomicMax(&largest, own)
	})
	scale := max(largest/127, quantLeastScale)
	a.SymmetricScales.Data()[y] = scale
	quantEncode(a.SymmetricCodes.Data()[y*a.Width:][:a.Width], row, scale, 0)
}

// quantAsymmetric quantizes row y by its minimum and maximum.
//
//lockstep:kernel
func quantAsymmetric(y int, a *quantArgs) {
	row := a.Activations.Data()[y*a.Width:][:a.Width]
	least, greatest := row[0], row[0]
	backend.Together(quantThreads, func(t int) {
		ownLeast, ownGreatest := float32(math.Inf(1)), float32(math.Inf(-1))
		for x := t; x < len(row); x += quantThreads {
			ownLeast = min(ownLeast, row[x])
			ownGreatest = max(ownGreatest, row[x])
		}
		reduce.AtomicMin(&least, ownLeast)
		reduce.AtomicMax(&greatest, ownGreatest)
	})
	scale := max((greatest-least)/255, quantLeastScale)
	zeroPoint := quantRound(-128 - least/scale)
	a.AsymmetricScales.Data()[y] = scale
	a.ZeroPoints.Data()[y] = zeroPoint
	quantEncode(a.AsymmetricCodes.Data()[y*a.Width:][:a.Width], row, scale, zeroPoint)
}

// quantEncode has the threads write the codes of a row.
func quantEncode(codes []uint8, row []float32, scale float32, zeroPoint int32) {
	inverse := 1 / scale
	backend.Together(quantThreads, func(t int) {
		for x := t; x < len(row); x += quantThreads {
			code := quantRound(row[x]*inverse) + zeroPoint
			codes[x] = uint8(min(max(code, -128), 127))
		}
	})
}

func quantRound(x float32) int32 {
	return int32(math.RoundToEven(float64(x)))
}

// quantRun quantizes the rows in both forms. It repeats that for some passes, as a network would for its layers.
func quantRun(ctx context.Context, dev backend.Device, a quantArgs, passes int) error {
	return backend.Queue(ctx, dev, func(ctx context.Context) error {
		for range passes {
			if err := quantSymmetricKernel.Run(ctx, dev, a.Rows, a); err != nil {
				return err
			}
			if err := quantAsymmetricKernel.Run(ctx, dev, a.Rows, a); err != nil {
				return err
			}
		}
		return nil
	})
}
