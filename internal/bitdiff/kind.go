// Package bitdiff describes how two numbers differ, given their bits.
package bitdiff

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
)

// Kind is a type of number.
type Kind uint8

// The kinds. The floats come last, each with more bits of fraction than the one before.
const (
	Bool Kind = iota
	Uint8
	Uint16
	Uint32
	Uint64
	Int8
	Int16
	Int32
	Int64
	Float8E5M2
	Float8E4M3
	BFloat16
	Float16
	Float32
	Float64
	kindCount
)

// kinds has the names of Go, numpy and ml_dtypes, which agree.
var kinds = [kindCount]struct {
	name string
	size int
}{
	Bool:  {"bool", 1},
	Uint8: {"uint8", 1}, Uint16: {"uint16", 2}, Uint32: {"uint32", 4}, Uint64: {"uint64", 8},
	Int8: {"int8", 1}, Int16: {"int16", 2}, Int32: {"int32", 4}, Int64: {"int64", 8},
	Float8E5M2: {"float8_e5m2", 1}, Float8E4M3: {"float8_e4m3fn", 1},
	BFloat16: {"bfloat16", 2}, Float16: {"float16", 2}, Float32: {"float32", 4}, Float64: {"float64", 8},
}

// Named gives the kind that has a name such as "float32".
func Named(name string) (kind Kind, known bool) {
	for kind := range kindCount {
		if kinds[kind].name == name {
			return kind, true
		}
	}
	return 0, false
}

func (k Kind) String() string { return kinds[k].name }

// Size is the width in bytes.
func (k Kind) Size() int { return kinds[k].size }

// IsFloat reports whether k is a floating-point type.
func (k Kind) IsFloat() bool { return k >= Float8E5M2 }

func (k Kind) isSignedInteger() bool { return k >= Int8 && k <= Int64 }

// Load reads a little-endian value from the start of data.
func (k Kind) Load(data []byte) uint64 {
	switch k.Size() {
	case 1:
		return uint64(data[0])
	case 2:
		return uint64(binary.LittleEndian.Uint16(data))
	case 4:
		return uint64(binary.LittleEndian.Uint32(data))
	}
	return binary.LittleEndian.Uint64(data)
}

// signed extends the sign of an integer.
func (k Kind) signed(bits uint64) int64 {
	unused := 64 - 8*k.Size()
	return int64(bits<<unused) >> unused
}

// Float is the value, which for a large integer is rounded.
func (k Kind) Float(bits uint64) float64 {
	switch {
	case k == Float32:
		return float64(math.Float32frombits(uint32(bits)))
	case k == Float64:
		return math.Float64frombits(bits)
	case k.IsFloat():
		return float64(k.Values()[bits])
	case k.isSignedInteger():
		return float64(k.signed(bits))
	}
	return float64(bits)
}

// Format gives the value in decimal and in hex.
func (k Kind) Format(bits uint64) string {
	decimal := strconv.FormatUint(bits, 10)
	switch {
	case k == Bool:
		decimal = strconv.FormatBool(bits != 0)
	case k.IsFloat():
		decimal = strconv.FormatFloat(k.Float(bits), 'g', -1, max(8*k.Size(), 32))
	case k.isSignedInteger():
		decimal = strconv.FormatInt(k.signed(bits), 10)
	}
	return fmt.Sprintf("%s (0x%0*x)", decimal, 2*k.Size(), bits)
}
