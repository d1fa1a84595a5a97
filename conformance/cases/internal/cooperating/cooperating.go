// Package cooperating has a kernel whose calls of Together share memory in each way that the compiler tells apart.
package cooperating

import (
	"context"
	"sync/atomic"

	"github.com/lockstep/lockstep/backend"
)

//go:generate go tool lockstep-gen

// Width is the values that an item has. It is no whole number of warps or vectors.
const Width = 75

// Args have Width elements for each item, and Sums has one.
type Args struct {
	Values, Results backend.Buffer[float32]
	Sums            backend.Buffer[float32]
}

// Run does an item for each of Sums.
func Run(ctx context.Context, dev backend.Device, args Args) error {
	return cooperateKernel.Run(ctx, dev, args.Sums.Len(), args)
}

// cooperate smooths its values once for each that is over 3, and then adds up what is left.
//
//lockstep:kernel
func cooperate(i int, a *Args) {
	var own, shared [Width]float32
	var large int32
	backend.Together(Width, func(t int) {
		if own[t] = a.Values.Data()[i*Width+t]; own[t] > 3 {
			atomic.AddInt32(&large, 1)
		}
	})
	for range large {
		backend.Together(Width, func(t int) { shared[t] = own[t] })
		backend.Together(Width-1, func(t int) { own[t] = (own[t] + shared[t+1]) / 2 })
	}
	backend.Together(Width, func(t int) { a.Results.Data()[i*Width+t] = own[t] })
	for _, x := range shared {
		a.Sums.Data()[i] += x
	}
}
