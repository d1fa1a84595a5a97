// The program ga is the coarse pass of a gene alignment: it finds the places in a long sequence, the target, that
// resemble some part of a short one, the query. Both are made of bases, one to a byte. A window is a stretch of
// consecutive bases of a given length, and a mismatch is an offset at which two windows have different bases.
// A position of the target gets the flag 1 if the window that starts there has fewer mismatches than a threshold
// with any window of the query, and otherwise 0.

package programs

import (
	"context"

	"github.com/lockstep/lockstep/backend"
)

type gaArgs struct {
	Target, Query     backend.Buffer[uint8]
	Flags             backend.Buffer[uint8] // one for each window of the target
	Window, Threshold int
}

// gaMatch compares one window of the target with each of the query's, until one is close enough.
//
//lockstep:kernel
func gaMatch(position int, a *gaArgs) {
	window := a.Target.Data()[position:][:a.Window]
	query := a.Query.Data()
	var flag uint8
	for start := range len(query) - a.Window + 1 {
		if gaMismatches(window, query[start:][:a.Window]) < a.Threshold {
			flag = 1
			break
		}
	}
	a.Flags.Data()[position] = flag
}

// gaMismatches counts the mismatches of two windows.
func gaMismatches(x, y []uint8) int {
	count := 0
	for k, base := range x {
		if base != y[k] {
			count++
		}
	}
	return count
}

// gaRun flags every position at which the target has a whole window.
func gaRun(ctx context.Context, dev backend.Device, a gaArgs) error {
	return gaMatchKernel.Run(ctx, dev, a.Target.Len()-a.Window+1, a)
}
