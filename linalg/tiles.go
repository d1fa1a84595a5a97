package linalg

import (
	"math"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/kmath"
)

// The product on a GPU. An item is a tile of c, and each of its 16 by 16 threads keeps a few rows and columns of sums in
// registers. The tile's lines of a and b pass through shared memory a slab at a time, while the next slab is being fetched.
const (
	threadsAlong = 16
	threads      = threadsAlong * threadsAlong
	slabDepth    = threadsAlong
	// A thread's rows and columns come in runs of four, which it loads at once.
	runLength = 4
	// The padding moves each row of a slab to other banks.
	padding = runLength
)

// tileMemory is the variables of an item. The functions give a thread its own parts of them.
type tileMemory[T Float] struct {
	rows, cols   int // of a thread's sums
	slabA, slabB []T
	sums         func(t int) []T
	fetched      func(t int) []T // for the next slabs: of a, and then of b
}

//lockstep:kernel portable
func smallTile32(x, y int, p *product[float32]) { smallTile(x, y, p) }

//lockstep:kernel portable
func smallTile64(x, y int, p *product[float64]) { smallTile(x, y, p) }

func smallTile[T Float](x, y int, p *product[T]) {
	const side = smallSide / threadsAlong
	var slabA, slabB [slabDepth * (smallSide + padding)]T
	var sums [threads][side * side]T
	var fetched [threads][2 * side]T
	multiplyTile(x, y, p, tileMemory[T]{side, side, slabA[:], slabB[:], func(t int) []T { return sums[t][:] }, func(t int) []T { return fetched[t][:] }})
}

//lockstep:kernel portable
func wideTile32(x, y int, p *product[float32]) {
	const rows, cols = smallSide / threadsAlong, largeSide / threadsAlong
	var slabA [slabDepth * (smallSide + padding)]float32
	var slabB [slabDepth * (largeSide + padding)]float32
	var sums [threads][rows * cols]float32
	var fetched [threads][rows + cols]float32
	multiplyTile(x, y, p, tileMemory[float32]{rows, cols, slabA[:], slabB[:], func(t int) []float32 { return sums[t][:] }, func(t int) []float32 { return fetched[t][:] }})
}

//lockstep:kernel portable
func largeTile32(x, y int, p *product[float32]) {
	const side = largeSide / threadsAlong
	var slabA, slabB [slabDepth * (largeSide + padding)]float32
	var sums [threads][side * side]float32
	var fetched [threads][2 * side]float32
	multiplyTile(x, y, p, tileMemory[float32]{side, side, slabA[:], slabB[:], func(t int) []float32 { return sums[t][:] }, func(t int) []float32 { return fetched[t][:] }})
}

func multiplyTile[T Float](x, y int, p *product[T], m tileMemory[T]) {
	tileRows, tileCols := m.rows*threadsAlong, m.cols*threadsAlong
	firstRow, firstCol := y*tileRows, x*tileCols
	fetch := func(t, from int) {
		p.A.fetch(m.fetched(t)[:m.rows], t, firstRow, from)
		p.B.fetch(m.fetched(t)[m.rows:], t, firstCol, from)
	}
	if p.A.Depth > 0 {
		backend.Together(threads, func(t int) { fetch(t, 0) })
	}
	for from := 0; from < p.A.Depth; from += slabDepth {
		backend.Together(threads, func(t int) {
			// Past the depth the terms are −0·+0, which change no sum. +0·+0 would turn a −0 into +0.
			p.A.place(m.slabA, m.fetched(t)[:m.rows], t, from, T(math.Copysign(0, -1)))
			p.B.place(m.slabB, m.fetched(t)[m.rows:], t, from, 0)
		})
		backend.Together(threads, func(t int) {
			fetch(t, from+slabDepth)
			for k := range slabDepth {
				ofRows, ofCols := m.slabA[k*(tileRows+padding):], m.slabB[k*(tileCols+padding):]
				for i := range m.rows {
					for j := range m.cols {
						sum := &m.sums(t)[i*m.cols+j]
						*sum = kmath.FMA(ofRows[lineOf(t/threadsAlong, i)], ofCols[lineOf(t%threadsAlong, j)], *sum)
					}
				}
			}
		})
	}
	backend.Together(threads, func(t int) {
		for i := range m.rows {
			for j := range m.cols {
				if row, col := firstRow+lineOf(t/threadsAlong, i), firstCol+lineOf(t%threadsAlong, j); row < p.A.Lines && col < p.B.Lines {
					p.C.Data()[row*p.Stride+col] = m.sums(t)[i*m.cols+j]
				}
			}
		}
	})
}

// lineOf is a row or a column of the tile: number i of those of the threads at a place along its side.
func lineOf(place, i int) int {
	return i/runLength*(threadsAlong*runLength) + place*runLength + i%runLength
}

// shareOf gives the first line and the depth at which a thread fetches, so that neighbouring threads have neighbouring elements.
func (o *operand[T]) shareOf(t int) (line, depth int) {
	if o.DepthStep == 1 {
		return t / threadsAlong, t % threadsAlong
	}
	return t % threadsAlong, t / threadsAlong
}

// fetch takes the last line in place of any beyond it, whose sums are not stored, and likewise the last depth. It has no branch, at whose end it would wait for its loads.
func (o *operand[T]) fetch(into []T, t, firstLine, from int) {
	line, depth := o.shareOf(t)
	k := min(from+depth, o.Depth-1)
	for i := range into {
		into[i] = o.Data.Data()[min(firstLine+line+i*threadsAlong, o.Lines-1)*o.LineStep+k*o.DepthStep]
	}
}

func (o *operand[T]) place(slab, fetched []T, t, from int, beyondDepth T) {
	line, depth := o.shareOf(t)
	for i, element := range fetched {
		if from+depth >= o.Depth {
			element = beyondDepth
		}
		slab[depth*(len(slab)/slabDepth)+line+i*threadsAlong] = element
	}
}
