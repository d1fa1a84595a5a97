package frontend

import (
	"go/ast"
	"go/constant"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

// Table is a package-level array that a kernel is compiled with.
type Table struct {
	Variable *types.Var
	Digest   string // of its values
}

// table gives the region of a package-level array.
func (t *translator) table(global *ssa.Global) *region {
	variable := global.Object().(*types.Var)
	if known := t.regions[origin{table: global}]; known != nil {
		return known
	}
	name := variable.Name()
	if _, isSlice := variable.Type().Underlying().(*types.Slice); isSlice {
		t.refuse("the package-level variable %s is a slice, which a kernel cannot use: make it an array, with [...], or pass a backend.Buffer", name)
	}
	s := t.shapeOf(variable.Type())
	switch {
	case s.references || s.kind != arrayKind && s.size > 0:
		t.refuse("a kernel cannot read or write the package-level variable %s, but only read arrays of numbers: make it a constant, or pass it among the arguments or in a backend.Buffer", name)
	case s.size > MaxTableBytes:
		t.refuse("the table %s takes %d bytes, and the limit is %d: pass it in a backend.Buffer", name, s.size, MaxTableBytes)
	}
	if writer := t.program.Writer(variable); writer.IsValid() && s.size > 0 {
		t.refuse("the package-level variable %s may be written at %s, or its address goes there where it cannot be followed, and a kernel has only its first value: pass it in a backend.Buffer, or there use a copy of it", name, t.program.Where(writer))
	}
	data := make([]byte, s.size)
	initialiser, ok := t.program.Initialiser(variable)
	if !ok || initialiser != nil && !t.fill(data, s, initialiser) {
		t.refuse("the table %s must start as constants, and at %s does not: write the numbers out, or pass it in a backend.Buffer", name, t.program.Where(variable.Pos()))
	}
	if s.size > 0 && t.program.CanName(variable) {
		t.tables = append(t.tables, Table{variable, kernelabi.TableDigest(appendNumbers(nil, data, s))})
	}
	user := t.origin
	t.origin = origin{table: global}
	table := t.newRegion(ir.Memory{Space: ir.Table, Name: name, Size: s.size, Data: data})
	t.origin = user
	return table
}

// fill writes the value of expr to data, and reports whether that is made of constants.
func (t *translator) fill(data []byte, s *shape, expr ast.Expr) bool {
	info := t.program.Info
	if c := info.Types[expr].Value; c != nil && s.isComplex {
		for i, part := range []constant.Value{constant.Real(c), constant.Imag(c)} {
			s.fields[i].cell.Write(data[s.fields[i].offset:], constantBits(part, s.fields[i].shape))
		}
		return true
	} else if c != nil {
		s.cell.Write(data, constantBits(c, s))
		return true
	}
	literal, ok := ast.Unparen(expr).(*ast.CompositeLit)
	if !ok {
		return false
	}
	next := int64(0)
	for _, element := range literal.Elts {
		path := []int64{next}
		if keyed, ok := element.(*ast.KeyValueExpr); ok {
			path, element = t.keyPath(keyed.Key, info.TypeOf(literal)), keyed.Value
		}
		part, offset := field{shape: s}, int64(0)
		for _, index := range path {
			part = part.part(index)
			offset += part.offset
		}
		if !part.blank && !t.fill(data[offset:], part.shape, element) {
			return false
		}
		next = path[0] + 1
	}
	return true
}

// part is a field of a struct, or an element of an array.
func (s *shape) part(index int64) field {
	if s.kind == structKind {
		return s.fields[index]
	}
	return field{shape: s.element, offset: index * s.element.size}
}

// keyPath numbers the element or field that a key in a composite literal names. From Go 1.27
// that may be a promoted field, and then the path leads through the embedded ones.
func (t *translator) keyPath(key ast.Expr, literal types.Type) (path []int64) {
	info := t.program.Info
	if _, isStruct := literal.Underlying().(*types.Struct); !isStruct {
		index, _ := constant.Int64Val(constant.ToInt(info.Types[key].Value))
		return []int64{index}
	}
	named := info.Uses[key.(*ast.Ident)]
	_, indices, _ := types.LookupFieldOrMethod(literal, false, named.Pkg(), named.Name())
	for _, index := range indices {
		path = append(path, int64(index))
	}
	return path
}

// appendNumbers takes the numbers out of a table's data, as kernelabi.TableDigest wants them.
func appendNumbers(numbers, data []byte, s *shape) []byte {
	switch {
	case s.size == 0:
	case s.kind == arrayKind:
		for k := range s.length {
			numbers = appendNumbers(numbers, data[k*s.element.size:], s.element)
		}
	case s.kind == structKind:
		for _, f := range s.fields {
			if !f.blank {
				numbers = appendNumbers(numbers, data[f.offset:], f.shape)
			}
		}
	default:
		numbers = append(numbers, data[:s.size]...)
	}
	return numbers
}
