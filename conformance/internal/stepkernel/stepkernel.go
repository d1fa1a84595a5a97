// Package stepkernel is the generated kernel with which conformance.TestDevice checks queues.
package stepkernel

import (
	"context"

	"github.com/lockstep/lockstep/backend"
)

//go:generate go tool lockstep-gen

type stepArgs struct {
	Words backend.Buffer[uint32]
	Added uint32
}

//lockstep:kernel portable
func queuedStep(i int, a *stepArgs) { a.Words.Data()[i] = 3*a.Words.Data()[i] + a.Added }

// Step triples the first n words, and adds to each. If there are fewer, the item after the last fails.
func Step(ctx context.Context, words backend.Buffer[uint32], n int, added uint32) error {
	return queuedStepKernel.Run(ctx, words.Device(), n, stepArgs{words, added})
}
