package bitdiff

import (
	"fmt"
	"math"
)

// Distance counts the steps from a to b: units in the last place (ULP) for floats,
// where the two zeros are 0 apart. It means nothing for a NaN.
func (k Kind) Distance(a, b uint64) uint64 {
	if k.IsFloat() {
		return Apart(Rank(a, 8*k.Size()), Rank(b, 8*k.Size()))
	}
	return IntegerDistance(k, a, k, b)
}

// Rank counts the floats of a width in bits from 0 to one of them, with its sign.
// It and Apart are small enough to be inlined, and have no branch for random signs to upset.
func Rank(float uint64, width int) int64 {
	negative := int64(float<<(64-width)) >> 63
	return (int64(float&(1<<(width-1)-1)) ^ negative) - negative
}

// Apart is the larger rank less the smaller.
func Apart(a, b int64) uint64 {
	var isLess int64
	if a < b {
		isLess = 1
	}
	return uint64(((a - b) ^ -isLess) + isLess)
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
