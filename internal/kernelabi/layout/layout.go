// Package layout describes a Go type as CUDA sees it. The running program
// builds the description by reflection and the PTX generator from source;
// both then share the rules and the hash.
package layout

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// Module is the import path of this module.
const Module = "github.com/lockstep/lockstep"

// Kind tells the forms of Type apart.
type Kind int

// The kinds.
const (
	Unsupported Kind = iota
	Scalar
	Array
	Struct
	Buffer
	Texture
	// Native is int, uint or bool, which only kernels written in Go take.
	Native
	// Slice is taken only by the kernels that have no PTX.
	Slice
)

// Type is one node of a description.
type Type struct {
	Kind    Kind
	Name    string // a scalar's underlying type, a struct's name, or the kind of an unsupported type
	Package string // of a named struct
	Elem    *Type
	Len     int
	Fields  []Field
	GoSize  int // known to reflection only
}

// Field is a member of a struct.
type Field struct {
	Name     string
	Type     *Type
	GoOffset int // known to reflection only
}

var scalarSizes = map[string]int{
	"int8": 1, "uint8": 1, "int16": 2, "uint16": 2, "int32": 4, "uint32": 4,
	"int64": 8, "uint64": 8, "float32": 4, "float64": 8,
	"int": 8, "uint": 8, "bool": 1,
}

// Basic describes the Go kind of that name, such as "float32" or "slice".
func Basic(name string) *Type {
	switch size, ok := scalarSizes[name]; {
	case name == "int" || name == "uint" || name == "bool":
		return &Type{Kind: Native, Name: name, GoSize: size}
	case ok:
		return &Type{Kind: Scalar, Name: name, GoSize: size}
	case name == "complex64":
		return complexOf(name, Basic("float32"))
	case name == "complex128":
		return complexOf(name, Basic("float64"))
	}
	return &Type{Name: name}
}

// complexOf describes a complex number as the struct of two parts that it is in memory.
func complexOf(name string, part *Type) *Type {
	return &Type{Kind: Struct, Name: name, GoSize: 2 * part.GoSize, Fields: []Field{{"real", part, 0}, {"imag", part, part.GoSize}}}
}

// Sized is the name of the sized number that a leaf is in memory.
func (t *Type) Sized() string {
	if t.Kind == Native {
		return map[string]string{"int": "int64", "uint": "uint64", "bool": "uint8"}[t.Name]
	}
	return t.Name
}

// Handle reports whether a named type is backend.Buffer or backend.Texture.
func Handle(pkg, name string) (Kind, bool) {
	name, _, _ = strings.Cut(name, "[")
	kind, ok := map[string]Kind{"Buffer": Buffer, "Texture": Texture}[name]
	return kind, ok && pkg == Module+"/backend"
}

// IsCollection reports whether t is a reduce.Tally or a reduce.List. Both are structs of buffers and numbers.
func (t *Type) IsCollection() bool { return t.isTally() || t.isList() }

// These go by a field whose type no user can name, and so also know a type that is defined from one, as in `type Hits reduce.List[hit]`.
func (t *Type) isTally() bool {
	return len(t.Fields) == 3 && t.Fields[1].Type.isNamed("/internal/kernelabi/digits", "Shape")
}

func (t *Type) isList() bool {
	return len(t.Fields) == 4 && t.Fields[2].Type.Kind == Buffer && t.Fields[2].Type.Elem.isNamed("/internal/kernelabi", "Key")
}

func (t *Type) isNamed(inPackage, name string) bool {
	return t.Package == Module+inPackage && t.Name == name
}

// IsHandle reports whether t leads to memory of its own.
func (t *Type) IsHandle() bool { return t.Kind == Buffer || t.Kind == Texture || t.Kind == Slice }

// Align is the alignment in C.
func (t *Type) Align() int {
	switch t.Kind {
	case Scalar, Native:
		return scalarSizes[t.Name]
	case Array:
		return t.Elem.Align()
	case Struct:
		align := 1
		for _, f := range t.Fields {
			align = max(align, f.Type.Align())
		}
		return align
	}
	return 8
}

// Size is the size in C.
func (t *Type) Size() int {
	switch t.Kind {
	case Scalar, Native:
		return scalarSizes[t.Name]
	case Array:
		return t.Len * t.Elem.Size()
	case Struct:
		size := 0
		for _, f := range t.Fields {
			size += padding(size, f.Type.Align()) + f.Type.Size()
		}
		return size + padding(size, t.Align())
	case Slice: // as the compiler keeps one. In arguments it starts as a buffer does
		return 32
	}
	return 16
}

func padding(offset, align int) int { return -offset & (align - 1) }

// Leaf is a scalar or a handle inside a type.
type Leaf struct {
	Path             string
	Type             *Type
	Offset, GoOffset int
	// Collection is the tally or the list of which this is field number Part. The Path is then that of the whole.
	Collection *Type
	Part       int
}

// IsPartOfList reports whether l is that field of a list.
func (l Leaf) IsPartOfList(part int) bool {
	return l.Collection != nil && l.Collection.isList() && l.Part == part
}

// Leaves lists the leaves of a checked type in memory order.
func (t *Type) Leaves() []Leaf { return appendLeaves(nil, Leaf{Type: t}) }

func appendLeaves(leaves []Leaf, at Leaf) []Leaf {
	switch t := at.Type; t.Kind {
	case Array:
		for i := range t.Len {
			path := fmt.Sprintf("%s[%d]", at.Path, i)
			leaves = appendLeaves(leaves, Leaf{Path: path, Type: t.Elem, Offset: at.Offset + i*t.Elem.Size(), GoOffset: at.GoOffset + i*t.Elem.GoSize})
		}
	case Struct:
		for i, f := range t.Fields {
			at.Offset += padding(at.Offset, f.Type.Align())
			field := Leaf{Path: strings.TrimPrefix(at.Path+"."+f.Name, "."), Type: f.Type, Offset: at.Offset, GoOffset: at.GoOffset + f.GoOffset}
			if t.IsCollection() {
				field.Path, field.Collection, field.Part = at.Path, t, i
			}
			leaves = appendLeaves(leaves, field)
			at.Offset += f.Type.Size()
		}
	default:
		leaves = append(leaves, at)
	}
	return leaves
}

// Entry is the symbol of a kernel in its PTX. It ends in a hash of the argument
// layout, so PTX that was built for another struct cannot be launched.
func Entry(kernel string, args *Type) string {
	sum := sha256.Sum256([]byte(args.signature()))
	return fmt.Sprintf("%s%x", EntryPrefix(kernel), sum[:6])
}

// EntryPrefix is Entry without the hash.
func EntryPrefix(kernel string) string { return kernel + "_layout" }

func (t *Type) signature() string {
	switch t.Kind {
	case Array:
		return fmt.Sprintf("[%d]%s", t.Len, t.Elem.signature())
	case Buffer:
		return "buffer " + t.Elem.signature()
	case Slice:
		return "slice " + t.Elem.signature()
	case Texture:
		return "texture " + t.Elem.signature()
	case Struct:
		var fields []string
		for _, f := range t.Fields {
			fields = append(fields, f.Name+" "+f.Type.signature())
		}
		return "{" + strings.Join(fields, ";") + "}"
	}
	return t.Name
}

// ItemsNote starts the line of PTX that says for how many items per thread a kernel was built.
func ItemsNote(kernel string) string { return "// Items per thread of " + kernel + ": " }

// MaxOptionItems is the most items per thread, or in a grain. It keeps their products within an int.
const MaxOptionItems = 1 << 30
