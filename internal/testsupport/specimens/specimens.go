// Package specimens has generated kernels that misbehave, for the tests of failures, stops and races.
package specimens

import (
	"sync/atomic"

	"github.com/lockstep/lockstep/backend"
)

// GatherArgs has indices into itself.
type GatherArgs struct{ From, Out backend.Buffer[int64] }

// Gather fails for an index that is out of range.
//
//lockstep:kernel
func Gather(i int, a *GatherArgs) {
	from := a.From.Data()
	_ = from[from[i]]
	a.Out.Data()[i] = from[i]
}

// CountArgs has room for the numbers.
type CountArgs struct{ Out backend.Buffer[uint32] }

// Count writes 1, 2, 3 and so on.
//
//lockstep:kernel
func Count(i int, a *CountArgs) { a.Out.Data()[i] = uint32(i + 1) }

// FarArgs says which item fails.
type FarArgs struct {
	Starts backend.Buffer[uint64]
	Out    backend.Buffer[uint32]
	Fails  int
}

// Far is quick, and its Segment gives a GPU thread many items, so that one launch could take billions.
//
//lockstep:kernel
func Far(i int, a *FarArgs) {
	if i == a.Fails {
		a.Out.Data()[backend.Segment(a.Starts, uint64(i))+a.Out.Len()] = 1
	}
}

// SpinArgs says which item fails, and from which item on they never end.
type SpinArgs struct {
	Out         backend.Buffer[uint64]
	From, Fails int
}

// Spin has short loops within an endless one.
//
//lockstep:kernel
func Spin(i int, a *SpinArgs) {
	if i == a.Fails {
		panic("as asked")
	}
	for x := uint64(1); i >= a.From; {
		for range x % 3 {
			x *= 5
		}
		if x += 2; x == 0 { // it stays odd
			atomic.AddUint64(&a.Out.Data()[0], 1)
		}
	}
}
