package programs

import (
	"context"
	"math"
)

func setUpRmsrope(t *trial) {
	passes := t.size("passes", 1, 8, 32)
	tokens := t.size("tokens", 3, 256, 4096)
	queryHeads := t.size("query_heads", 2, 32, 32)
	keyHeads := t.size("key_heads", 1, 8, 8)
	heads := queryHeads + keyHeads
	input := values(tokens*heads*rmsropeLength, func() float32 { return float32(t.NormFloat64()) })
	weights := values(2*rmsropeLength, func() float32 { return 0.5 + t.Float32() })
	positions := values(tokens, func() int32 { return t.Int32N(int32(tokens)) })
	cosines, sines := make([]float32, tokens*rmsropeHalf), make([]float32, tokens*rmsropeHalf)
	for k := range rmsropeHalf {
		frequency := math.Pow(10_000, -float64(k)/rmsropeHalf)
		for position := range tokens {
			sin, cos := math.Sincos(float64(position) * frequency)
			cosines[position*rmsropeHalf+k] = float32(cos)
			sines[position*rmsropeHalf+k] = float32(sin)
		}
	}
	output := make([]float32, len(input))

	a := rmsropeArgs{
		Input:      in(t, "input", input),
		Output:     out(t, "output", output, 3e-7),
		Weights:    in(t, "weights", weights),
		Positions:  in(t, "positions", positions),
		Cosines:    in(t, "cosines", cosines),
		Sines:      in(t, "sines", sines),
		QueryHeads: queryHeads,
		KeyHeads:   keyHeads,
	}
	t.run = func(ctx context.Context) error { return rmsropeRun(ctx, t.dev, passes, a) }

	type vector = [rmsropeLength]float32
	type half = [rmsropeHalf]float32
	t.plain = func() {
		for range passes {
			for token, position := range positions {
				cos, sin := (*half)(cosines[position*rmsropeHalf:]), (*half)(sines[position*rmsropeHalf:])
				for head := range heads {
					own := weights
					if head >= queryHeads {
						own = weights[rmsropeLength:]
					}
					start := (token*heads + head) * rmsropeLength
					rmsropePlainHead((*vector)(output[start:]), (*vector)(input[start:]), (*vector)(own), cos, sin)
				}
			}
		}
	}
}

func rmsropePlainHead(output, input, weights *[rmsropeLength]float32, cosines, sines *[rmsropeHalf]float32) {
	var sum float32
	for _, x := range input {
		sum += x * x
	}
	scale := float32(1 / math.Sqrt(float64(sum/rmsropeLength+rmsropeEpsilon)))
	for k := range rmsropeHalf {
		x := input[k] * scale * weights[k]
		y := input[k+rmsropeHalf] * scale * weights[k+rmsropeHalf]
		output[k] = x*cosines[k] - y*sines[k]
		output[k+rmsropeHalf] = x*sines[k] + y*cosines[k]
	}
}
