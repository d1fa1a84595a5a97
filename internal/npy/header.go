// Package npy streams NumPy's .npy files of 4- and 8-byte numbers.
package npy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/bits"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Magic starts every .npy file.
const Magic = "\x93NUMPY"

const (
	maxHeaderBytes = 16 << 20
	maxAxes        = 64
)

// Type is an element type without its byte order.
type Type string

// The types that can be read.
const (
	F4 Type = "f4"
	F8 Type = "f8"
	U4 Type = "u4"
	U8 Type = "u8"
	I4 Type = "i4"
	I8 Type = "i8"
)

// Size is the size of an element in bytes.
func (t Type) Size() int { return int(t[1] - '0') }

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

// Count is the number of elements, or MaxUint64 if that overflows.
func (s Shape) Count() uint64 {
	if slices.Contains(s, 0) {
		return 0
	}
	count := uint64(1)
	for _, n := range s {
		var high uint64
		if high, count = bits.Mul64(count, n); high != 0 {
			return math.MaxUint64
		}
	}
	return count
}

// Header describes an array.
type Header struct {
	Type  Type
	Shape Shape
}

// Bytes is the start of a version 1 file of little-endian elements in C order.
func (h Header) Bytes() []byte {
	dict := fmt.Sprintf("{'descr': '<%s', 'fortran_order': False, 'shape': %v, }", h.Type, h.Shape)
	dict += strings.Repeat(" ", -(len(Magic)+4+len(dict)+1)&63) + "\n"
	return append(binary.LittleEndian.AppendUint16([]byte(Magic+"\x01\x00"), uint16(len(dict))), dict...)
}

// storage is a header as found in a file.
type storage struct {
	Header
	bigEndian, fortran bool
	start              int64 // of the data
}

// readHeader allocates nothing that a file of this size does not hold.
func readHeader(r io.ReaderAt, size int64) (s storage, err error) {
	var lead [12]byte
	n, err := r.ReadAt(lead[:], 0)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return s, err
	case n == 0:
		return s, errors.New("the file is empty")
	case !strings.HasPrefix(Magic, string(lead[:min(n, len(Magic))])):
		return s, errors.New("not a .npy file")
	case n < len(lead):
		return s, errors.New("the file is truncated within its header")
	case lead[6] < 1 || lead[6] > 3:
		return s, fmt.Errorf(".npy version %d is unknown", lead[6])
	}
	at, length := int64(12), int64(binary.LittleEndian.Uint32(lead[8:]))
	if lead[6] == 1 {
		at, length = 10, length&0xFFFF
	}
	if s.start = at + length; s.start > size {
		return s, errors.New("the file is truncated within its header")
	}
	if length > maxHeaderBytes {
		return s, fmt.Errorf("the header is longer than %d MiB", maxHeaderBytes>>20)
	}
	dict := make([]byte, length)
	if _, err := r.ReadAt(dict, at); err != nil && length > 0 {
		return s, err
	}
	if err := s.parse(string(dict)); err != nil {
		return s, err
	}
	switch have, count := uint64(size-s.start), s.Shape.Count(); {
	case count > have/uint64(s.Type.Size()):
		return s, fmt.Errorf("the file is truncated: its header promises %v of %s, but only %d bytes of data follow", s.Shape, s.Type, have)
	case count*uint64(s.Type.Size()) < have:
		return s, fmt.Errorf("%d bytes follow the %v of %s that its header promises", have-count*uint64(s.Type.Size()), s.Shape, s.Type)
	}
	return s, nil
}

func (s *storage) parse(dict string) error {
	find := func(key, value string) []string {
		return regexp.MustCompile(`['"]` + key + `['"]\s*:\s*` + value).FindStringSubmatch(dict)
	}
	descr, order, shape := find("descr", `['"]([<>|=]?)([^'"]*)['"]`), find("fortran_order", `(True|False)`), find("shape", `\(([^)]*)\)`)
	if descr == nil || order == nil || shape == nil {
		return errors.New("the header needs a plain descr, a fortran_order and a shape")
	}
	s.Type, s.bigEndian, s.fortran = Type(descr[2]), descr[1] == ">", order[1] == "True"
	if !slices.Contains([]Type{F4, F8, U4, U8, I4, I8}, s.Type) {
		return fmt.Errorf("descr: the type %.20q is not a 4- or 8-byte number", descr[2])
	}
	for axis := range strings.FieldsSeq(strings.ReplaceAll(shape[1], ",", " ")) {
		n, err := strconv.ParseUint(strings.TrimSuffix(axis, "L"), 10, 63)
		if err != nil || len(s.Shape) == maxAxes {
			return fmt.Errorf("shape: (%.60s) is not a list of at most %d lengths", shape[1], maxAxes)
		}
		s.Shape = append(s.Shape, n)
	}
	return nil
}
