package suite

import (
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/kmath"
	"github.com/lockstep/lockstep/philox"
	"github.com/lockstep/lockstep/reduce"
)

const (
	side    = 60   // voxels of 1 mm
	maxPath = 1094 // mm: 5 ns at an index of 1.37
)

// medium has its coefficients of absorption and of scattering, and its anisotropy.
type medium struct{ Mua, Mus, G float32 }

type hit struct {
	Pos, Dir     [3]float32
	Weight, Path float32
}

type mcxArgs struct {
	Labels backend.Buffer[uint8]
	Media  backend.Buffer[medium]
	Dose   reduce.Tally[float32]
	Hits   reduce.List[hit]
}

type photon struct {
	hit
	cell [3]int
	left float32 // of the free path, without units
}

// mcx follows a photon through a cube of voxels, as the program MCX does, and notes whether it leaves through a detector.
//
//lockstep:kernel
func mcx(i int, a *mcxArgs) {
	rng := philox.New(1, uint64(i), 0)
	p := photon{hit{[3]float32{29.5, 29.5, 0}, [3]float32{0, 0, 1}, 1, 0}, [3]int{29, 29, 0}, -kmath.Log(rng.Uniform())}
	for p.advance(a, rng) {
	}
	if dx, dy := p.Pos[0]-29.5, p.Pos[1]-19.5; p.cell[2] < 0 && dx*dx+dy*dy < 4 {
		a.Hits.Append(p.hit)
	}
}

// advance moves p to the next face or scattering, and reports whether it goes on.
func (p *photon) advance(a *mcxArgs, rng *philox.State) bool {
	voxel := (p.cell[2]*side+p.cell[1])*side + p.cell[0]
	m := a.Media.Data()[a.Labels.Data()[voxel]]
	s, axis := p.left/m.Mus, -1
	for k := range 3 {
		face := float32(p.cell[k])
		if p.Dir[k] > 0 {
			face++
		}
		if t := kmath.Abs((face - p.Pos[k]) / p.Dir[k]); t < s {
			s, axis = t, k
		}
	}
	w := p.Weight * kmath.Exp(-m.Mua*s)
	a.Dose.Add(voxel, p.Weight-w)
	p.Weight, p.Path, p.left = w, p.Path+s, p.left-s*m.Mus
	inside := true
	for k := range 3 {
		p.Pos[k] += s * p.Dir[k]
		if k == axis {
			if p.Dir[k] > 0 {
				p.cell[k]++
			} else {
				p.cell[k]--
			}
			inside = p.cell[k] >= 0 && p.cell[k] < side
		}
	}
	if axis < 0 {
		u := rng.Uniform4()
		p.Dir, p.left = turn(p.Dir, m.G, u[0], u[1]), -kmath.Log(u[2])
	}
	return inside && p.Path < maxPath
}

// turn turns d by an angle of Henyey and Greenstein's.
func turn(d [3]float32, g, u, v float32) [3]float32 {
	t := (1 - g*g) / (1 - g + 2*g*u)
	ct := max(-1, min(1, (1+g*g-t*t)/(2*g)))
	st := kmath.Sqrt(1 - ct*ct)
	sp, cp := kmath.Sincos(6.2831853 * v)
	if kmath.Abs(d[2]) > 0.99999 {
		return [3]float32{st * cp, st * sp, ct * d[2]}
	}
	r := kmath.Sqrt(1 - d[2]*d[2])
	q := st / r
	return [3]float32{q*(d[0]*d[2]*cp-d[1]*sp) + d[0]*ct, q*(d[1]*d[2]*cp+d[0]*sp) + d[1]*ct, -st*cp*r + d[2]*ct}
}
