package portable

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/cmd/internal/compiler/passes"
)

var (
	goTypes   = [...]string{ir.Bool: "bool", ir.I32: "uint32", ir.I64: "uint64", ir.F32: "float32", ir.F64: "float64", ir.Texel: "[4]float32"}
	cellTypes = map[ir.Cell]string{
		ir.Flag: "bool", ir.Int8: "int8", ir.Uint8: "uint8", ir.Int16: "int16", ir.Uint16: "uint16",
		ir.Word32: "uint32", ir.Word64: "uint64", ir.Float32: "float32", ir.Float64: "float64",
	}
)

// expressions are the arithmetic operations. X, Y and Z stand for the operands, $X and
// $Y for them as signed numbers, T for the result's type and # for the first operand's width.
// Each product and quotient of floats is converted, which keeps Go from fusing it.
var expressions = map[ir.Op]string{
	ir.Not: "!X", ir.And: "X & Y", ir.Or: "X | Y", ir.Xor: "X ^ Y",
	ir.Add: "X + Y", ir.Sub: "X - Y", ir.Mul: "X * Y",
	ir.DivS: "T($X / $Y)", ir.DivU: "X / Y", ir.RemS: "T($X % $Y)", ir.RemU: "X % Y",
	ir.MinS: "T(" + Runtime + ".Min($X, $Y))", ir.MinU: Runtime + ".Min(X, Y)", ir.MaxS: "T(" + Runtime + ".Max($X, $Y))", ir.MaxU: Runtime + ".Max(X, Y)",
	ir.Shl: "X << Y", ir.ShrS: "T($X >> Y)", ir.ShrU: "X >> Y",
	// On arm64, Go 1.26 takes the result of Reverse32 for an int, and may then drop the code after it.
	ir.Reverse:   "T(" + Bits + ".Reverse64(uint64(X)) >> (64 - #))",
	ir.OnesCount: "T(" + Bits + ".OnesCount#(X))", ir.LeadingZeros: "T(" + Bits + ".LeadingZeros#(X))",
	ir.Equal: "X == Y", ir.LessS: "$X < $Y", ir.LessU: "X < Y", ir.FEqual: "X == Y", ir.FLess: "X < Y", ir.FLessEqual: "X <= Y",
	ir.FAdd: "X + Y", ir.FSub: "X - Y", ir.FMul: "T(X * Y)", ir.FDiv: "T(X / Y)", ir.FMA: Math + ".FMA(X, Y, Z)",
	ir.FMin: Runtime + ".Min(X, Y)", ir.FMax: Runtime + ".Max(X, Y)", ir.FNeg: "-X",
	ir.Sqrt: viaFloat64("Sqrt"), ir.FAbs: viaFloat64("Abs"),
	ir.Floor: viaFloat64("Floor"), ir.Ceil: viaFloat64("Ceil"), ir.Trunc: viaFloat64("Trunc"), ir.RoundEven: viaFloat64("RoundToEven"),
	ir.FastSin: Runtime + ".FastSin(X)", ir.FastCos: Runtime + ".FastCos(X)", ir.FastRcp: Runtime + ".FastRcp(X)", ir.FastRsqrt: Runtime + ".FastRsqrt(X)",
	ir.FastSqrt: Runtime + ".FastSqrt(X)", ir.FastExp2: Runtime + ".FastExp2(X)", ir.FastLog2: Runtime + ".FastLog2(X)",
	ir.Convert: "T(X)", ir.SignExtend: "T($X)", ir.ZeroExtend: "T(X)", ir.Low: "T(X)", ir.SignedToFloat: "T($X)", ir.UnsignedToFloat: "T(X)",
}

var placeholder = regexp.MustCompile(`\$?\b[XYZT]\b`)

var logical = map[ir.Op]string{ir.And: "X && Y", ir.Or: "X || Y", ir.Xor: "X != Y"}

func viaFloat64(function string) string { return "T(" + Math + "." + function + "(float64(X)))" }

// operand is a variable, or a constant with its type.
func operand(v *ir.Value) string {
	switch {
	case v.Op != ir.Const || v.Type == ir.Bool:
		return v.String()
	case !v.Type.IsFloat():
		return fmt.Sprintf("%s(%#x)", goTypes[v.Type], v.Imm)
	}
	x := v.Type.Float(v.Imm)
	if x == 0 || math.IsNaN(x) || math.IsInf(x, 0) { // Go has no such constants, but for one zero, by which it will not divide
		return fmt.Sprintf("%s.Float%dfrombits(%#x)", Math, v.Type.Bits(), v.Imm)
	}
	return fmt.Sprintf("%s(%s)", goTypes[v.Type], strconv.FormatFloat(x, 'x', -1, 64))
}

func signed(v *ir.Value) string {
	if v.Op == ir.Const {
		return fmt.Sprintf("int%d(%d)", v.Type.Bits(), v.Int())
	}
	return fmt.Sprintf("int%d(%v)", v.Type.Bits(), v)
}

func formOf(v *ir.Value) string {
	switch from := v.Args[0].Type; {
	case from == ir.Bool && v.Op != ir.Not:
		return logical[v.Op]
	case v.Imm != 0 && (v.Op == ir.DivS || v.Op == ir.DivU):
		return "T(" + reciprocal(v) + ".Divide(uint64(X))); _ = Y"
	case v.Imm != 0 && v.Op.IsDivision():
		return "X - T(" + reciprocal(v) + ".Divide(uint64(X)))*Y"
	case v.Op == ir.FMA && passes.ScalesAnInteger(v): // for which Go's own operators are quicker
		return "T(X * Y) + Z"
	case v.Op == ir.FMA && from == ir.F32:
		return Runtime + ".FMA32(X, Y, Z)"
	case v.Op == ir.FloatToSigned:
		return fmt.Sprintf("%s.Int%d(float64(X))", Runtime, v.Type.Bits())
	case v.Op == ir.FloatToUnsigned:
		return fmt.Sprintf("%s.Uint%d(float64(X))", Runtime, v.Type.Bits())
	case v.Op == ir.Bitcast && from.IsFloat():
		return Math + ".Float#bits(X)"
	case v.Op == ir.Bitcast:
		return Math + ".Float#frombits(X)"
	}
	return expressions[v.Op]
}

// expression fills in a form. Of its words only those of one letter are replaced.
func expression(v *ir.Value) string {
	form := strings.ReplaceAll(formOf(v), "#", strconv.Itoa(v.Args[0].Type.Bits()))
	return placeholder.ReplaceAllStringFunc(form, func(name string) string {
		switch {
		case name == "T":
			return goTypes[v.Type]
		case name[0] == '$':
			return signed(v.Args[name[1]-'X'])
		case name == "Y" && takesTypeOfX(v, form):
			return strconv.FormatUint(v.Args[1].Imm, 10)
		}
		return operand(v.Args[name[0]-'X'])
	})
}

// takesTypeOfX reports whether the second operand is an integer constant that needs no type, since an operator joins it to a variable.
func takesTypeOfX(v *ir.Value, form string) bool {
	isInteger := v.Args[0].Type == ir.I32 || v.Args[0].Type == ir.I64
	return isInteger && v.Args[0].Op != ir.Const && v.Args[1].Op == ir.Const && strings.HasPrefix(form, "X ")
}

func (w *writer) statement(v *ir.Value) {
	if v.Op.IsAtomic() {
		w.line("c.Atomic(%#x, int64(%s), %s) // %v", w.f.RequestFor(v, !w.deferrable[v]), offsetOf(v), bitsOf(v.Args[1]), v.Op)
		return
	}
	switch v.Op {
	case ir.Item:
		w.line("%v = item", v)
	case ir.Length:
		w.line("%v = *(*uint64)(%s.Add(%s, %d))", v, Unsafe, base(w.f.Args), v.Mem.At+8)
	case ir.Address:
		w.line("%v = uint64(uintptr(%s))", v, base(v.Mem))
	case ir.Load:
		w.line("%v = %s", v, loaded(v))
	case ir.Store:
		w.line("*%s = %s", pointer(v), stored(v))
	case ir.Tally:
		w.line("c.AddTerm(%#x, %s, %s)", w.f.RequestFor(v, false), operand(v.Args[0]), bitsOf(v.Args[1]))
	case ir.Reserve:
		w.line("%v = c.Reserve(%d)", v, w.f.Handle(v.Mem))
	case ir.Sample:
		method := map[int64]string{4: "Sample", 16: "Sample4"}[v.Mem.Size]
		w.line("%v = c.%s(%d, %s, %s)", v, method, w.f.Handle(v.Mem), operand(v.Args[0]), operand(v.Args[1]))
	case ir.Channel:
		w.line("%v = %v[%d]", v, v.Args[0], v.Imm)
	case ir.Check:
		w.failIf("!"+operand(v.Args[0]), v.Imm)
	case ir.Index:
		w.failIf(operand(v.Args[0])+" >= "+operand(v.Args[1]), v.Imm)
		if w.used[v] {
			w.line("%v = %s", v, operand(v.Args[0]))
		}
	case ir.Claim:
		w.line("if %s {\nc.Claim(item, %d)\n}", operand(v.Args[0]), v.Imm)
	case ir.Enter:
		w.line("%s = %s", w.member, operand(v.Args[0]))
	case ir.Join:
	case ir.Poll:
		w.poll()
	case ir.Select:
		w.line("if %v = %s; %v {\n%v = %s\n}", v, operand(v.Args[2]), v.Args[0], v, operand(v.Args[1]))
	case ir.FixNaN:
		w.line("if %v = %v; %s.IsNaN(float64(%v)) {\n%v = %s\n}", v, v.Args[0], Math, v, v, operand(w.f.Const(v.Type, v.Type.NaN())))
	case ir.MulHighU:
		w.line("%v, _ = %s.Mul%d(%s, %s)", v, Bits, v.Type.Bits(), operand(v.Args[0]), operand(v.Args[1]))
	default:
		w.line("%v = %s", v, expression(v))
	}
}

// failIf also ends the range, whose later items are not wanted.
func (w *writer) failIf(cond string, site uint64) {
	w.line("if %s {\n%s%d)\nreturn\n}", cond, w.failure, site)
}

func pointer(v *ir.Value) string { return "(*" + cellTypes[v.Cell] + ")" + address(v) }

// address is an unsafe.Pointer, in parentheses.
func address(v *ir.Value) string {
	return fmt.Sprintf("(%s.Add(%s, %s))", Unsafe, base(v.Mem), offsetOf(v))
}

// offsetOf is an integer of any type.
func offsetOf(access *ir.Value) string {
	constant := strconv.FormatInt(access.Offset(), 10)
	switch {
	case access.Args[0].Op == ir.Const:
		return constant
	case access.Offset() == 0:
		return access.Args[0].String()
	}
	return signed(access.Args[0]) + " + " + constant
}

// bitsOf is a uint64.
func bitsOf(x *ir.Value) string {
	if x.Type.IsFloat() {
		return fmt.Sprintf("uint64(%s.Float%dbits(%s))", Math, x.Type.Bits(), operand(x))
	}
	return "uint64(" + operand(x) + ")"
}

func loaded(v *ir.Value) string {
	if v.Cell == ir.Flag { // Go's own bool may be only 0 or 1
		return "*(*uint8)" + address(v) + " != 0"
	}
	if cellTypes[v.Cell] == goTypes[v.Type] {
		return "*" + pointer(v)
	}
	return fmt.Sprintf("%s(*%s)", goTypes[v.Type], pointer(v))
}

func stored(v *ir.Value) string {
	x := v.Args[1]
	switch {
	case cellTypes[v.Cell] == goTypes[x.Type]:
		return operand(x)
	case x.Op == ir.Const: // it has been extended as the cell's sign asks
		return strconv.FormatInt(x.Int(), 10)
	}
	return fmt.Sprintf("%s(%v)", cellTypes[v.Cell], x)
}
