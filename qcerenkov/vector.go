package qcerenkov

import (
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/texvector"
)

// What the assembly takes, and the code that feeds it.

// vectorTable is declared here so that this package's assembly can find its fields.
type vectorTable texvector.Table

// vectorArgs begins with the step, so that the assembly can use its fields' offsets.
type vectorArgs struct {
	step         step
	Seed, Offset uint64
	low, spacing float32
	// The exact look-up has a row of samples, and the other a table and the row's coordinate.
	samples   *float32
	width, y  float32
	table     vectorTable
	exhausted [16]uint32 // by lane
}

func (a *cerenkovArgs) newVectorArgs() *vectorArgs {
	return &vectorArgs{Seed: a.Seed, Offset: a.Offset, low: a.Low, spacing: a.Spacing, width: float32(a.Width)}
}

func (v *vectorArgs) photons(path backend.Path, id uint64, out []photon) (exhausted uint64) {
	// run makes whole vectors, and counts the lanes that are wanted.
	run := func(out []photon, id uint64, wanted int) {
		if v.samples != nil {
			exactVectors(path, v, &out[0], id, len(out)/path.Lanes())
		} else {
			textureVectors(path, v, &out[0], id, len(out)/path.Lanes())
		}
		for _, n := range v.exhausted[:wanted] {
			exhausted += uint64(n)
		}
		clear(v.exhausted[:])
	}
	whole := len(out) - len(out)%path.Lanes()
	if whole > 0 {
		run(out[:whole], id, path.Lanes())
	}
	if whole < len(out) {
		var last [16]photon
		run(last[:path.Lanes()], id+uint64(whole), len(out)-whole)
		copy(out[whole:], last[:])
	}
	return exhausted
}
