package ir

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// The text of a function, which Parse reads back:
//
//	kernel double
//	args 16                     the bytes of the argument block
//	ints 16 24                  the offsets of the arguments of type int, if there are any
//	buffer X 4 at 0             the bytes of an element, and the place among the arguments
//	b0:
//		v0 i64 = item
//		v1 i64 = shl v0 2
//		v2 f32 = load float32 X[v1+0]
//		v3 bool = fless v2 0
//		if v3 b1 else b2
//	b1: cold
//		...
//	b3: from [b1 b2]            the order of its phis' arguments
//
// A constant has its type after a colon, as in 7:i32, only where the instruction does not imply that. An instruction ends
// in "small" if it is Small, and a division in "by 32" if its reciprocal is at that offset. A heading may have "unrolled", and then "trips 8".
// A kernel that Cooperates has the line "together", with its Lanes if it has been spread. A shared array is as in "shared tile 128 rows 32".

var spaceNames = [...]string{Arguments: "args", Buffer: "buffer", Texture: "texture", Local: "local", Table: "table", Memo: "memo", Shared: "shared", Private: "private"}

// Of a longer table only the size is shown.
const maxShownTableBytes = 64

// String is the function as text.
func (f *Func) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "kernel %s\n", f.Name)
	if f.Work > 0 {
		fmt.Fprintf(&text, "work %d\n", f.Work)
	}
	if f.Args.Size > 0 {
		fmt.Fprintf(&text, "args %d\n", f.Args.Size)
	}
	if len(f.Ints) > 0 {
		fmt.Fprintln(&text, "ints", strings.Trim(fmt.Sprint(f.Ints), "[]"))
	}
	if f.IsFast {
		text.WriteString("fast\n")
	}
	if f.RowsBy != 0 {
		fmt.Fprintf(&text, "rows by %d\n", f.RowsBy)
	}
	if f.Cooperates {
		text.WriteString(strings.TrimSuffix(fmt.Sprint("together ", f.Lanes), " 0") + "\n")
	}
	for _, m := range slices.Concat(f.Handles, f.Used(Table), f.Used(Local), f.Used(Memo), f.Used(Shared), f.Used(Private)) {
		text.WriteString(m.declaration() + "\n")
	}
	for _, b := range f.Blocks {
		text.WriteString(b.heading() + "\n")
		for _, v := range b.Values {
			fmt.Fprintf(&text, "\t%s\n", f.describe(v))
		}
		fmt.Fprintf(&text, "\t%s\n", b.ending())
	}
	return text.String()
}

func (m *Memory) declaration() string {
	text := fmt.Sprintf("%s %v %d", spaceNames[m.Space], m, m.Size)
	switch {
	case m.Space == Buffer || m.Space == Texture:
		return fmt.Sprintf("%s at %d", text, m.At)
	case m.Space == Table && m.Size <= maxShownTableBytes:
		return fmt.Sprintf("%s = %x", text, m.Data)
	case m.Rows > 0:
		return fmt.Sprintf("%s rows %d", text, m.Rows)
	}
	return text
}

func (b *Block) heading() string {
	text := b.String() + ":"
	if b.Cold {
		text += " cold"
	}
	if b.IsUnrolled {
		text += " unrolled"
	}
	if b.MostTrips > 0 {
		text += fmt.Sprint(" trips ", b.MostTrips)
	}
	if len(b.Preds) > 1 {
		text += fmt.Sprint(" from ", b.Preds)
	}
	return text
}

func (b *Block) ending() string {
	switch len(b.Succs) {
	case 0:
		return "return"
	case 1:
		return fmt.Sprint("jump ", b.Succs[0])
	}
	return fmt.Sprintf("if %v %v else %v", b.Cond, b.Succs[0], b.Succs[1])
}

func (b *Block) String() string {
	if b.name != "" {
		return b.name
	}
	return "b" + strconv.Itoa(b.ID)
}

// String is one word. A local variable's has its number, since inlining repeats names.
func (m *Memory) String() string {
	name := strings.ReplaceAll(m.Name, " ", "_")
	if (m.Space.IsVariable() || m.Space == Memo) && !m.isParsed {
		return fmt.Sprintf("%s#%d", name, m.ID)
	}
	return name
}

// String is the value as an operand.
func (v *Value) String() string {
	switch {
	case v.name != "":
		return v.name
	case v.Op != Const:
		return "v" + strconv.Itoa(v.ID)
	case v.Type == Bool:
		return strconv.FormatBool(v.Imm == 1)
	case !v.Type.IsFloat():
		return strconv.FormatInt(v.Int(), 10)
	case math.IsNaN(v.Type.Float(v.Imm)):
		return fmt.Sprintf("NaN(%X)", v.Imm)
	}
	return strconv.FormatFloat(v.Type.Float(v.Imm), 'g', -1, v.Type.Bits())
}

func (f *Func) describe(v *Value) string {
	var words, operands []string
	if v.Type != Void {
		words = append(words, v.String(), v.Type.String(), "=")
	}
	words = append(words, v.Op.String())
	for i, arg := range v.Args {
		operands = append(operands, arg.String())
		if arg.Op == Const && v.impliedType(i) != arg.Type {
			operands[i] += ":" + arg.Type.String()
		}
	}
	switch {
	case v.Op.IsAccess():
		words = append(words, v.Cell.String())
		operands[0] = fmt.Sprintf("%v[%s%+d]", v.Mem, operands[0], v.Offset())
	case v.Mem != nil:
		words = append(words, v.Mem.String())
	}
	words = append(words, operands...)
	switch {
	case v.Op.HasSite():
		words = append(words, strconv.Quote(f.Sites[v.Imm]))
	case v.Op.hasCount():
		words = append(words, strconv.FormatUint(v.Imm, 10))
	case v.Op == Sqrt && v.Imm == OfOrdinary:
		words = append(words, "ordinary")
	case v.Op.IsDivision() && v.Imm != 0:
		words = append(words, "by", strconv.FormatUint(v.Imm, 10))
	}
	if v.Small {
		words = append(words, "small")
	}
	return strings.Join(words, " ")
}

// impliedType is the type that operand i must have, by the operation and the operands that are not constants. It is Void if they do not say.
func (v *Value) impliedType(i int) Type {
	switch op := v.Op; {
	case op.IsAccess() && i == 0:
		return I64
	case op.IsAccess():
		return v.Cell.Type()
	case op == Tally && i == 0, op == Enter:
		return I64
	case op == Sample:
		return F32
	case op == Check || op == Claim || op == Take || op == Select && i == 0:
		return Bool
	case op.IsShift() && i == 1:
		return I32
	case op.IsComparison():
		if other := v.Args[1-i]; other != nil && other.Op != Const {
			return other.Type
		}
		return Void
	case op == OnesCount || op == LeadingZeros || op == Convert || op >= SignExtend:
		return Void
	}
	return v.Type
}
