package regalloc

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"
)

// form is one of a machine's Forms, taken apart.
type form struct {
	text            string
	pieces          []string // text and placeholders by turns
	shareable       *form    // the lines after code.Shareable, if there are any
	needs           [3]need
	hasSeveralLines bool
}

// need is where a form wants an operand.
type need uint8

const (
	unused need = iota
	anywhere
	inRegister
	inResult
)

var (
	placeholder = regexp.MustCompile(`\{\w+\}`)
	forms       sync.Map // by their text
)

func parseForm(text string) *form {
	if known, ok := forms.Load(text); ok {
		return known.(*form)
	}
	f := &form{text: text, hasSeveralLines: strings.Contains(text, ";")}
	defer forms.Store(text, f)
	text, rest, hasShareable := strings.Cut(text, code.Shareable)
	if hasShareable {
		f.shareable = parseForm(rest)
	}
	done := 0
	for _, at := range placeholder.FindAllStringIndex(text, -1) {
		name := text[at[0]+1 : at[1]-1]
		f.pieces, done = append(f.pieces, text[done:at[0]], name), at[1]
		if operand := int(name[0] - '0'); operand < len(f.needs) {
			f.needs[operand] = max(f.needs[operand], map[string]need{"m": anywhere, "": inRegister, "n": inRegister, "r": inResult, "rn": inResult}[name[1:]])
		}
	}
	f.pieces = append(f.pieces, text[done:])
	return f
}

// operands are what goes in a form's placeholders.
type operands struct {
	args   [3]string
	result string
	imm    code.Immediates
	to     string
}

// listing is lines of assembly.
type listing struct {
	machine *code.Machine
	out     *strings.Builder
	labels  int
	file    *File
	// rareDepth is the number of rare regions around the instruction in hand.
	rareDepth int
}

func (l *listing) newLabel(stem string) string {
	l.labels++
	return stem + strconv.Itoa(l.labels)
}

func (l *listing) label(name string) { l.out.WriteString(name + ":\n") }

// writeOp is for an operation that has one form.
func (l *listing) writeOp(op *code.Op, o operands) { l.write(op, parseForm(l.machine.Forms[op][0]), o) }

// write gives a form of several lines that has a result as a macro. Shareable lines stand in place, or in a rare region are called.
func (l *listing) write(op *code.Op, f *form, o operands) {
	if f.hasSeveralLines && o.result != "" {
		f = l.file.macroFor(macroName(l.machine, op, f), f.text)
	}
	l.writeLines(f, o)
	switch {
	case f.shareable == nil:
	case l.rareDepth == 0:
		l.writeLines(f.shareable, o)
	default:
		shared := listing{out: &strings.Builder{}}
		shared.writeLines(f.shareable, o)
		l.writeOp(code.Call, operands{to: l.file.subroutine(op.Name, shared.out.String())})
	}
}

func (l *listing) writeLines(f *form, o operands) {
	var text strings.Builder
	own := ""
	for i, piece := range f.pieces {
		switch {
		case i%2 == 0:
			text.WriteString(piece)
		case piece == "L":
			if own == "" {
				own = l.newLabel("lane")
			}
			text.WriteString(own)
		default:
			text.WriteString(o.fill(piece))
		}
	}
	for line := range strings.SplitSeq(text.String(), "; ") {
		if !strings.HasSuffix(line, ":") {
			l.out.WriteByte('\t')
		}
		l.out.WriteString(line + "\n")
	}
}

func (o operands) fill(name string) string {
	register := o.result
	switch first := name[0]; {
	case name == "to":
		return o.to
	case 'a' <= first && first <= 'd':
		return immediate(o.imm[first-'a'])
	case first != 'r':
		register = o.args[first-'0']
	}
	if strings.HasSuffix(name, "n") {
		return strings.TrimLeftFunc(register, unicode.IsLetter)
	}
	return register
}

func immediate(n int64) string {
	if n == int64(int32(n)) {
		return strconv.FormatInt(n, 10)
	}
	return fmt.Sprintf("0x%016X", uint64(n))
}
