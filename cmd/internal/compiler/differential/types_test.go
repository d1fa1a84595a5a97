package differential

import (
	"fmt"
	"slices"
)

type kind int

const (
	boolean kind = iota
	integer
	float
	array
	slice // never empty
	structure
)

type typ struct {
	name    string
	kind    kind
	bits    int
	signed  bool
	element *typ
	length  int
	fields  []field
}

type field struct {
	name string
	*typ
}

func arrayOf(n int, element *typ) *typ {
	return &typ{name: fmt.Sprintf("[%d]%s", n, element.name), kind: array, element: element, length: n}
}

func sliceOf(element *typ) *typ {
	return &typ{name: "[]" + element.name, kind: slice, element: element}
}

func signed(name string, bits int) *typ {
	return &typ{name: name, kind: integer, bits: bits, signed: true}
}
func unsigned(name string, bits int) *typ { return &typ{name: name, kind: integer, bits: bits} }

var (
	tBool                        = &typ{name: "bool"}
	tInt, tInt64, tInt32         = signed("int", 64), signed("int64", 64), signed("int32", 32)
	tInt16, tInt8, tLevel        = signed("int16", 16), signed("int8", 8), signed("level", 16)
	tUint, tUint64, tUint32      = unsigned("uint", 64), unsigned("uint64", 64), unsigned("uint32", 32)
	tUint16, tUint8              = unsigned("uint16", 16), unsigned("uint8", 8)
	tFloat32, tFloat64, tCelsius = &typ{name: "float32", kind: float, bits: 32}, &typ{name: "float64", kind: float, bits: 64}, &typ{name: "celsius", kind: float, bits: 32}

	tInts4, tFloats4 = arrayOf(4, tInt32), arrayOf(4, tFloat32)
	tVec             = &typ{name: "vec", kind: structure, fields: []field{{"X", tFloat32}, {"Y", tFloat32}, {"Z", tFloat32}}}
	tMixed           = &typ{name: "mixed", kind: structure, fields: []field{{"A", tInt8}, {"B", tFloat64}, {"C", arrayOf(2, tUint16)}, {"D", tBool}, {"vec", tVec}}}
	tRecord          = &typ{name: "harness.Record", kind: structure, fields: []field{{"A", tUint32}, {"B", tFloat32}, {"C", arrayOf(2, tFloat64)}, {"D", tInt16}, {"E", tInt8}, {"F", tUint8}, {"G", tInt32}}}
	tPadded          = &typ{name: "harness.Padded", kind: structure, fields: []field{{"U", tUint16}, {"On", tBool}, {"K", arrayOf(3, tInt64)}, {"V", tFloat32}}}

	integers   = []*typ{tInt, tInt, tInt64, tInt32, tInt32, tInt16, tInt8, tLevel, tUint, tUint64, tUint32, tUint32, tUint16, tUint8}
	floats     = []*typ{tFloat32, tFloat32, tFloat64, tFloat64, tCelsius}
	numbers    = slices.Concat(integers, floats, floats)
	scalars    = append([]*typ{tBool, tBool}, numbers...)
	aggregates = []*typ{tInts4, tInts4, tFloats4, arrayOf(20, tUint16), arrayOf(70, tFloat64), arrayOf(2, arrayOf(3, tInt8)), arrayOf(3, tVec), arrayOf(9, tBool), tVec, tMixed, tRecord, tPadded}
	anyType    = slices.Concat(scalars, aggregates)
)

// holds reports whether t is, or has a part that is, what is wanted.
func (t *typ) holds(wanted func(*typ) bool) bool {
	return wanted(t) || t.element != nil && t.element.holds(wanted) || slices.ContainsFunc(t.fields, func(f field) bool { return f.holds(wanted) })
}

func is(t *typ) func(*typ) bool { return func(other *typ) bool { return other.name == t.name } }

func (t *typ) isSequence() bool { return t.kind == array || t.kind == slice }
func (t *typ) isValue() bool    { return t.kind != slice }
