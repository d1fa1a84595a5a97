// Package collecting has a kernel whose items share memory in each way that the compiler tells apart.
package collecting

import (
	"context"
	"sync/atomic"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/reduce"
)

//go:generate go tool lockstep-gen

// Event is what one item has to tell.
type Event struct {
	Wide         float64
	Narrow       float32
	Cell, Copies uint16
}

// Args have an Event for one item in Every.
type Args struct {
	Events backend.Buffer[Event]
	Every  int

	// These have a cell or an element for each Cell.
	Narrow reduce.Tally[float32]
	Wide   reduce.Tally[float64]
	Counts backend.Buffer[uint64]
	Least  backend.Buffer[float32]
	// These have one.
	NarrowTotal reduce.Tally[float32]
	WideTotal   reduce.Tally[float64]
	Greatest    backend.Buffer[float64]

	Copies reduce.List[Event]
}

// Run does so many items that each event has one.
func Run(ctx context.Context, dev backend.Device, args Args) error {
	return collectKernel.Run(ctx, dev, args.Events.Len()*args.Every, args)
}

//lockstep:kernel
func collect(i int, a *Args) {
	if i%a.Every != 0 {
		return
	}
	e := a.Events.Data()[i/a.Every]
	a.Narrow.Add(int(e.Cell), e.Narrow)
	a.Wide.Add(int(e.Cell), e.Wide)
	atomic.AddUint64(&a.Counts.Data()[e.Cell], uint64(e.Copies)<<30)
	reduce.AtomicMin(&a.Least.Data()[e.Cell], e.Narrow)

	a.NarrowTotal.Add(0, e.Narrow)
	a.WideTotal.Add(0, e.Wide)
	reduce.AtomicMax(&a.Greatest.Data()[0], e.Wide)

	for ; e.Copies > 0; e.Copies-- {
		a.Copies.Append(e)
	}
}
