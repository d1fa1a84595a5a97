package programs

import (
	"context"
	"math"

	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/philox"
	"github.com/lockstep/lockstep/reduce"
)

func setUpHenry(t *trial) {
	insertions := t.size("insertions", 64, 12_000, 4_000_000)
	cells := t.size("cells", 1, 3, 3)
	pitch := t.size("pitch", 10, 10, 10)
	temperature := float64(t.size("temperature", 298, 298, 298))
	seed := uint64(t.size("seed", 1, 1, 1))
	box := float64(cells * pitch)
	atoms := henryCrystal(t, cells, float64(pitch))
	coefficient := make([]float64, 1)

	a := henryArgs{
		Atoms:       in(t, "atoms", atoms),
		Sum:         Must(reduce.NewTally[float64](t.dev, "sum", 1)),
		Box:         box,
		Temperature: temperature,
		Insertions:  insertions,
		Seed:        seed,
	}
	t.own(a.Sum)
	result := out(t, "coefficient", coefficient, 1e-12)
	t.run = func(ctx context.Context) error { return henryRun(ctx, t.dev, result, a) }
	t.plain = func() { coefficient[0] = henryPlain(atoms, box, temperature, insertions, seed) }
}

// henryCrystal makes a scaffold of cells³ cubes with empty middles. Atoms of random kinds stand at the corners and, a little out of line, along the edges.
func henryCrystal(t *trial, cells int, pitch float64) []henryAtom {
	const stepsPerEdge = 6
	var atoms []henryAtom
	add := func(place [3]float64) {
		for axis := range place {
			place[axis] += 0.4 * t.Float64()
		}
		epsilon := 40 + 60*t.Float64()
		sigma := 3.1 + 0.5*t.Float64()
		atoms = append(atoms, henryAtom{place[0], place[1], place[2], 4 * epsilon, sigma * sigma})
	}
	for cell := range cells * cells * cells {
		x, y, z := cell%cells, cell/cells%cells, cell/cells/cells
		corner := [3]float64{pitch * float64(x), pitch * float64(y), pitch * float64(z)}
		add(corner)
		for axis := range corner {
			place := corner
			for range stepsPerEdge - 1 {
				place[axis] += pitch / stepsPerEdge
				add(place)
			}
		}
	}
	return atoms
}

func henryPlain(atoms []henryAtom, box, temperature float64, insertions int, seed uint64) float64 {
	perBox := 1 / box
	var rng philox.State
	var sum float64
	for i := range insertions {
		rng.Init(seed, uint64(i), 0)
		x := box * rng.Uniform64()
		y := box * rng.Uniform64()
		z := box * rng.Uniform64()
		var energy float64
		for k := range atoms {
			atom := &atoms[k]
			dx := henryNearest(x-atom.X, box, perBox)
			dy := henryNearest(y-atom.Y, box, perBox)
			dz := henryNearest(z-atom.Z, box, perBox)
			second := atom.SigmaSquared / (dx*dx + dy*dy + dz*dz)
			sixth := second * second * second
			energy += atom.FourEpsilon * sixth * (sixth - 1)
		}
		sum += math.Exp(-energy / temperature)
	}
	return sum / (float64(insertions) * henryGasConstant * temperature)
}
