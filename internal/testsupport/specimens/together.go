package specimens

import (
	"sync/atomic"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/philox"
)

// Members is the count of these kernels' calls of Together.
const Members = 100

// RotateArgs has Members elements for each item. To and From are places in its tile.
type RotateArgs struct{ To, From, Out backend.Buffer[int32] }

// Rotate puts each t at a place, and then gives each t what is at another. The places may be out of range, or the same.
//
//lockstep:kernel
func Rotate(i int, a *RotateArgs) {
	var tile [Members]int32
	backend.Together(Members, func(t int) { tile[a.To.Data()[i*Members+t]] = int32(t) })
	backend.Together(Members, func(t int) { a.Out.Data()[i*Members+t] = tile[a.From.Data()[i*Members+t]] })
}

// AddUp is right only if a single t has a term.
//
//lockstep:kernel
func AddUp(i int, a *RotateArgs) {
	var sum int32
	backend.Together(Members, func(t int) {
		if term := a.From.Data()[i*Members+t]; term != 0 {
			sum += term
		}
	})
	a.Out.Data()[i] = sum
}

// DrawFromOne is never right, since each t moves the generator on.
//
//lockstep:kernel
func DrawFromOne(i int, a *RotateArgs) {
	rng := philox.New(1, uint64(i), 0)
	backend.Together(Members, func(t int) { a.Out.Data()[i*Members+t] = int32(rng.Uint32()) })
}

// SpinTogether is Spin for each t of an item. If From is negative, the item's own loop is the endless one.
//
//lockstep:kernel
func SpinTogether(_ int, a *SpinArgs) {
	var turns uint64
	for a.From < 0 && turns%2 == 0 {
		backend.Together(Members, func(int) { atomic.AddUint64(&turns, 2) })
	}
	backend.Together(Members, func(t int) { Spin(t, a) })
}
