// RMS normalization of a transformer's queries and keys, followed by a rotary position embedding.
//
// A token has several heads of queries, and then several of keys. A head is a vector of 128 numbers.
// The normalization divides a head by the root of the mean of its squares, and multiplies each element by a weight.
// All queries share one vector of weights, and all keys another.
//
// The embedding takes the elements k and k + 64 of a head as a point in a plane, and turns that about the origin.
// The angle depends on k, and on the token's position in its text. Its cosine and sine are given, for every position.

package programs

import (
	"context"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/kmath"
)

const (
	rmsropeLength  = 128 // of a head
	rmsropeHalf    = rmsropeLength / 2
	rmsropeEpsilon = 1e-6 // keeps a head of zeros from being divided by zero
)

type rmsropeArgs struct {
	Input, Output        backend.Buffer[float32] // [token][head][element]
	Weights              backend.Buffer[float32] // [queries, keys][element]
	Positions            backend.Buffer[int32]   // [token]
	Cosines, Sines       backend.Buffer[float32] // [position][k]
	QueryHeads, KeyHeads int
}

// rmsropeSum adds up the terms in a fixed order, and overwrites them.
func rmsropeSum(terms *[rmsropeLength]float32) float32 {
	for half := rmsropeHalf; half > 0; half /= 2 {
		backend.Together(rmsropeHalf, func(t int) {
			if t < half {
				terms[t] += terms[t+half]
			}
		})
	}
	return terms[0]
}

// rmsropeHead normalizes and turns one head of one token.
//
//lockstep:kernel
func rmsropeHead(head, token int, a *rmsropeArgs) {
	start := (token*(a.QueryHeads+a.KeyHeads) + head) * rmsropeLength
	input := a.Input.Data()[start:][:rmsropeLength]
	output := a.Output.Data()[start:][:rmsropeLength]
	weights := a.Weights.Data()
	if head >= a.QueryHeads {
		weights = weights[rmsropeLength:]
	}

	var squares [rmsropeLength]float32
	backend.Together(rmsropeLength, func(t int) { squares[t] = input[t] * input[t] })
	scale := kmath.Rsqrt(rmsropeSum(&squares)/rmsropeLength + rmsropeEpsilon)

	angles := int(a.Positions.Data()[token]) * rmsropeHalf
	backend.Together(rmsropeHalf, func(k int) {
		x := input[k] * scale * weights[k]
		y := input[k+rmsropeHalf] * scale * weights[k+rmsropeHalf]
		cos, sin := a.Cosines.Data()[angles+k], a.Sines.Data()[angles+k]
		output[k] = x*cos - y*sin
		output[k+rmsropeHalf] = x*sin + y*cos
	})
}

// rmsropeRun does all the heads of all the tokens. One pass is very short, so it repeats that, as the layers of a model would.
func rmsropeRun(ctx context.Context, dev backend.Device, passes int, a rmsropeArgs) error {
	return backend.Queue(ctx, dev, func(ctx context.Context) error {
		for range passes {
			if err := rmsropeHeadKernel.Run(ctx, dev, a.QueryHeads+a.KeyHeads, a.Positions.Len(), a); err != nil {
				return err
			}
		}
		return nil
	})
}
