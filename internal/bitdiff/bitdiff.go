// Package bitdiff describes how two numbers differ, given their bits.
package bitdiff

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Kind is a Go number type, such as "float32".
type Kind string

// The kinds that have names of their own here.
const (
	Float32 Kind = "float32"
	Float64 Kind = "float64"
)

// IsFloat reports whether k is a floating-point type.
func (k Kind) IsFloat() bool { return k == Float32 || k == Float64 }

// Bits is the width of k.
func (k Kind) Bits() int {
	switch k[len(k)-1] {
	case '8':
		return 8
	case '6':
		return 16
	case '2':
		return 32
	}
	return 64
}

// Load reads a little-endian value of k from the start of data.
func (k Kind) Load(data []byte) uint64 {
	var wide [8]byte
	copy(wide[:k.Bits()/8], data)
	return binary.LittleEndian.Uint64(wide[:])
}

func (k Kind) signed(bits uint64) int64 { return int64(bits<<(64-k.Bits())) >> (64 - k.Bits()) }
func (k Kind) isSigned() bool           { return strings.HasPrefix(string(k), "int") }

// Float is the value, which for a large integer is rounded.
func (k Kind) Float(bits uint64) float64 {
	switch {
	case k == Float32:
		return float64(math.Float32frombits(uint32(bits)))
	case k == Float64:
		return math.Float64frombits(bits)
	case k.isSigned():
		return float64(k.signed(bits))
	}
	return float64(bits)
}

// Format gives the value in decimal and in hex.
func (k Kind) Format(bits uint64) string {
	decimal := strconv.FormatUint(bits, 10)
	if k.IsFloat() {
		decimal = strconv.FormatFloat(k.Float(bits), 'g', -1, k.Bits())
	} else if k.isSigned() {
		decimal = strconv.FormatInt(k.signed(bits), 10)
	}
	return fmt.Sprintf("%s (0x%0*x)", decimal, k.Bits()/4, bits)
}

// Distance counts the steps from a to b: units in the last place for floats,
// where the two zeros are 0 apart. It means nothing for a NaN.
func (k Kind) Distance(a, b uint64) uint64 {
	rank := func(bits uint64) uint64 {
		sign := uint64(1) << (k.Bits() - 1)
		switch {
		case k.IsFloat() && bits&sign != 0:
			return sign - bits&^sign
		case k.IsFloat() || k.isSigned():
			return bits ^ sign
		}
		return bits
	}
	return max(rank(a), rank(b)) - min(rank(a), rank(b))
}

// Measure is Float of each and their Distance, made quick for float32.
func (k Kind) Measure(a, b uint64) (x, y float64, distance uint64, isFloat bool) {
	if k != Float32 {
		return k.Float(a), k.Float(b), k.Distance(a, b), k.IsFloat()
	}
	return float64(math.Float32frombits(uint32(a))), float64(math.Float32frombits(uint32(b))), Float32Distance(uint32(a), uint32(b)), true
}

// Float32Distance is Float32.Distance, with no branch for the signs to upset.
func Float32Distance(a, b uint32) uint64 {
	gap := rankOf(a) - rankOf(b)
	return uint64((gap ^ gap>>63) - gap>>63)
}

func rankOf(bits uint32) int64 {
	negative := int32(bits) >> 31
	return int64(int32(bits&^(1<<31)) ^ negative - negative)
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

// Word is Load for a value of 4 or 8 bytes, for inner loops.
func Word(data []byte, size int) uint64 {
	if size == 4 {
		return uint64(binary.LittleEndian.Uint32(data))
	}
	return binary.LittleEndian.Uint64(data)
}
