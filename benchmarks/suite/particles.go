package suite

import (
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/kmath"
	"github.com/lockstep/lockstep/reduce"
)

type vec struct{ X, Y, Z, W float32 }

const softening = 1e-4

type nbodyArgs struct{ Pos, Acc backend.Buffer[vec] }

// nbody sums the pull of all bodies on one. W is the mass.
//
//lockstep:kernel
func nbody(i int, a *nbodyArgs) {
	p := a.Pos.Data()[i]
	var f vec
	for _, q := range a.Pos.Data() {
		dx, dy, dz := q.X-p.X, q.Y-p.Y, q.Z-p.Z
		inv := 1 / kmath.Sqrt(dx*dx+dy*dy+dz*dz+softening)
		s := q.W * inv * inv * inv
		f.X, f.Y, f.Z = f.X+s*dx, f.Y+s*dy, f.Z+s*dz
	}
	a.Acc.Data()[i] = f
}

const cutoffSquare = 2.5 * 2.5

type mdArgs struct {
	Pos, Force backend.Buffer[vec] // in the order of their cells
	Starts     backend.Buffer[int32]
	Cells      int // along an edge
	Box        float32
}

func cellOf(x float32, cells int, box float32) int { return min(int(x*(float32(cells)/box)), cells-1) }

// wrap gives a cell's periodic image, and what to add to a coordinate to meet it.
func wrap(c, n int, box float32) (int, float32) {
	if c < 0 {
		return c + n, box
	} else if c >= n {
		return c - n, -box
	}
	return c, 0
}

// md gives the Lennard-Jones force on an atom from the 27 cells around it, with its energy in W.
//
//lockstep:kernel
func md(i int, a *mdArgs) {
	a.Force.Data()[i] = lennardJones(i, a.Pos.Data(), a.Starts.Data(), a.Cells, a.Box)
}

func lennardJones(i int, pos []vec, starts []int32, n int, box float32) (f vec) {
	p := pos[i]
	cx, cy, cz := cellOf(p.X, n, box), cellOf(p.Y, n, box), cellOf(p.Z, n, box)
	for k := range 27 {
		x, sx := wrap(cx+k%3-1, n, box)
		y, sy := wrap(cy+k/3%3-1, n, box)
		z, sz := wrap(cz+k/9-1, n, box)
		c := (z*n+y)*n + x
		px, py, pz := p.X+sx, p.Y+sy, p.Z+sz
		for _, q := range pos[starts[c]:starts[c+1]] {
			dx, dy, dz := px-q.X, py-q.Y, pz-q.Z
			if r2 := dx*dx + dy*dy + dz*dz; r2 < cutoffSquare && r2 > 0 {
				s2 := 1 / r2
				s6 := s2 * s2 * s2
				s := 48 * s6 * (s6 - 0.5) * s2
				f = vec{f.X + s*dx, f.Y + s*dy, f.Z + s*dz, f.W + 2*s6*(s6-1)}
			}
		}
	}
	return f
}

const dims, clusters = 16, 64

type point = [dims]float32

type kmeansArgs struct {
	Points, Centres backend.Buffer[point]
	Sums            reduce.Tally[float32] // each cluster's sum and count
}

// kmeans adds a point to the cluster with the nearest centre.
//
//lockstep:kernel
func kmeans(i int, a *kmeansArgs) {
	p := a.Points.Data()[i]
	best, least := 0, float32(1e30)
	for k, c := range a.Centres.Data() {
		var d float32
		for j := range dims {
			d = kmath.FMA(p[j]-c[j], p[j]-c[j], d)
		}
		if d < least {
			best, least = k, d
		}
	}
	for j := range dims {
		a.Sums.Add(best*(dims+1)+j, p[j])
	}
	a.Sums.Add(best*(dims+1)+dims, 1)
}
