package suite

import (
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/reduce"
)

// These do little but add to a tally or append to a list, so they show what those cost.

// mix is Wellons's hash lowbias32.
func mix(x uint32) uint32 {
	x = (x ^ x>>16) * 0x7FEB352D
	x = (x ^ x>>15) * 0x846CA68B
	return x ^ x>>16
}

const deposits = 64

type scatterArgs struct{ Mesh reduce.Tally[float32] }

// scatter leaves terms that dwindle, each in any cell.
//
//lockstep:kernel
func scatter(i int, a *scatterArgs) {
	state, weight := mix(uint32(i)+1), float32(0.1)
	for step := range uint32(deposits) {
		state = mix(state + step)
		a.Mesh.Add(int(uint64(state)*uint64(a.Mesh.Len())>>32), weight*float32(state>>8)*0x1p-24)
		weight *= 0.97
	}
}

type residualArgs struct {
	heatArgs
	Change reduce.Tally[float32]
	Slot   int
}

// residual is heat, with the sum of the squares of the changes.
//
//lockstep:kernel
func residual(x, y int, a *residualArgs) {
	u, n := a.In.Data(), a.N
	c := u[y*n+x]
	around := u[y*n+max(x-1, 0)] + u[y*n+min(x+1, n-1)] + u[max(y-1, 0)*n+x] + u[min(y+1, n-1)*n+x]
	d := 0.2*(around-4*c) + a.Power.Data()[y*n+x]
	a.Out.Data()[y*n+x] = c + d
	a.Change.Add(a.Slot, d*d)
}

type dotArgs struct {
	X, Y backend.Buffer[float64]
	Sum  reduce.Tally[float64]
}

//lockstep:kernel
func dot(i int, a *dotArgs) { a.Sum.Add(0, a.X.Data()[i]*a.Y.Data()[i]) }

type emitArgs struct {
	Hits   reduce.List[hit]
	Tries  uint32
	Chance uint32 // of each try, out of 2^32
}

// emit appends a hit for each try that succeeds.
//
//lockstep:kernel
func emit(i int, a *emitArgs) {
	state := uint32(i)
	for try := range a.Tries {
		if state = mix(state + try + 1); state <= a.Chance {
			a.Hits.Append(hitFrom(state))
		}
	}
}

func hitFrom(state uint32) hit {
	x := float32(state)
	return hit{[3]float32{x, x + 1, x + 2}, [3]float32{x + 3, x + 4, x + 5}, x + 6, x + 7}
}
