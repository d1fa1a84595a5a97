package pytorch

import (
	"math"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/cumath"
	"github.com/lockstep/lockstep/internal/random/randconv"
	"github.com/lockstep/lockstep/philox"
)

// kind is how words become values.
type kind uint32

const (
	normalKind kind = iota
	uniformKind
	exponentialKind
	integerKind
	bernoulliKind
	wideUniformKind // the wide kinds take two words for a value
	wideIntegerKind
	wideBernoulliKind
)

func (k kind) valuesInBlock() int {
	if k >= wideUniformKind {
		return 2
	}
	return 4
}

// formula is a kind and its numbers.
type formula struct {
	Kind         kind
	Scale, Shift float64
	Excluded     float64 // a uniform's high end, which becomes its low one
	Limit        float64 // a mask has a 1 for each uniform below it
	Low          int64
	Span         uint64
}

// fillArgs are some rows of a tensor. Row r has value number r of each of PyTorch's threads, and an item is one thread.
type fillArgs[T Value] struct {
	Out         backend.Buffer[T] // from the first item's value in the first row on
	Seed, Block uint64            // of each thread's stream: the block that has its value in the first row
	Blocks      uint32            // that a thread draws
	FirstThread uint32
	Pitch       int // the length of a row
	Skipped     int // the elements of the rows of the first block that come before Out
	Formula     formula
}

type words = [blockWords]uint32

// fillColumn writes one thread's values, of which each block of its stream gives perBlock.
func fillColumn[T Value](i int, a *fillArgs[T], perBlock uint32, valuesOf func(words) [4]T) {
	key := [2]uint32{uint32(a.Seed), uint32(a.Seed >> 32)}
	out := a.Out.Data()
	rowStart := -a.Skipped
	for round := range a.Blocks {
		block := a.Block + uint64(round)
		values := valuesOf(philox.Block(words{uint32(block), uint32(block >> 32), a.FirstThread + uint32(i)}, key))
		for k := range perBlock {
			if at := rowStart + i; uint(at) < uint(len(out)) {
				out[at] = values[k]
			}
			rowStart += a.Pitch
		}
	}
}

// fromEachWord makes a value of every word.
func fromEachWord[T Value](i int, a *fillArgs[T], valueOf func(uint32) T) {
	fillColumn(i, a, 4, func(w words) [4]T { return [4]T{valueOf(w[0]), valueOf(w[1]), valueOf(w[2]), valueOf(w[3])} })
}

// fromEachPair makes a value of every two words.
func fromEachPair[T Value](i int, a *fillArgs[T], valueOf func(first, second uint32) T) {
	fillColumn(i, a, 2, func(w words) [4]T { return [4]T{valueOf(w[0], w[1]), valueOf(w[2], w[3])} })
}

// fillFloats works in float32, and narrows each value at the end.
func fillFloats[T Float](i int, a *fillArgs[T], narrow func(float32) T, equal func(T, T) bool) {
	scale, shift := float32(a.Formula.Scale), float32(a.Formula.Shift)
	scaled := func(x float32) T { return narrow(cumath.FMA(x, scale, shift)) }
	switch a.Formula.Kind {
	case normalKind:
		fillColumn(i, a, 4, func(w words) [4]T {
			x0, x1 := randconv.BoxMuller(w[0], w[1])
			x2, x3 := randconv.BoxMuller(w[2], w[3])
			return [4]T{scaled(x0), scaled(x1), scaled(x2), scaled(x3)}
		})
	case uniformKind:
		fromEachWord(i, a, func(word uint32) T {
			value := scaled(randconv.Uniform(word))
			if equal(value, narrow(float32(a.Formula.Excluded))) {
				return narrow(shift)
			}
			return value
		})
	default:
		fromEachWord(i, a, func(word uint32) T { return narrow(scale * negativeLog(randconv.Uniform(word))) })
	}
}

// negativeLog is ln x on the special function unit, but never 0.
func negativeLog(x float32) float32 {
	if x >= 1-0x1p-24 {
		return -0x1p-24
	}
	return cumath.FastLog2(x) * math.Ln2
}

func fillIntegers[T Integer](i int, a *fillArgs[T]) {
	fromEachWord(i, a, func(word uint32) T { return T(a.Formula.Low + int64(word%uint32(a.Formula.Span))) })
}

func fillLargeIntegers[T int32 | int64](i int, a *fillArgs[T]) {
	if a.Formula.Kind == integerKind {
		fillIntegers(i, a)
		return
	}
	fromEachPair(i, a, func(high, low uint32) T {
		return T(a.Formula.Low) + T((uint64(high)<<32|uint64(low))%a.Formula.Span)
	})
}

//lockstep:kernel
func pytorch_float32(i int, a *fillArgs[float32]) {
	fillFloats(i, a, func(x float32) float32 { return x }, func(x, y float32) bool { return x == y })
}

//lockstep:kernel
func pytorch_float16(i int, a *fillArgs[Float16]) { fillFloats(i, a, toFloat16, equalHalves) }

//lockstep:kernel
func pytorch_bfloat16(i int, a *fillArgs[BFloat16]) { fillFloats(i, a, toBFloat16, equalHalves) }

//lockstep:kernel
func pytorch_float64(i int, a *fillArgs[float64]) {
	fromEachPair(i, a, func(first, second uint32) float64 {
		value := math.FMA(randconv.Uniform64(first, second), a.Formula.Scale, a.Formula.Shift)
		if value == a.Formula.Excluded {
			return a.Formula.Shift
		}
		return value
	})
}

//lockstep:kernel
func pytorch_uint8(i int, a *fillArgs[uint8]) {
	switch a.Formula.Kind {
	case bernoulliKind:
		limit := float32Limit(a.Formula.Limit)
		fromEachWord(i, a, func(word uint32) uint8 { return oneIfBelow(randconv.Uniform(word), limit) })
	case wideBernoulliKind:
		fromEachPair(i, a, func(first, second uint32) uint8 {
			return oneIfBelow(randconv.Uniform64(first, second), a.Formula.Limit)
		})
	default:
		fillIntegers(i, a)
	}
}

//lockstep:kernel
func pytorch_int8(i int, a *fillArgs[int8]) { fillIntegers(i, a) }

//lockstep:kernel
func pytorch_int16(i int, a *fillArgs[int16]) { fillIntegers(i, a) }

//lockstep:kernel
func pytorch_int32(i int, a *fillArgs[int32]) { fillLargeIntegers(i, a) }

//lockstep:kernel
func pytorch_int64(i int, a *fillArgs[int64]) { fillLargeIntegers(i, a) }
