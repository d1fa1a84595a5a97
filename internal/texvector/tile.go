package texvector

import (
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/cumath"
)

const (
	tileValues = 512
	maxLanes   = 16
	valueBytes = 4
)

// Tile is some points at which to sample a table. It has a coordinate for each
// value, so a float4's is there four times.
type Tile struct {
	table vectorTable
	x, y  [tileValues]float32
}

// SetTable chooses what is sampled.
func (t *Tile) SetTable(table Table) { t.table = vectorTable(table) }

// Capacity is the most points that a tile holds of texels of so many bytes.
func Capacity(texelBytes int) int { return tileValues * valueBytes / texelBytes }

// SetX sets the x of point i.
func (t *Tile) SetX(i int, x float32) { t.set(&t.x, i, x) }

// SetY sets the y of point i.
func (t *Tile) SetY(i int, y float32) { t.set(&t.y, i, y) }

func (t *Tile) set(axis *[tileValues]float32, i int, value float32) {
	if t.table.channels == 1 {
		axis[i] = value
	} else {
		*(*[4]float32)(axis[4*i:]) = [4]float32{value, value, value, value}
	}
}

// SetRow gives the first n points one y, by doubling the stretch that has it.
func (t *Tile) SetRow(n int, y float32) {
	t.y[0] = y
	for done := 1; done < n*int(t.table.channels); done *= 2 {
		copy(t.y[done:], t.y[:done])
	}
}

// Sample writes the channels of as many points as out has room for.
func (t *Tile) Sample(path backend.Path, filter cumath.Filter, out []float32) {
	whole := len(out) - len(out)%path.Lanes()
	if whole > 0 {
		t.sampleVectors(path, filter, out[:whole], 0)
	}
	if whole < len(out) {
		var last [maxLanes]float32
		t.sampleVectors(path, filter, last[:path.Lanes()], whole)
		copy(out[whole:], last[:])
	}
}

func (t *Tile) sampleVectors(path backend.Path, filter cumath.Filter, out []float32, firstValue int) {
	start, vectors := uint64(valueBytes*firstValue), len(out)/path.Lanes()
	if filter == cumath.Linear {
		linearVectors(path, t, &out[0], start, vectors)
	} else {
		pointVectors(path, t, &out[0], start, vectors)
	}
}
