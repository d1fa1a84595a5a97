package bitdiff

import (
	"fmt"
	"math"
)

// Distance counts the steps from a to b: units in the last place (ULP) for floats,
// where the two zeros are 0 apart. It means nothing for a NaN.
func (k Kind) Distance(a, b uint64) uint64 {
	if k.IsFloat() {
		return FloatDistance(a, b, 8*k.Size())
	}
	return IntegerDistance(k, a, k, b)
}

// FloatDistance is Distance for floats of a width in bits. It has no branch for random signs to upset.
func FloatDistance(a, b uint64, width int) uint64 {
	x, y := rankOf(a, width), rankOf(b, width)
	return uint64(max(x, y) - min(x, y))
}

// rankOf counts the floats from 0 to one of them, with its sign.
func rankOf(bits uint64, width int) int64 {
	negative := int64(bits<<(64-width)) >> 63
	magnitude := int64(bits & (1<<(width-1) - 1))
	return magnitude ^ negative - negative
}

// IntegerDistance is the exact difference of integers of any two kinds, or MaxUint64 if it is more.
func IntegerDistance(kindA Kind, a uint64, kindB Kind, b uint64) uint64 {
	x, xIsNegative := kindA.magnitude(a)
	y, yIsNegative := kindB.magnitude(b)
	if xIsNegative == yIsNegative {
		return max(x, y) - min(x, y)
	}
	return x + min(y, math.MaxUint64-x)
}

func (k Kind) magnitude(bits uint64) (size uint64, isNegative bool) {
	if k.isSignedInteger() && k.signed(bits) < 0 {
		return -uint64(k.signed(bits)), true
	}
	return bits, false
}

// Describe says in words how far apart two values with different bits are.
func (k Kind) Describe(a, b uint64) string {
	switch x, y := k.Float(a), k.Float(b); {
	case !k.IsFloat():
		return fmt.Sprintf("%d apart", k.Distance(a, b))
	case math.IsNaN(x) || math.IsNaN(y):
		return "a NaN"
	case x == y:
		return "0 ULP: zeros of opposite sign"
	}
	return fmt.Sprintf("%d ULP", k.Distance(a, b))
}
