package specimens

import (
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/philox"
	"github.com/lockstep/lockstep/reduce"
)

// GridArgs has an element for each item.
type GridArgs struct {
	Out  backend.Buffer[[3]int]
	W, H int
	Odd  int8 // so that the sides follow some padding
}

// Plane writes its coordinates.
//
//lockstep:kernel
func Plane(x, y int, a *GridArgs) { a.Out.Data()[y*a.W+x] = [3]int{x, y, 0} }

// Cube writes its coordinates.
//
//lockstep:kernel
func Cube(x, y, z int, a *GridArgs) { a.Out.Data()[(z*a.H+y)*a.W+x] = [3]int{x, y, z} }

// ShiftedArgs may put an index far beyond 32 bits.
type ShiftedArgs struct {
	In, Out backend.Buffer[uint8]
	By, Row int
}

// Shifted has a fast version.
//
//lockstep:kernel
func Shifted(i int, a *ShiftedArgs) { a.Out.Data()[i] = a.In.Data()[(i+a.By)/a.Row] }

// TotalArgs may take a sum past 32 bits, or leave its inner loop unreached.
type TotalArgs struct {
	In                       backend.Buffer[uint8]
	Out                      backend.Buffer[int]
	Start, Times, Length, By int
}

// Total has a fast version, in which its sum is a word.
//
//lockstep:kernel
func Total(i int, a *TotalArgs) {
	first, sum := 0, a.Start
	if a.Length > 100 {
		first = 8
	}
	for j := 0; j < a.Times; j++ {
		for k := first; k < a.Length; k++ {
			sum += int(a.In.Data()[k])
		}
	}
	if sum != 7 {
		a.Out.Data()[i+a.By] = sum
	}
}

// WanderArgs says which item fails, and from which item on they never end.
type WanderArgs struct {
	Steps       backend.Buffer[uint32]
	From, Fails int
}

// Wander refills its lanes. It counts the blocks of random numbers until one ends in a byte below 16.
//
//lockstep:kernel
func Wander(i int, a *WanderArgs) {
	for steps := uint32(1); ; steps++ {
		words := philox.New(uint64(steps), uint64(i), 0).Uint32x4()
		if i == a.Fails && steps == 2 {
			panic("as asked")
		}
		if words[3]&0xFF < 16 && i < a.From && steps > 2 {
			a.Steps.Data()[i] = steps
			return
		}
	}
}

// LookUpArgs has an element of Places for each item.
type LookUpArgs struct {
	Places backend.Buffer[int32]
	Values backend.Buffer[float32]
	Sum    reduce.Tally[float32]
	W      int
}

// LookUp adds up values, times their items' rows. It also sums up each row, in the cells that follow.
// Its vector code goes by rows, has running sums, and can fail.
//
//lockstep:kernel
func LookUp(x, y int, a *LookUpArgs) {
	value := a.Values.Data()[a.Places.Data()[y*a.W+x]]
	a.Sum.Add(0, float32(y)*value)
	a.Sum.Add(1+y, value)
}
