// Henry finds the Henry coefficient of a gas in a porous crystal: how much gas a volume of it takes up for each unit of pressure, when that is low.
//
// The crystal is a cubic box of atoms that repeats in all directions. An insertion, in Widom's method, puts one molecule of the gas at a random place in the box.
// Its energy E is the sum over all the atoms of the Lennard-Jones potential 4ε((σ/r)¹² − (σ/r)⁶), where r is the distance to the nearest copy of the atom.
// Its Boltzmann factor is exp(−E/T), at the temperature T. The coefficient is the mean of the factors, divided by T and by the gas constant.
// Lengths are in ångströms, energies and temperatures in kelvins, and the coefficient in mol/(m³·Pa).

package programs

import (
	"context"
	"math"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/kmath"
	"github.com/lockstep/lockstep/philox"
	"github.com/lockstep/lockstep/reduce"
)

const henryGasConstant = 8.314462618 // J/(mol·K)

// henryAtom has an atom's place, and the parameters of its potential with the gas.
type henryAtom struct {
	X, Y, Z      float64
	FourEpsilon  float64
	SigmaSquared float64
}

type henryArgs struct {
	Atoms            backend.Buffer[henryAtom]
	Sum              reduce.Tally[float64] // of one cell, which starts at zero
	Box, Temperature float64               // Box is the length of an edge
	Insertions       int
	Seed             uint64
}

// henryNearest turns an offset along one axis into the offset to the nearest copy.
func henryNearest(offset, box, perBox float64) float64 {
	return offset - box*math.RoundToEven(offset*perBox)
}

// henryInsert adds the share of one insertion to the coefficient.
//
//lockstep:kernel
func henryInsert(i int, a *henryArgs) {
	rng := philox.New(a.Seed, uint64(i), 0)
	x := a.Box * rng.Uniform64()
	y := a.Box * rng.Uniform64()
	z := a.Box * rng.Uniform64()

	perBox := 1 / a.Box
	var energy float64
	for _, atom := range a.Atoms.Data() {
		dx := henryNearest(x-atom.X, a.Box, perBox)
		dy := henryNearest(y-atom.Y, a.Box, perBox)
		dz := henryNearest(z-atom.Z, a.Box, perBox)
		second := atom.SigmaSquared / (dx*dx + dy*dy + dz*dz) // the second power of σ/r
		sixth := second * second * second
		energy += atom.FourEpsilon * sixth * (sixth - 1)
	}
	factor := kmath.Exp(-energy / a.Temperature)
	a.Sum.Add(0, factor/(float64(a.Insertions)*henryGasConstant*a.Temperature))
}

// henryRun leaves the coefficient in a buffer of one element.
func henryRun(ctx context.Context, dev backend.Device, coefficient backend.Buffer[float64], a henryArgs) error {
	return backend.Queue(ctx, dev, func(ctx context.Context) error {
		if err := henryInsertKernel.Run(ctx, dev, a.Insertions, a); err != nil {
			return err
		}
		return a.Sum.DrainInto(ctx, coefficient)
	})
}
