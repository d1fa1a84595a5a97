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
	Out              backend.Buffer[T] // from the first item's value in FirstRow on
	Seed, Block      uint64            // where each thread's stream starts
	FirstThread      uint32
	FirstRow, EndRow uint32
	Pitch            int // the length of a row
	Formula          formula
}

type words = [blockWords]uint32

// fillColumn writes one thread's values, of which each block of its stream gives perBlock.
func fillColumn[T Value](i int, a *fillArgs[T], perBlock uint32, valuesOf func(words) [4]T) {
	key := [2]uint32{uint32(a.Seed), uint32(a.Seed >> 32)}
	for round := a.FirstRow / perBlock; round*perBlock < a.EndRow; round++ {
		block := a.Block + uint64(round)
		values := valuesOf(philox.Block(words{uint32(block), uint32(block >> 32), a.FirstThread + uint32(i)}, key))
		for k := range perBlock {
			if row := round*perBlock + k; row >= a.FirstRow && row < a.EndRow {
				a.Out.Data()[int(row-a.FirstRow)*a.Pitch+i] = values[k]
			}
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
func fillFloats[T Float](i int, a *fillArgs[T], narrow func(float32) T, widen func(T) float32) {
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
			if widen(value) == float32(a.Formula.Excluded) {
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
	fromEachWord(i, a, func(word uint32) T { return T(a.Formula.Low) + T(word%uint32(a.Formula.Span)) })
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
	same := func(x float32) float32 { return x }
	fillFloats(i, a, same, same)
}

//lockstep:kernel
func pytorch_float16(i int, a *fillArgs[Float16]) { fillFloats(i, a, toFloat16, Float16.Float32) }

//lockstep:kernel
func pytorch_bfloat16(i int, a *fillArgs[BFloat16]) { fillFloats(i, a, toBFloat16, BFloat16.Float32) }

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
