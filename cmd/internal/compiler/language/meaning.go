package language

import (
	"math"

	"github.com/lockstep/lockstep/cumath"
	"github.com/lockstep/lockstep/kmath"
)

func bits32(x float32) int64 { return int64(math.Float32bits(x)) }
func bits64(x float64) int64 { return int64(math.Float64bits(x)) }

// want: 0x7FFFFFFF 0x7FFFFFFF 0x7FFFFFFFFFFFFFFF 0x7FFFFFFF
func aComputedNaNHasOnePattern(a *args) result {
	zero := a.Half - a.Half
	return result{bits32(a.Payload * 1), bits32(zero / zero), bits64(float64(a.Payload)), bits32(max(a.Half, a.Payload))}
}

// want: 0xFFC01234 0x7FC01234 0x7FC01234 0xFFFFFFFF
func copiesAndSignsKeepANaNsBits(a *args) result {
	kept := [2]float32{a.Payload, a.Payload}
	return result{bits32(kept[a.Two-1]), bits32(-a.Payload), bits32(kmath.Abs(a.Payload)), bits32(-(a.Payload + 1))}
}

// want: 127 0 0x7FFFFFFFFFFFFFFF 0
func conversionsSaturate(a *args) result {
	huge := a.Half * 1e38
	return result{int64(int8(huge)), int64(uint32(-huge)), int64(huge), int64(float64(a.Payload))}
}

// want: 0 0x33800000 1 0x80000000
func nothingIsFusedAndSubnormalsAreKept(a *args) result {
	x := 1 + a.Half/2048
	least := math.Float32frombits(uint32(a.Two))
	return result{bits32(x*x - (1 + 1.0/2048)), bits32(cumath.FMA(x, x, -(1 + 1.0/2048))), bits32(least * a.Half), bits32(min(0, -(a.Half - a.Half)))}
}

// want: -128 1 -1 0
func integersWrapAndShiftAsInGo(a *args) result {
	least, minusOne := int8(64*a.Two), a.Nested.Tiny+2
	return result{int64(least / minusOne), int64(uint8(255) + uint8(a.Two)), int64(int32(-5) >> (50 * a.Two)), int64(uint16(a.Two) << 15)}
}

// fails: index out of range
func anIndexPastABuffer(a *args) result { return result{int64(a.Words.Data()[3*a.Two])} }

// fails: index out of range
func aNegativeIndex(a *args) result { return result{int64(a.Nested.Table[a.Nested.Tiny])} }

// fails: index out of range
func anIndexIntoAnEmptyBuffer(a *args) result { return result{int64(a.Empty.Data()[0])} }

// fails: slice bounds out of range
func aSlicePastItsCapacity(a *args) result { return result{int64(len(a.Words.Data()[:4*a.Two]))} }

// fails: the slice is shorter than the array
func anArrayOfAShortSlice(a *args) result { return result{int64([4]uint32(a.Words.Data()[:a.Two])[0])} }

// fails: integer divide by zero
func aDivisionByZero(a *args) result { return result{int64(1 / (a.Two - 2))} }

// fails: negative shift amount
func aNegativeShift(a *args) result { return result{1 << a.Nested.Tiny} }

// fails: nil pointer dereference
func aNilPointer(a *args) result {
	var x int64
	var p *int64
	if !a.Yes {
		p = &x
	}
	return result{*p}
}

// fails: panic: it was asked for
func aPanic(a *args) result {
	if a.Yes {
		panic("it was asked for")
	}
	return result{}
}

// The compiler of one driver got these wrong.
// want: -10 -10 0 0
func theLeastOfThreeWithAMinus(a *args) result {
	x, y, z := int32(a.Words.Data()[0]), int32(a.Two), int32(a.Nested.Tiny)
	return result{int64(min(z, y, -x)), int64(max(-50*y, -x, 9*z))}
}

// want: 0 0 0x80000000 0x80000000
func aConstantZeroIsTheGreaterOrTheLesser(a *args) result {
	zero, minusZero := a.Half-a.Half, math.Float32frombits(1<<31)
	return result{bits32(max(-zero, 0)), bits32(max(zero, minusZero)), bits32(min(-zero, 0)), bits32(min(zero, minusZero))}
}

// want: 0x7FFFFFFF 0x7FFFFFFF 0x7FFFFFFFFFFFFFFF 0x3F800000
func aNaNPassesAConstantBound(a *args) result {
	return result{bits32(max(a.Payload, 1)), bits32(min(a.Payload, 0)), bits64(min(max(float64(a.Payload), -2), 2)), bits32(min(max(a.Half, 1), 3))}
}
