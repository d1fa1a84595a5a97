// pathfinder finds the cost of the cheapest path from the top of a grid to each cell of its bottom row.
// A path goes down one row at a time, straight or diagonally, and pays for each cell that it enters.
// So a cell's total is its own cost and the least total of the three cells above it.

package programs

import (
	"context"
	"errors"

	"github.com/lockstep/lockstep/backend"
)

type pathfinderArgs struct {
	Costs        backend.Buffer[uint8] // the grid, row after row
	Above, Below backend.Buffer[int32] // the totals of the last row, and of the row in hand
	Width, Row   int
}

// pathfinderStep gives one cell of a row its total.
//
//lockstep:kernel
func pathfinderStep(x int, a *pathfinderArgs) {
	above := a.Above.Data()
	left := above[max(x-1, 0)]
	right := above[min(x+1, a.Width-1)]
	cost := a.Costs.Data()[a.Row*a.Width+x]
	a.Below.Data()[x] = int32(cost) + min(left, above[x], right)
}

// allocate makes the scratch buffers, which Close frees.
func (a *pathfinderArgs) allocate(dev backend.Device) error {
	var errs [2]error
	a.Above, errs[0] = backend.Alloc[int32](dev, "above", a.Width)
	a.Below, errs[1] = backend.Alloc[int32](dev, "below", a.Width)
	return errors.Join(errs[:]...)
}

func (a *pathfinderArgs) Close() error { return errors.Join(a.Above.Close(), a.Below.Close()) }

// pathfinderDescend leaves the totals of the bottom row in totals.
func pathfinderDescend(ctx context.Context, dev backend.Device, totals backend.Buffer[int32], a pathfinderArgs) error {
	return backend.Queue(ctx, dev, func(ctx context.Context) error {
		if err := backend.FillInto(ctx, a.Above, 0); err != nil {
			return err
		}
		for a.Row = range a.Costs.Len() / a.Width {
			if err := pathfinderStepKernel.Run(ctx, dev, a.Width, a); err != nil {
				return err
			}
			a.Above, a.Below = a.Below, a.Above
		}
		return backend.CopyInto(ctx, totals, a.Above)
	})
}
