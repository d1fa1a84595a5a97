package programs

import (
	"context"
	"math"

	"github.com/lockstep/lockstep/backend"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
)

func setUpGru(t *trial) {
	steps := t.size("steps", 3, 24, 64)
	batch := t.size("batch", 2, 16, 512)
	features := t.size("features", 4, 128, 512)
	units := t.size("units", 5, 128, 512)
	width := gruGates * units
	// Weights of this usual size make the state forget, so that rounding errors do not grow from step to step.
	bound := float32(1 / math.Sqrt(float64(units)))
	uniform := func() float32 { return 2*t.Float32() - 1 }
	weight := func() float32 { return bound * uniform() }
	inputs := values(steps*batch*features, func() float32 { return float32(t.NormFloat64()) })
	initial := values(batch*units, uniform)
	inputWeights, stateWeights := values(features*width, weight), values(units*width, weight)
	inputBiases, stateBiases := values(width, weight), values(width, weight)
	states := make([]float32, steps*batch*units)

	layer := gruLayer{
		Steps: steps, Batch: batch, Features: features, Units: units,
		Inputs:       in(t, "inputs", inputs),
		Initial:      in(t, "initial", initial),
		InputWeights: in(t, "input_weights", inputWeights),
		StateWeights: in(t, "state_weights", stateWeights),
		InputBiases:  in(t, "input_biases", inputBiases),
		StateBiases:  in(t, "state_biases", stateBiases),
		FromInputs:   Must(backend.Alloc[float32](t.dev, "from inputs", steps*batch*width)),
		FromState:    Must(backend.Alloc[float32](t.dev, "from state", batch*width)),
		// A projection is a sum of up to 512 terms, which cuBLAS may add in another order.
		States: out(t, "states", states, 1e-6),
	}
	t.own(layer.FromInputs)
	t.own(layer.FromState)
	t.run = func(ctx context.Context) error { return gruRun(ctx, t.dev, layer) }

	fromInput, fromState := make([]float32, width), make([]float32, width)
	t.plain = func() {
		for sequence := range batch {
			previous := initial[sequence*units:][:units]
			for step := range steps {
				row := step*batch + sequence
				gruPlainProject(fromInput, inputs[row*features:][:features], inputWeights, inputBiases)
				gruPlainProject(fromState, previous, stateWeights, stateBiases)
				next := states[row*units:][:units]
				for unit := range next {
					reset := gruPlainSigmoid(fromInput[unit] + fromState[unit])
					update := gruPlainSigmoid(fromInput[units+unit] + fromState[units+unit])
					candidate := float32(math.Tanh(float64(fromInput[2*units+unit] + reset*fromState[2*units+unit])))
					next[unit] = (1-update)*candidate + update*previous[unit]
				}
				previous = next
			}
		}
	}
}

// gruPlainProject adds whole rows of the weights to the biases, so that the inner loop goes along memory.
func gruPlainProject(sums, vector, weights, biases []float32) {
	copy(sums, biases)
	for k, x := range vector {
		for j, weight := range weights[k*len(sums):][:len(sums)] {
			sums[j] += x * weight
		}
	}
}

func gruPlainSigmoid(x float32) float32 { return 1 / (1 + float32(math.Exp(float64(-x)))) }
