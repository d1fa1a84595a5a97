package ir

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// String is the function as text, for people.
func (f *Func) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "kernel %s\n", f.Name)
	for _, b := range f.Blocks {
		fmt.Fprintf(&text, "%v:", b)
		if len(b.Preds) > 1 {
			fmt.Fprintf(&text, " from %v", b.Preds)
		}
		text.WriteByte('\n')
		for _, v := range b.Values {
			fmt.Fprintf(&text, "\t%s\n", f.describe(v))
		}
		switch len(b.Succs) {
		case 0:
			text.WriteString("\treturn\n")
		case 1:
			fmt.Fprintf(&text, "\tjump %v\n", b.Succs[0])
		default:
			fmt.Fprintf(&text, "\tif %v %v else %v\n", b.Cond, b.Succs[0], b.Succs[1])
		}
	}
	return text.String()
}

func (b *Block) String() string { return "b" + strconv.Itoa(b.ID) }

func (m *Memory) String() string {
	if m.Space == Local || m.Space == Memo {
		return fmt.Sprintf("%s#%d", m.Name, m.ID)
	}
	return m.Name
}

// String is the value as an operand.
func (v *Value) String() string {
	switch {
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
	var words []string
	if v.Type != Void {
		words = append(words, v.String(), v.Type.String(), "=")
	}
	words = append(words, v.Op.String())
	args := v.Args
	switch {
	case v.Op.IsAccess():
		words = append(words, v.Cell.String(), fmt.Sprintf("%v[%v%+d]", v.Mem, args[0], v.Offset()))
		args = args[1:]
	case v.Mem != nil:
		words = append(words, v.Mem.String())
	}
	for _, arg := range args {
		words = append(words, arg.String())
	}
	switch v.Op {
	case Check, Index, Claim:
		words = append(words, strconv.Quote(f.Sites[v.Imm]))
	case Channel, Poll:
		words = append(words, strconv.FormatUint(v.Imm, 10))
	}
	return strings.Join(words, " ")
}
