// Package builtin has, as kernels in Go, the jobs that the library does with kernels written by hand.
// Its benchmark shows whether each of those still earns its place.
//
// Each is as general as the call that it would replace, so the width of a record is known only in the run.
package builtin

import (
	"sync/atomic"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/ranges"
	"github.com/lockstep/lockstep/reduce"
)

type sumArgs[T reduce.Float] struct {
	X     backend.Buffer[T]
	Total reduce.Tally[T]
}

//lockstep:kernel
func sum32(i int, a *sumArgs[float32]) { a.Total.Add(0, a.X.Data()[i]) }

//lockstep:kernel
func sum64(i int, a *sumArgs[float64]) { a.Total.Add(0, a.X.Data()[i]) }

type minMaxArgs struct{ X, Least, Greatest backend.Buffer[float32] }

//lockstep:kernel
func minMax(i int, a *minMaxArgs) {
	x := a.X.Data()[i]
	reduce.AtomicMin(&a.Least.Data()[0], x)
	reduce.AtomicMax(&a.Greatest.Data()[0], x)
}

type histogramArgs struct {
	X               backend.Buffer[float32]
	Counts          backend.Buffer[uint64]
	Lo, BinsPerUnit float32
}

// histogram has the easier job: it rounds where reduce.HistogramInto is exact, and it ignores what falls in no bin.
//
//lockstep:kernel
func histogram(i int, a *histogramArgs) {
	counts := a.Counts.Data()
	place := (a.X.Data()[i] - a.Lo) * a.BinsPerUnit
	if place >= 0 && place < float32(len(counts)) {
		atomic.AddUint64(&counts[int32(place)], 1)
	}
}

type pickArgs struct {
	Dst, Src, Indices backend.Buffer[uint32]
	Width             int // the words of a record
}

// pick copies one word of a record.
//
//lockstep:kernel
func pick(i int, a *pickArgs) {
	record := int(a.Indices.Data()[i/a.Width])
	a.Dst.Data()[i] = a.Src.Data()[record*a.Width+i%a.Width]
}

type productArgs struct {
	Dst     backend.Buffer[uint32]
	Factors [6]ranges.Interval
	Width   int // how many of the factors are used
}

// product writes one tuple. The last factor changes fastest.
//
//lockstep:kernel
func product(i int, a *productArgs) {
	tuple := a.Dst.Data()[i*a.Width:][:a.Width]
	rest := uint32(i)
	for k := a.Width - 1; k >= 0; k-- {
		length := a.Factors[k].Hi - a.Factors[k].Lo
		tuple[k] = a.Factors[k].Lo + rest%length
		rest /= length
	}
}

type lookupArgs struct {
	Dst   backend.Buffer[float32]
	Table backend.Texture[float32]
}

// lookup samples a texture at the centre of one texel.
//
//lockstep:kernel
func lookup(x, y int, a *lookupArgs) {
	width, height := a.Table.Width(), a.Table.Height()
	u := (float32(x) + 0.5) / float32(width)
	v := (float32(y) + 0.5) / float32(height)
	a.Dst.Data()[y*width+x] = a.Table.At(u, v)
}
