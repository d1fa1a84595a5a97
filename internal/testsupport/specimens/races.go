package specimens

import (
	"sync/atomic"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/reduce"
)

// Use is what an item does with an element.
type Use int

// The uses.
const (
	Nothing Use = iota
	Read
	Write
	WriteOther // bits than Write
	Add
	Or
	Min
	Max
)

// ShareArgs has two buffers that may overlap, and what items 0 and 300 do with the first element of each.
type ShareArgs struct {
	A, B, Out  backend.Buffer[uint32]
	UseA, UseB Use
}

// Share lets two items meet at an element.
//
//lockstep:kernel
func Share(i int, a *ShareArgs) {
	a.Out.Data()[i] = 0
	switch i {
	case 0:
		a.Out.Data()[i] = use(&a.A.Data()[0], a.UseA)
	case 300:
		a.Out.Data()[i] = use(&a.B.Data()[0], a.UseB)
	}
}

func use(element *uint32, how Use) uint32 {
	switch how {
	case Read:
		return *element
	case Write:
		*element = 1
	case WriteOther:
		*element = 1 << 24
	case Add:
		atomic.AddUint32(element, 1)
	case Or:
		atomic.OrUint32(element, 1)
	case Min:
		reduce.AtomicMin(element, 1)
	case Max:
		reduce.AtomicMax(element, 1)
	}
	return 0
}

// ShiftArgs has buffers that may overlap.
type ShiftArgs struct{ From, To backend.Buffer[uint32] }

// Shift is short and straight, so that a GPU thread does several items.
//
//lockstep:kernel
func Shift(i int, a *ShiftArgs) { a.To.Data()[i] = a.From.Data()[i] }

// IncrementArgs says which items count: so many, a step apart. Each does so Times times.
type IncrementArgs struct {
	Count, Flag              backend.Buffer[uint32]
	First, Step, Many, Times int
}

// Increment is right only if a single item counts. All that count may raise the flag.
//
//lockstep:kernel
func Increment(i int, a *IncrementArgs) {
	if place := i - a.First; place < 0 || place%a.Step != 0 || place/a.Step >= a.Many {
		return
	}
	a.Flag.Data()[0] = uint32(a.Times)
	for range a.Times {
		a.Count.Data()[0]++
	}
}

// SumRowsArgs says how many items add to the sums. Item i takes every Stride-th, from i modulo that.
type SumRowsArgs struct {
	Sums          backend.Buffer[uint32]
	Items, Stride int
}

// SumRows is right only if each item has its own columns: if Stride is at least Items.
//
//lockstep:kernel
func SumRows(i int, a *SumRowsArgs) {
	for k := range a.Sums.Len() {
		if i < a.Items && k%a.Stride == i%a.Stride {
			a.Sums.Data()[k] += uint32(i + 1)
		}
	}
}
