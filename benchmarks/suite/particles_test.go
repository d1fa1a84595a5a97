package suite

import (
	"math"
	"slices"
)

func setUpNbody(t *trial) {
	n := t.size(70, 4000, 65536)
	use(t, nbodyKernel, n, setUpBodies(t, n))
}

func setUpBodies(t *trial, n int) nbodyArgs {
	pos := values(n, func() vec { return vec{t.Float32(), t.Float32(), t.Float32(), t.Float32()} })
	acc := make([]vec, n)
	t.plain = func(lo, hi int) {
		for i := lo; i < hi; i++ {
			p, f := pos[i], vec{}
			for _, q := range pos {
				dx, dy, dz := q.X-p.X, q.Y-p.Y, q.Z-p.Z
				inv := 1 / float32(math.Sqrt(float64(dx*dx+dy*dy+dz*dz+softening)))
				s := q.W * inv * inv * inv
				f.X, f.Y, f.Z = f.X+s*dx, f.Y+s*dy, f.Z+s*dz
			}
			acc[i] = f
		}
	}
	return nbodyArgs{in(t, pos), out(t, acc)}
}

// setUpMD has a shaken cubic lattice, at the density of miniMD.
func setUpMD(t *trial) {
	const spacing = 1.058
	m := t.size(8, 24, 100)
	box := float32(m) * spacing
	cells, pos := int(box/2.5), make([]vec, m*m*m)
	for i := range pos {
		near := func(k int) float32 { return (float32(k) + 0.4 + 0.2*t.Float32()) * spacing }
		pos[i] = vec{near(i % m), near(i / m % m), near(i / m / m), 0}
	}
	cell := func(p vec) int {
		return (cellOf(p.Z, cells, box)*cells+cellOf(p.Y, cells, box))*cells + cellOf(p.X, cells, box)
	}
	slices.SortFunc(pos, func(p, q vec) int { return cell(p) - cell(q) })
	starts, force := make([]int32, cells*cells*cells+1), make([]vec, len(pos))
	for c := range starts {
		first, _ := slices.BinarySearchFunc(pos, c, func(p vec, c int) int { return cell(p) - c })
		starts[c] = int32(first)
	}
	use(t, mdKernel, len(pos), mdArgs{in(t, pos), out(t, force), in(t, starts), cells, box})
	t.plain = func(lo, hi int) {
		for i := lo; i < hi; i++ {
			force[i] = lennardJones(i, pos, starts, cells, box)
		}
	}
}

func setUpKmeans(t *trial) {
	draw := func() (p point) {
		for j := range p {
			p[j] = t.Float32()
		}
		return p
	}
	points, centres := values(t.size(40, 1<<17, 1<<22), draw), values(clusters, draw)
	sums, inPrivate := tallyOf[float32](t, clusters*(dims+1))
	use(t, kmeansKernel, len(points), kmeansArgs{in(t, points), in(t, centres), sums})
	t.usual = usual{"kmeans", 8 * 256 * t.dev.Info().Units}
	t.plain = func(lo, hi int) {
		inPrivate(func(own []float32) {
			for i := lo; i < hi; i++ {
				sum := own[nearest(&points[i], centres)*(dims+1):][:dims+1]
				for j, x := range &points[i] {
					sum[j] += x
				}
				sum[dims]++
			}
		})
	}
}

func nearest(p *point, centres []point) (best int) {
	least := float32(1e30)
	for k := range centres {
		var d float32
		for j, c := range &centres[k] {
			d += (p[j] - c) * (p[j] - c)
		}
		if d < least {
			best, least = k, d
		}
	}
	return best
}
