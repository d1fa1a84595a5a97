// The time steps of a gated recurrent unit, for a batch of sequences.
//
// Each sequence has a state h, a vector of hidden units. A step takes an input vector x, and makes the next state from three gates.
// Each gate has weights W and biases b for the input, and weights U and biases c for the state. With products of vectors taken by element:
//
//	reset     = sigmoid(x·W + b + h·U + c)
//	update    = sigmoid(x·W + b + h·U + c)
//	candidate = tanh(x·W + b + reset (h·U + c))
//	next h    = (1 − update) candidate + update h
//
// A projection is x·W or h·U, for the three gates side by side in that order. The output is the state after each step.

package programs

import (
	"context"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/kmath"
	"github.com/lockstep/lockstep/linalg"
)

const gruGates = 3

type gruLayer struct {
	Steps, Batch, Features, Units int

	Inputs                   backend.Buffer[float32] // [step][sequence][feature]
	Initial                  backend.Buffer[float32] // [sequence][unit]
	InputWeights             backend.Buffer[float32] // [feature][gate][unit]
	StateWeights             backend.Buffer[float32] // [unit of the state][gate][unit]
	InputBiases, StateBiases backend.Buffer[float32] // [gate][unit]
	FromInputs               backend.Buffer[float32] // room for the projections of all inputs: [step][sequence][gate][unit]
	FromState                backend.Buffer[float32] // room for those of one step's states: [sequence][gate][unit]
	States                   backend.Buffer[float32] // [step][sequence][unit]
}

type gruArgs struct {
	gruLayer
	Step     int
	Previous backend.Buffer[float32] // the states before the step
}

func gruSigmoid(x float32) float32 { return 1 / (1 + kmath.Exp(-x)) }

// gruAdvance makes one unit of one sequence's next state, from the projections.
//
//lockstep:kernel
func gruAdvance(unit, sequence int, a *gruArgs) {
	row := a.Step*a.Batch + sequence
	var fromInput, fromState [gruGates]float32
	for gate := range gruGates {
		k := gate*a.Units + unit
		fromInput[gate] = a.FromInputs.Data()[row*gruGates*a.Units+k] + a.InputBiases.Data()[k]
		fromState[gate] = a.FromState.Data()[sequence*gruGates*a.Units+k] + a.StateBiases.Data()[k]
	}
	reset := gruSigmoid(fromInput[0] + fromState[0])
	update := gruSigmoid(fromInput[1] + fromState[1])
	candidate := kmath.Tanh(fromInput[2] + reset*fromState[2])
	previous := a.Previous.Data()[sequence*a.Units+unit]
	a.States.Data()[row*a.Units+unit] = (1-update)*candidate + update*previous
}

// gruProject multiplies rows vectors, of the given length, by the weights.
func gruProject(ctx context.Context, projections, vectors, weights backend.Buffer[float32], rows, length int) error {
	width := weights.Len() / length
	return linalg.MulInto(ctx,
		linalg.Matrix[float32]{Rows: rows, Cols: width, Stride: width, Data: projections},
		linalg.Matrix[float32]{Rows: rows, Cols: length, Stride: length, Data: vectors},
		linalg.Matrix[float32]{Rows: length, Cols: width, Stride: width, Data: weights})
}

// gruRun takes all the steps. The inputs do not depend on the states, so one product projects them all beforehand.
func gruRun(ctx context.Context, dev backend.Device, layer gruLayer) error {
	a := gruArgs{gruLayer: layer, Previous: layer.Initial}
	perStep := a.Batch * a.Units
	return backend.Queue(ctx, dev, func(ctx context.Context) (err error) {
		if err := gruProject(ctx, a.FromInputs, a.Inputs, a.InputWeights, a.Steps*a.Batch, a.Features); err != nil {
			return err
		}
		for a.Step = range a.Steps {
			if err := gruProject(ctx, a.FromState, a.Previous, a.StateWeights, a.Batch, a.Units); err != nil {
				return err
			}
			if err := gruAdvanceKernel.Run(ctx, dev, a.Units, a.Batch, a); err != nil {
				return err
			}
			if a.Previous, err = a.States.Slice(a.Step*perStep, (a.Step+1)*perStep); err != nil {
				return err
			}
		}
		return nil
	})
}
