package specimens

import (
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/reduce"
)

// StirArgs is for the steps of random programs. Each result depends on much of its input, so a step out of order shows.
type StirArgs struct {
	In, Out backend.Buffer[uint32]
	Salt    uint32
	Fails   int // the item that does, with those after it

	Sums          reduce.Tally[float64]
	Drained       backend.Buffer[float64]
	First, Second reduce.List[uint32]
}

func (a *StirArgs) stirred(i int) uint32 {
	if a.Fails >= 0 && i >= a.Fails {
		panic("as asked")
	}
	in := a.In.Data()
	x := (in[(i*7+int(a.Salt%64))%len(in)] + uint32(i) + a.Salt) * 0x9E3779B1
	return x ^ x>>15
}

// Stir only reads and writes buffers.
//
//lockstep:kernel portable
func Stir(x, y int, a *StirArgs) {
	i := 2*y + x
	a.Out.Data()[i] ^= a.stirred(i) + uint32(int64(a.Drained.Data()[i%a.Drained.Len()]))
}

// StirAndCollect adds to a tally, and appends to two lists.
//
//lockstep:kernel
func StirAndCollect(i int, a *StirArgs) {
	x := a.stirred(i)
	a.Sums.Add(int(x)%a.Sums.Len(), float64(x>>20))
	for k := range x % 16 / 7 {
		a.First.Append(x + k)
	}
	if x%32 == 0 {
		a.Second.Append(x)
	}
}

// StirAndTally adds to a tally.
//
//lockstep:kernel portable
func StirAndTally(i int, a *StirArgs) {
	a.Sums.Add(int(a.Salt)%a.Sums.Len(), float64(a.stirred(i)>>20))
}

// StirFromList reads a list.
//
//lockstep:kernel portable
func StirFromList(i int, a *StirArgs) {
	if elements := a.First.Data(); len(elements) > 0 {
		a.Out.Data()[i] += elements[int(a.stirred(i))%len(elements)] + uint32(len(elements))
	}
}
