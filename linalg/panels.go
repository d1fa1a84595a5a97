package linalg

import (
	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/kmath"
)

// The inner kernel of the product on a CPU, after Goto and van de Geijn. A panel is a few lines of a factor, packed in the order
// in which they are read. The sums of a panel of a and one of b fill twelve vector registers, and each step of the depth takes twelve FMAs.
const (
	panelRows = 6
	// panelItems fill the widest vector. Each has one column of float64, or two of float32.
	panelItems = 16
	// A loop's own instructions are vector ones too, so an iteration takes several steps.
	steps = 4
)

// panelCols is the width of a panel of b.
func panelCols[T Float]() int { return panelItems * 8 / memview.Size[T]() }

// panelArgs multiplies some panels of a by one of b, all of one depth.
type panelArgs[T Float] struct {
	A [][panelRows][steps]T
	// B has the row of each step, and Sums the rows of each panel of a, in parts of panelItems.
	B, Sums [][panelItems]T
	Panels  int
	Depth   int // in iterations
}

//lockstep:kernel cpu
func panelColumn32(i int, p *panelArgs[float32]) { panelColumn(i, p, 2) }

//lockstep:kernel cpu
func panelColumn64(i int, p *panelArgs[float64]) { panelColumn(i, p, 1) }

// panelColumn carries on the sums of column i in each of so many parts.
func panelColumn[T Float](i int, p *panelArgs[T], parts int) {
	for panel := range p.Panels {
		stored := p.Sums[panel*panelRows*parts:][:panelRows*parts]
		var sums [panelRows * 2]T
		for k := range stored {
			sums[k] = stored[k][i]
		}
		ofA := p.A[panel*p.Depth:][:p.Depth]
		for k := range p.Depth {
			ofB := p.B[k*steps*parts:][:steps*parts]
			for step := range steps {
				for row := range panelRows {
					for part := range parts {
						sums[row*parts+part] = kmath.FMA(ofA[k][row][step], ofB[step*parts+part][i], sums[row*parts+part])
					}
				}
			}
		}
		for k := range stored {
			stored[k][i] = sums[k]
		}
	}
}
