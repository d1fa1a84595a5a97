package frontend

import (
	"go/ast"
	"go/constant"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/lockstep/lockstep/internal/compiler/ir"
)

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
	user := t.origin
	t.origin = origin{table: global}
	table := t.newRegion(ir.Memory{Space: ir.Table, Name: name, Size: s.size, Data: data})
	t.origin = user
	return table
}

// fill writes the value of expr to data, and reports whether that is made of constants.
func (t *translator) fill(data []byte, s *shape, expr ast.Expr) bool {
	info := t.program.Info
	if c := info.Types[expr].Value; c != nil {
		s.cell.Write(data, constantBits(c, s))
		return true
	}
	literal, ok := ast.Unparen(expr).(*ast.CompositeLit)
	if !ok {
		return false
	}
	next := int64(0)
	for _, element := range literal.Elts {
		if keyed, ok := element.(*ast.KeyValueExpr); ok {
			next, element = t.keyIndex(keyed.Key, info.TypeOf(literal)), keyed.Value
		}
		part := field{shape: s.element}
		if s.kind == structKind {
			part = s.fields[next]
		} else {
			part.offset = next * s.element.size
		}
		if !part.blank && !t.fill(data[part.offset:], part.shape, element) {
			return false
		}
		next++
	}
	return true
}

// keyIndex is the number of the element or field that a key in a composite literal names.
func (t *translator) keyIndex(key ast.Expr, literal types.Type) (index int64) {
	fields, isStruct := literal.Underlying().(*types.Struct)
	if !isStruct {
		index, _ = constant.Int64Val(constant.ToInt(t.program.Info.Types[key].Value))
		return index
	}
	for fields.Field(int(index)).Name() != key.(*ast.Ident).Name {
		index++
	}
	return index
}
