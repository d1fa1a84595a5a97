package frontend

import (
	"go/types"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/kernelabi/layout"
)

type kind int

const (
	scalarKind kind = iota
	arrayKind
	structKind
	// The rest are references.
	pointerKind
	sliceKind
	functionKind
	handleKind // a Buffer or a Texture
)

// shape is a Go type as it lies in memory. Numbers, arrays, structs and handles
// lie as package layout has them. References are only ever in locals.
type shape struct {
	kind        kind
	size, align int64
	leaves      int64 // scalars and references within it
	references  bool  // it is one, or holds one

	cell   ir.Cell // of a scalar
	signed bool

	element *shape // of an array
	length  int64
	fields  []field
	// isComplex marks the struct of two floats that a complex number is.
	isComplex bool
	pointee   types.Type // of a pointer or a slice; it may lead back to this type
}

type field struct {
	*shape
	offset int64
	blank  bool
}

func (s *shape) isAggregate() bool { return s.kind == arrayKind || s.kind == structKind }
func (s *shape) irType() ir.Type   { return s.cell.Type() }
func (s *shape) bits() int64       { return 8 * s.size }

// The run-time parts of a reference, in their order in memory. Each kind has the first few.
const (
	validPart = iota // it is not nil, or not the zero Buffer or Texture
	offsetPart
	lengthPart
	capacityPart
	partBytes = 8
)

func (s *shape) partCells() []ir.Cell {
	cells := []ir.Cell{ir.Flag, ir.Word64, ir.Word64, ir.Word64}
	switch s.kind {
	case scalarKind:
		return []ir.Cell{s.cell}
	case pointerKind:
		return cells[:offsetPart+1]
	case sliceKind:
		return cells
	}
	return cells[:validPart+1]
}

var basicCells = map[types.BasicKind]ir.Cell{
	types.Bool: ir.Flag, types.UntypedBool: ir.Flag,
	types.Int8: ir.Int8, types.Uint8: ir.Uint8, types.Int16: ir.Int16, types.Uint16: ir.Uint16,
	types.Int32: ir.Word32, types.Uint32: ir.Word32, types.UntypedRune: ir.Word32,
	types.Int64: ir.Word64, types.Uint64: ir.Word64, types.Int: ir.Word64, types.Uint: ir.Word64, types.Uintptr: ir.Word64, types.UntypedInt: ir.Word64,
	types.Float32: ir.Float32, types.Float64: ir.Float64, types.UntypedFloat: ir.Float64,
}

// shapeOf refuses the types that kernels do not have.
func (t *translator) shapeOf(typ types.Type) *shape {
	if known := t.shapes.At(typ); known != nil {
		return known.(*shape)
	}
	s := t.newShape(typ)
	t.shapes.Set(typ, s)
	return s
}

func (t *translator) newShape(typ types.Type) *shape {
	if named, ok := types.Unalias(typ).(*types.Named); ok && named.Obj().Pkg() != nil {
		if _, isHandle := layout.Handle(named.Obj().Pkg().Path(), named.Obj().Name()); isHandle {
			return handleShape
		}
	}
	switch under := typ.Underlying().(type) {
	case *types.Basic:
		if under.Kind() == types.Complex64 {
			return complexShape(t.shapeOf(types.Typ[types.Float32]))
		}
		if under.Info()&types.IsComplex != 0 {
			return complexShape(t.shapeOf(types.Typ[types.Float64]))
		}
		if cell, ok := basicCells[under.Kind()]; ok {
			signed := under.Info()&(types.IsInteger|types.IsUnsigned) == types.IsInteger
			return &shape{kind: scalarKind, size: cell.Size(), align: cell.Size(), leaves: 1, cell: cell, signed: signed}
		}
	case *types.Array:
		return t.arrayShape(t.shapeOf(under.Elem()), under.Len())
	case *types.Struct:
		var fields []field
		for f := range under.Fields() {
			fields = append(fields, field{shape: t.shapeOf(f.Type()), blank: f.Name() == "_"})
		}
		return structShape(fields)
	case *types.Pointer:
		return referenceShape(pointerKind, offsetPart+1, under.Elem())
	case *types.Slice:
		return referenceShape(sliceKind, capacityPart+1, under.Elem())
	case *types.Signature:
		return referenceShape(functionKind, validPart+1, nil)
	}
	t.refuse("%s", typeAdvice(typ))
	return nil
}

// handleShape has the 16 bytes of an argument, though in a local only its first part is used.
var handleShape = referenceShape(handleKind, 2, nil)

func referenceShape(k kind, parts int64, pointee types.Type) *shape {
	return &shape{kind: k, size: parts * partBytes, align: partBytes, leaves: 1, references: true, pointee: pointee}
}

func (t *translator) arrayShape(element *shape, length int64) *shape {
	const maxBytes = 1 << 40 // which keeps sizes from overflowing
	if length > maxBytes/max(element.size, 1) {
		t.refuse("an array of %d elements is too large: put the data in a backend.Buffer", length)
	}
	return &shape{
		kind: arrayKind, size: length * element.size, align: element.align, leaves: length * element.leaves,
		references: element.references, element: element, length: length,
	}
}

// structShape gives the fields their offsets.
func structShape(fields []field) *shape {
	s := &shape{kind: structKind, align: 1, fields: fields}
	for i, f := range fields {
		fields[i].offset = roundUp(s.size, f.align)
		s.size = fields[i].offset + f.size
		s.align = max(s.align, f.align)
		s.leaves += f.leaves
		s.references = s.references || f.references
	}
	s.size = roundUp(s.size, s.align)
	return s
}

func roundUp(n, unit int64) int64 { return (n + unit - 1) / unit * unit }

func typeAdvice(typ types.Type) string {
	switch under := typ.Underlying().(type) {
	case *types.Map:
		return "a kernel cannot use a map: use an array, or a backend.Buffer"
	case *types.Chan:
		return "a kernel cannot use a channel: write results to a backend.Buffer"
	case *types.Interface:
		return "a kernel cannot use an interface value: use a concrete type or a type parameter, and println to print on cpu:source"
	case *types.Basic:
		if under.Info()&types.IsString != 0 {
			return "a kernel cannot use a string, but for a constant that is written in a panic or println: use numbers, or an array of bytes"
		}
	}
	return "a kernel cannot use the type " + typ.String() + ": use numbers, arrays, structs, pointers and slices"
}
