package programs

import (
	"context"
	"math"

	"github.com/lockstep/lockstep/backend"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
)

func setUpMinisweep(t *trial) {
	s := minisweepShape{
		NX:     t.size("nx", 4, 12, 32),
		NY:     t.size("ny", 3, 10, 32),
		NZ:     t.size("nz", 2, 8, 32),
		Groups: t.size("groups", 3, 32, 64),
		Angles: t.size("angles", 2, 32, 32),
	}
	cells := s.NX * s.NY * s.NZ
	directions := minisweepDirections(s.Angles)
	opacities := values(cells*s.Groups, func() float32 { return 0.2 + t.Float32() })

	// The flows are small beside the total, so that no angle's source is negative.
	var source []float32
	for range cells {
		source = append(source, values(s.Groups, func() float32 { return 1 + t.Float32() })...)
		source = append(source, values(3*s.Groups, func() float32 { return 0.3 * (t.Float32() - 0.5) })...)
	}

	room := func(label string, n int) backend.Buffer[float32] {
		b := Must(backend.Alloc[float32](t.dev, label, minisweepOctants*n))
		t.own(b)
		return b
	}
	face := s.Angles * s.Groups
	fluxes := make([]float32, len(source))
	args := minisweepArgs{
		minisweepShape: s,
		Directions:     in(t, "directions", directions),
		Opacities:      in(t, "opacities", opacities),
		Source:         in(t, "source", source),
		Fluxes:         out(t, "fluxes", fluxes, 2e-7),
		Shares:         room("shares", len(fluxes)),
		AlongX:         room("alongX", s.NY*s.NZ*face),
		AlongY:         room("alongY", s.NX*s.NZ*face),
		AlongZ:         room("alongZ", s.NX*s.NY*face),
	}
	t.run = func(ctx context.Context) error { return minisweepRun(ctx, t.dev, args) }
	t.plain = func() { minisweepPlain(s, fluxes, source, opacities, directions) }
}

// minisweepDirections spreads angles of equal weight over each octant, by even steps in z and turns of the golden ratio. Cells are 1 wide.
func minisweepDirections(angles int) []minisweepAngle {
	weight := 1 / float32(minisweepOctants*angles)
	var directions []minisweepAngle
	for octant := range minisweepOctants {
		for n := range angles {
			middle := float64(n) + 0.5
			z := middle / float64(angles)
			radius := math.Sqrt(1 - z*z)
			sin, cos := math.Sincos(math.Mod(middle*math.Phi, 1) * math.Pi / 2)
			direction := [3]float32{float32(radius * cos), float32(radius * sin), float32(z)}
			angle := minisweepAngle{X: 2 * direction[0], Y: 2 * direction[1], Z: 2 * direction[2]}
			angle.FromMoments[0] = 1
			angle.ToMoments[0] = weight
			for axis, component := range direction {
				if octant>>axis&1 == 1 {
					component = -component
				}
				angle.FromMoments[1+axis] = 3 * component
				angle.ToMoments[1+axis] = weight * component
			}
			directions = append(directions, angle)
		}
	}
	return directions
}

// minisweepPlain needs no wavefronts: in nested loops from the octant's corner, each cell comes after the three that feed it.
// So it keeps what leaves only one cell along x, one line along y, and one plane along z.
func minisweepPlain(s minisweepShape, fluxes, source, opacities []float32, directions []minisweepAngle) {
	face := s.Groups * s.Angles
	alongX, alongY, alongZ := make([]float32, face), make([]float32, s.NX*face), make([]float32, s.NY*s.NX*face)
	block := minisweepMoments * s.Groups
	clear(fluxes)
	for octant := range minisweepOctants {
		angles := directions[octant*s.Angles:][:s.Angles]
		clear(alongZ)
		for k := range s.NZ {
			z := minisweepPlace(k, s.NZ, octant, 2)
			clear(alongY)
			for j := range s.NY {
				y := minisweepPlace(j, s.NY, octant, 1)
				clear(alongX)
				for i := range s.NX {
					x := minisweepPlace(i, s.NX, octant, 0)
					cell := (z*s.NY+y)*s.NX + x
					minisweepPlainCell(fluxes[cell*block:], source[cell*block:], opacities[cell*s.Groups:][:s.Groups],
						alongX, alongY[x*face:], alongZ[(y*s.NX+x)*face:], angles)
				}
			}
		}
	}
}

// minisweepPlainCell adds an octant's share to one cell's fluxes. Its faces are by group and angle.
func minisweepPlainCell(fluxes, source, opacities, alongX, alongY, alongZ []float32, angles []minisweepAngle) {
	groups := len(opacities)
	for g, opacity := range opacities {
		alongX := alongX[g*len(angles):][:len(angles)]
		alongY := alongY[g*len(angles):][:len(angles)]
		alongZ := alongZ[g*len(angles):][:len(angles)]
		s0, s1, s2, s3 := source[g], source[groups+g], source[2*groups+g], source[3*groups+g]
		var f0, f1, f2, f3 float32
		for n := range angles {
			angle := &angles[n]
			from, to := &angle.FromMoments, &angle.ToMoments
			emitted := from[0]*s0 + from[1]*s1 + from[2]*s2 + from[3]*s3
			inX, inY, inZ := alongX[n], alongY[n], alongZ[n]
			gain := emitted + angle.X*inX + angle.Y*inY + angle.Z*inZ
			flux := gain / (opacity + angle.X + angle.Y + angle.Z)
			alongX[n] = 2*flux - inX
			alongY[n] = 2*flux - inY
			alongZ[n] = 2*flux - inZ
			f0 += to[0] * flux
			f1 += to[1] * flux
			f2 += to[2] * flux
			f3 += to[3] * flux
		}
		fluxes[g] += f0
		fluxes[groups+g] += f1
		fluxes[2*groups+g] += f2
		fluxes[3*groups+g] += f3
	}
}
