package suite

import (
	"math"
	"math/rand/v2"
)

// setUpMCX has a cube with a ball in it, after MCX's benchmark cube60.
func setUpMCX(t *trial) {
	labels := make([]uint8, side*side*side)
	for i := range labels {
		if x, y, z := i%side-30, i/side%side-30, i/side/side-30; x*x+y*y+z*z < 225 {
			labels[i] = 1
		}
	}
	n, media := t.size(80, 100_000, 1<<24), []medium{{0.005, 1, 0.01}, {0.02, 5, 0.9}}
	dose, inPrivate := tallyOf[float32](t, len(labels))
	hits, keep := listOf(t, n/100+10)
	use(t, mcxKernel, n, mcxArgs{in(t, labels), in(t, media), dose, hits})
	const photonsPerThread = 64 // as in usual.cu
	t.hasOwnBits, t.usual = true, usual{"mcx", n / photonsPerThread}
	t.plain = func(lo, hi int) {
		var found []hit
		inPrivate(func(own []float32) {
			for i := lo; i < hi; i++ {
				p := plainPhoton(labels, media, own, rand.New(rand.NewPCG(1, uint64(i))))
				if dx, dy := p.Pos[0]-29.5, p.Pos[1]-19.5; p.cell[2] < 0 && dx*dx+dy*dy < 4 {
					found = append(found, p.hit)
				}
			}
		})
		keep(found)
	}
}

func plainPhoton(labels []uint8, media []medium, dose []float32, rng *rand.Rand) photon {
	p := photon{hit{[3]float32{29.5, 29.5, 0}, [3]float32{0, 0, 1}, 1, 0}, [3]int{29, 29, 0}, float32(rng.ExpFloat64())}
	for p.Path < maxPath {
		voxel := (p.cell[2]*side+p.cell[1])*side + p.cell[0]
		m := media[labels[voxel]]
		s, axis := p.left/m.Mus, -1
		for k := range 3 {
			face := float32(p.cell[k])
			if p.Dir[k] > 0 {
				face++
			}
			if t := float32(math.Abs(float64((face - p.Pos[k]) / p.Dir[k]))); t < s {
				s, axis = t, k
			}
		}
		w := p.Weight * float32(math.Exp(float64(-m.Mua*s)))
		dose[voxel] += p.Weight - w
		p.Weight, p.Path, p.left = w, p.Path+s, p.left-s*m.Mus
		for k := range 3 {
			p.Pos[k] += s * p.Dir[k]
		}
		if axis < 0 {
			p.Dir, p.left = plainTurn(p.Dir, m.G, rng.Float32(), rng.Float64()), float32(rng.ExpFloat64())
			continue
		}
		if p.cell[axis] += int(math.Copysign(1, float64(p.Dir[axis]))); p.cell[axis] < 0 || p.cell[axis] >= side {
			break
		}
	}
	return p
}

func plainTurn(d [3]float32, g, u float32, v float64) [3]float32 {
	t := (1 - g*g) / (1 - g + 2*g*u)
	ct := max(-1, min(1, (1+g*g-t*t)/(2*g)))
	st := float32(math.Sqrt(float64(1 - ct*ct)))
	sin, cos := math.Sincos(2 * math.Pi * v)
	sp, cp := float32(sin), float32(cos)
	if d[2] > 0.99999 || d[2] < -0.99999 {
		return [3]float32{st * cp, st * sp, ct * d[2]}
	}
	r := float32(math.Sqrt(float64(1 - d[2]*d[2])))
	q := st / r
	return [3]float32{q*(d[0]*d[2]*cp-d[1]*sp) + d[0]*ct, q*(d[1]*d[2]*cp+d[0]*sp) + d[1]*ct, -st*cp*r + d[2]*ct}
}
