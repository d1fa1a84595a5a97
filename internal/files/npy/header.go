// Package npy streams NumPy's .npy files.
package npy

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"
)

// Magic starts every .npy file.
const Magic = "\x93NUMPY"

// Type is numpy's code for an element, without its byte order. A DType says more.
type Type string

// The types that lockstep writes.
const (
	F4 Type = "f4"
	F8 Type = "f8"
	U4 Type = "u4"
	U8 Type = "u8"
	I4 Type = "i4"
	I8 Type = "i8"
)

// Size is the size of an element in bytes.
func (t Type) Size() int {
	size, _ := strconv.Atoi(string(t[1:])) // a Type is a letter and that number
	return size
}

// codeOf calls anything but a plain number by its size, as numpy does a structured type.
func codeOf(element *DType) Type {
	letter := "V"
	for _, family := range []string{"bool", "int", "uint", "float", "complex"} {
		if strings.HasPrefix(element.Name, family) {
			letter = family[:1]
		}
	}
	return Type(letter + strconv.Itoa(element.Size))
}

// Shape is the length of each axis.
type Shape []uint64

// String spells the shape as Python does.
func (s Shape) String() string {
	inner := strings.ReplaceAll(strings.Trim(fmt.Sprint([]uint64(s)), "[]"), " ", ", ")
	if len(s) == 1 {
		inner += ","
	}
	return "(" + inner + ")"
}

// Index gives the place on each axis of an element, which is counted in C order.
func (s Shape) Index(element uint64) Shape {
	index := make(Shape, len(s))
	for axis, length := range slices.Backward(s) {
		index[axis], element = element%length, element/length
	}
	return index
}

// Subscript spells an Index as "[2, 0]", or as nothing if there are no axes.
func (s Shape) Subscript(element uint64) string {
	if len(s) == 0 {
		return ""
	}
	return "[" + strings.Trim(s.Index(element).String(), "(,)") + "]"
}

// Count is the number of elements, or MaxUint64 if that overflows.
func (s Shape) Count() uint64 {
	if slices.Contains(s, 0) {
		return 0
	}
	count := uint64(1)
	for _, n := range s {
		high, low := bits.Mul64(count, n)
		if high != 0 {
			return math.MaxUint64
		}
		count = low
	}
	return count
}

// Header describes an array.
type Header struct {
	Type  Type
	Shape Shape
}

// DataBytes is the size of the data, or MaxUint64 if that overflows.
func (h Header) DataBytes() uint64 {
	return Shape{h.Shape.Count(), uint64(h.Type.Size())}.Count()
}

// Bytes is the start of a version 1 file of little-endian elements in C order.
func (h Header) Bytes() []byte {
	const (
		version   = "\x01\x00"
		leadBytes = len(Magic) + len(version) + 2 // the last two are the length of the dictionary
		alignment = 64                            // of the data
	)
	dict := fmt.Sprintf("{'descr': '<%s', 'fortran_order': False, 'shape': %v, }", h.Type, h.Shape)
	unpadded := leadBytes + len(dict) + len("\n")
	padding := (alignment - unpadded%alignment) % alignment
	dict += strings.Repeat(" ", padding) + "\n"

	header := []byte(Magic + version)
	header = binary.LittleEndian.AppendUint16(header, uint16(len(dict)))
	return append(header, dict...)
}
