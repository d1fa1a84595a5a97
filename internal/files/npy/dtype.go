package npy

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/lockstep/lockstep/internal/bitdiff"
	"github.com/lockstep/lockstep/internal/memory/memview"
)

// ErrType matches the error for a type that cannot be read.
var ErrType = errors.New("cannot be read")

// maxElementBytes is the size of the largest element, such as a record that holds an image.
const maxElementBytes = 16 << 20

// DType is an element's type in full, as numpy has it.
type DType struct {
	// Name is such as "float32", "complex64" or "U5". That of a structured type is "structured".
	Name string
	Size int
	// Fields has one, with no name, unless the type is structured.
	Fields []Field
}

// Field is a number within an element, or an array of numbers.
type Field struct {
	Name   string
	Offset int
	Shape  Shape // empty for one number
	Kind   bitdiff.Kind
	// IsComplex means that each number is two of Kind: its real and its imaginary part.
	IsComplex bool
	// Opaque names a type that has no arithmetic here, such as text or a date. It is read as integers.
	Opaque string

	bigEndian bool
}

func (t *DType) String() string { return t.Name }

// IsStructured reports whether the type has named fields.
func (t *DType) IsStructured() bool { return t.Fields[0].Name != "" }

// Is reports whether an element is just one number of a kind.
func (t *DType) Is(kind bitdiff.Kind) bool { return t.Name == kind.String() }

// Stride is the size of one of the field's numbers.
func (f *Field) Stride() int {
	if f.IsComplex {
		return 2 * f.Kind.Size()
	}
	return f.Kind.Size()
}

// Size is that of the whole field.
func (f *Field) Size() int { return int(f.Shape.Count()) * f.Stride() }

// TypeName is the field's own type in words.
func (f *Field) TypeName() string {
	name := f.Kind.String()
	switch {
	case f.Opaque != "":
		return f.Opaque
	case f.IsComplex:
		name = fmt.Sprintf("complex%d", 8*f.Stride())
	}
	if len(f.Shape) > 0 {
		return fmt.Sprintf("%v of %s", f.Shape, name)
	}
	return name
}

func plainType(name string, f Field) *DType { return &DType{name, f.Size(), []Field{f}} }

// TypeOf is the type of plain numbers of a kind.
func TypeOf(kind bitdiff.Kind) *DType { return plainType(kind.String(), Field{Kind: kind}) }

// OpaqueType is one of a byte, whose values are only equal or not.
func OpaqueType(name string) *DType { return plainType(name, Field{Kind: bitdiff.Uint8, Opaque: name}) }

// typeNames gives the names of numpy's codes, letters and aliases, as they are on 64-bit Linux.
// numpy.save writes ml_dtypes' bfloat16 as V2, and its float8_e5m2 as f1.
var typeNames = map[string]string{
	"b1": "bool", "?": "bool", "bool_": "bool",
	"i1": "int8", "b": "int8", "byte": "int8",
	"i2": "int16", "h": "int16", "short": "int16",
	"i4": "int32", "i": "int32", "intc": "int32",
	"i8": "int64", "l": "int64", "q": "int64", "int": "int64", "int_": "int64", "intp": "int64", "long": "int64", "longlong": "int64",
	"u1": "uint8", "B": "uint8", "ubyte": "uint8",
	"u2": "uint16", "H": "uint16", "ushort": "uint16",
	"u4": "uint32", "I": "uint32", "uintc": "uint32",
	"u8": "uint64", "L": "uint64", "Q": "uint64", "uint": "uint64", "uintp": "uint64", "ulong": "uint64", "ulonglong": "uint64",
	"f1": "float8_e5m2",
	"V2": "bfloat16", "bf16": "bfloat16",
	"f2": "float16", "e": "float16", "half": "float16",
	"f4": "float32", "f": "float32", "single": "float32",
	"f8": "float64", "d": "float64", "double": "float64", "float": "float64",
	"c8": "complex64", "F": "complex64", "csingle": "complex64",
	"c16": "complex128", "D": "complex128", "cdouble": "complex128", "complex": "complex128",
}

// complexParts gives the kind of each part. PyTorch alone has complex32.
var complexParts = map[string]bitdiff.Kind{"complex32": bitdiff.Float16, "complex64": bitdiff.Float32, "complex128": bitdiff.Float64}

// ParseDType reads a type as people give it to numpy: by a name such as "float32", by a code
// such as ">f4", or as a list such as "[('x', 'f4'), ('id', 'u2')]".
func ParseDType(text string) (*DType, error) {
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "[") {
		descr, err := parseLiteral(text)
		if err != nil {
			return nil, fmt.Errorf("the type %.40q %w: %w", text, ErrType, err)
		}
		return parseDescr(descr)
	}
	switch text {
	case "torch.float", "torch.int": // which are narrower than numpy's of those names
		text += "32"
	}
	for _, module := range []string{"np.", "numpy.", "torch."} {
		text = strings.TrimPrefix(text, module)
	}
	// Letter case matters in a code, where "U4" is text, but not in a name.
	if len(text) > 1 && unicode.IsLetter(rune(text[0])) && unicode.IsLetter(rune(text[1])) {
		text = strings.ToLower(text)
	}
	return parseCode(text)
}

// parseCode takes a name too.
func parseCode(text string) (*DType, error) {
	code := strings.TrimLeft(text, "<>|=")
	name, isAlias := typeNames[code]
	if !isAlias {
		name = code
	}
	f, known := fieldNamed(name)
	if !known {
		return nil, fmt.Errorf("the type %.20q %w: %s", text, ErrType, adviceOn(code))
	}
	f.bigEndian = strings.HasPrefix(text, ">")
	return plainType(name, f), nil
}

func fieldNamed(name string) (f Field, known bool) {
	if kind, known := bitdiff.Named(name); known {
		return Field{Kind: kind}, true
	}
	if part, known := complexParts[name]; known {
		return Field{Kind: part, IsComplex: true}, true
	}
	switch {
	case name == "":
		return Field{}, false
	case strings.HasPrefix(name, "float8_"):
		return Field{Kind: bitdiff.Uint8, Opaque: name}, true
	case strings.HasPrefix(name, "M8"), strings.HasPrefix(name, "m8"): // dates and durations
		return Field{Kind: bitdiff.Int64, Opaque: name}, true
	}
	// What remains is a letter and a length: bytes, void, or Unicode.
	unit, known := map[byte]bitdiff.Kind{'S': bitdiff.Uint8, 'V': bitdiff.Uint8, 'U': bitdiff.Uint32}[name[0]]
	length, err := strconv.ParseUint(name[1:], 10, 32)
	if !known || err != nil || length == 0 || int(length)*unit.Size() > maxElementBytes {
		return Field{}, false
	}
	return Field{Kind: unit, Shape: Shape{length}, Opaque: name}, true
}

func adviceOn(code string) string {
	switch code {
	case "O", "object":
		return "it holds pickled Python objects"
	case "f12", "f16", "c24", "c32", "float128", "longdouble":
		return "a long double has another format on each machine, so convert it to float64"
	}
	return "use one of numpy's, such as bool, uint8, int64, float16, bfloat16, float32 or complex64"
}

// toLittleEndian takes whole elements as they are stored.
func (t *DType) toLittleEndian(elements []byte) {
	for _, f := range t.Fields {
		switch {
		case !f.bigEndian:
		case f.Size() == t.Size:
			swapBytes(elements, f.Kind.Size())
		default:
			for element := range slices.Chunk(elements, t.Size) {
				swapBytes(element[f.Offset:][:f.Size()], f.Kind.Size())
			}
		}
	}
}

func swapBytes(numbers []byte, size int) {
	switch size {
	case 2:
		reverseEach(numbers, bits.ReverseBytes16)
	case 4:
		reverseEach(numbers, bits.ReverseBytes32)
	case 8:
		reverseEach(numbers, bits.ReverseBytes64)
	}
}

func reverseEach[W uint16 | uint32 | uint64](numbers []byte, reverse func(W) W) {
	words := memview.As[W](numbers)
	for i, word := range words {
		words[i] = reverse(word)
	}
}
