package suite

import (
	"math/bits"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/kmath"
	"github.com/lockstep/lockstep/reduce"
)

// In these an item is a tile or a whole problem, on which the calls of Together cooperate.

// tileTranspose moves a tile of 32 by 32. N is a multiple of 32.
//
//lockstep:kernel
func tileTranspose(x, y int, a *gemmArgs) {
	var tile [32][33]float32
	backend.Together(1024, func(t int) { tile[t/32][t%32] = a.A.Data()[(32*y+t/32)*a.N+32*x+t%32] })
	backend.Together(1024, func(t int) { a.C.Data()[(32*x+t/32)*a.N+32*y+t%32] = tile[t%32][t/32] })
}

const tileBodies = 256

// tileNbody is nbody for a tile of bodies, which meets each tile in turn.
//
//lockstep:kernel
func tileNbody(i int, a *nbodyArgs) {
	var own, pulls, others [tileBodies]vec
	backend.Together(tileBodies, func(t int) { own[t] = a.Pos.Data()[i*tileBodies+t] })
	for first := 0; first < a.Pos.Len(); first += tileBodies {
		backend.Together(tileBodies, func(t int) { others[t] = a.Pos.Data()[first+t] })
		backend.Together(tileBodies, func(t int) {
			p, f := own[t], pulls[t]
			for _, q := range others {
				dx, dy, dz := q.X-p.X, q.Y-p.Y, q.Z-p.Z
				inv := 1 / kmath.Sqrt(dx*dx+dy*dy+dz*dz+softening)
				s := q.W * inv * inv * inv
				f.X, f.Y, f.Z = f.X+s*dx, f.Y+s*dy, f.Z+s*dz
			}
			pulls[t] = f
		})
	}
	backend.Together(tileBodies, func(t int) { a.Acc.Data()[i*tileBodies+t] = pulls[t] })
}

const bases = 256

type alignArgs struct {
	Queries, Targets backend.Buffer[uint8]
	Scores           backend.Buffer[int32]
}

// align gives the Smith-Waterman score of two sequences. Each t has a row of the table, and a wavefront sweeps its diagonals.
//
//lockstep:kernel
func align(i int, a *alignArgs) {
	var query, target [bases]uint8
	var diagonals [3][bases + 1]int32
	var ofRow [bases]int32
	backend.Together(bases, func(t int) { query[t], target[t] = a.Queries.Data()[i*bases+t], a.Targets.Data()[i*bases+t] })
	for d := range 2*bases - 1 {
		now, last, before := &diagonals[d%3], &diagonals[(d+2)%3], &diagonals[(d+1)%3]
		backend.Together(bases, func(t int) {
			if column := d - t; 0 <= column && column < bases {
				match := int32(-1)
				if query[t] == target[column] {
					match = 2
				}
				now[t+1] = max(0, before[t]+match, last[t]-1, last[t+1]-1)
				ofRow[t] = max(ofRow[t], now[t+1])
			}
		})
	}
	var best int32
	backend.Together(bases, func(t int) { reduce.AtomicMax(&best, ofRow[t]) })
	a.Scores.Data()[i] = best
}

const (
	stages = 10
	points = 1 << stages
)

type phasor struct{ Re, Im float32 }

type fftArgs struct {
	In, Out backend.Buffer[phasor]
	Roots   backend.Buffer[phasor] // the first half of the roots of unity
}

// fft is one transform by the method of Cooley and Tukey, with a butterfly for each t.
//
//lockstep:kernel
func fft(i int, a *fftArgs) {
	var x [points]phasor
	backend.Together(points/2, func(t int) {
		for k := t; k < points; k += points / 2 {
			x[bits.Reverse32(uint32(k))>>(32-stages)] = a.In.Data()[i*points+k]
		}
	})
	for half := 1; half < points; half *= 2 {
		backend.Together(points/2, func(t int) {
			k := t & (half - 1)
			first := 2*(t-k) + k
			u, v, w := x[first], x[first+half], a.Roots.Data()[k*(points/2/half)]
			turned := phasor{v.Re*w.Re - v.Im*w.Im, v.Re*w.Im + v.Im*w.Re}
			x[first], x[first+half] = phasor{u.Re + turned.Re, u.Im + turned.Im}, phasor{u.Re - turned.Re, u.Im - turned.Im}
		})
	}
	backend.Together(points/2, func(t int) {
		a.Out.Data()[i*points+t], a.Out.Data()[i*points+points/2+t] = x[t], x[points/2+t]
	})
}
