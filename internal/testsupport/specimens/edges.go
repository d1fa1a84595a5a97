package specimens

import "github.com/lockstep/lockstep/backend"

// EdgesArgs has an element of each buffer for each item, in the sizes that vector code treats differently.
type EdgesArgs struct {
	Bytes   backend.Buffer[uint8]
	Words   backend.Buffer[uint32]
	Doubles backend.Buffer[float64]
	Triples backend.Buffer[[3]uint32]
	Fives   backend.Buffer[[5]uint32]
	Lines   backend.Buffer[[16]uint32]
	// Reversed is indexed from its end.
	Reversed backend.Buffer[[6]uint32]
	// Shift is added to each item's number, and an item that then has no element does nothing.
	Shift int
}

// Edges adds 1 to everything. With a Shift, its masked lanes point outside the buffers.
//
//lockstep:kernel
func Edges(i int, a *EdgesArgs) {
	if a.Shift == 0 {
		a.increment(i)
	} else if k := i + a.Shift; 0 <= k && k < a.Words.Len() {
		a.increment(k)
	}
}

func (a *EdgesArgs) increment(k int) {
	a.Bytes.Data()[k]++
	a.Words.Data()[k]++
	a.Doubles.Data()[k]++
	triple, five, line, reversed := &a.Triples.Data()[k], &a.Fives.Data()[k], &a.Lines.Data()[k], &a.Reversed.Data()[a.Reversed.Len()-1-k]
	*triple = incremented(*triple)
	*five = incremented(*five)
	*line = incremented(*line)
	*reversed = incremented(*reversed)
}

func incremented[A [3]uint32 | [5]uint32 | [6]uint32 | [16]uint32](words A) A {
	for j := range len(words) {
		words[j]++
	}
	return words
}

// RunsArgs gives each item an id.
type RunsArgs struct{ Starts, IDs, Out backend.Buffer[int64] }

// Runs finds the run that holds each id.
//
//lockstep:kernel
func Runs(i int, a *RunsArgs) { a.Out.Data()[i] = int64(backend.Segment(a.Starts, a.IDs.Data()[i])) }

// SquaresArgs has a buffer, and a slice such as only a twin may have.
type SquaresArgs struct {
	Out   backend.Buffer[uint32]
	Roots []uint32
}

// Squares fails where either is too short.
//
//lockstep:kernel cpu
func Squares(i int, a *SquaresArgs) { a.Out.Data()[i] = a.Roots[i] * a.Roots[i] }

// WrapsArgs has room for the items whose numbers are small in 32 bits.
type WrapsArgs struct {
	Unsigned, Signed []uint32
	From             int
}

// Wraps counts from 1.
//
//lockstep:kernel cpu
func Wraps(i int, a *WrapsArgs) {
	if int(uint32(i)) < len(a.Unsigned) {
		a.Unsigned[uint32(i)] = uint32(i - a.From + 1)
		a.Signed[int32(i)] = uint32(i - a.From + 1)
	}
}
