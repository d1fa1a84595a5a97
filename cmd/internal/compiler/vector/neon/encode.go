package neon

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"
)

// encodings are the instructions with their registers at 0, by mnemonic and the result's arrangement.
var encodings = map[string]uint32{
	"and.16b": 0x4E201C00, "bic.16b": 0x4E601C00, "eor.16b": 0x6E201C00, "orr.16b": 0x4EA01C00,
	"bsl.16b": 0x6E601C00, "bit.16b": 0x6EA01C00, "bif.16b": 0x6EE01C00,
	"add.4s": 0x4EA08400, "sub.4s": 0x6EA08400, "mul.4s": 0x4EA09C00, "neg.4s": 0x6EA0B800,
	"smin.4s": 0x4EA06C00, "umin.4s": 0x6EA06C00, "smax.4s": 0x4EA06400, "umax.4s": 0x6EA06400,
	"sshl.4s": 0x4EA04400, "ushl.4s": 0x6EA04400, "sshr.4s": 0x4F000400, "ushr.4s": 0x6F000400,
	"umull.2d": 0x2EA0C000, "umull2.2d": 0x6EA0C000, "xtn.4h": 0x0E612800, "xtn.8b": 0x0E212800,
	"cmeq.4s": 0x6EA08C00, "cmgt.4s": 0x4EA03400, "cmhi.4s": 0x6EA03400,
	"uzp1.4s": 0x4E801800, "uzp2.4s": 0x4E805800, "zip1.4s": 0x4E803800, "zip2.4s": 0x4E807800, "zip1.2d": 0x4EC03800, "zip2.2d": 0x4EC07800,
	"scvtf.4s": 0x4E21D800, "ucvtf.4s": 0x6E21D800, "fcvtzs.4s": 0x4EA1B800,
	"fcvtl.2d": 0x0E617800, "fcvtl2.2d": 0x4E617800, "fcvtn.2s": 0x0E616800, "fcvtn2.4s": 0x4E616800,
}

// floatEncodings are for .4s. One more bit makes them .2d.
var floatEncodings = map[string]uint32{
	"fadd": 0x4E20D400, "fsub": 0x4EA0D400, "fmul": 0x6E20DC00, "fdiv": 0x6E20FC00, "fsqrt": 0x6EA1F800,
	"fmla": 0x4E20CC00, "fmls": 0x4EA0CC00, "fmin": 0x4EA0F400, "fmax": 0x4E20F400,
	"frintm": 0x4E219800, "frintp": 0x4EA18800, "frintz": 0x4EA19800, "frintn": 0x4E218800,
	"fcmeq": 0x4E20E400, "fcmgt": 0x6EA0E400, "fcmge": 0x6E20E400,
}

const doubleBit = 1 << 22

// fields are where the result and the two operands go.
var fields = [...]int{0, 5, 16}

// armLine is a line of a form that is in Arm's syntax: a mnemonic in small letters, and its operands.
var armLine = regexp.MustCompile(`(^|; )([a-z]\w*) ([^;]*)`)

// useMacros turns each such line into the use of a macro that encodes it, and defines the macros.
//
//	fadd v{rn}.4s, v{0n}.4s, v{1n}.4s     →     FADD_4S({rn}, {0n}, {1n})
func useMacros(m *code.Machine) {
	definitions := map[string]string{}
	for _, forms := range m.Forms {
		for i, form := range forms {
			forms[i] = armLine.ReplaceAllStringFunc(form, func(line string) string {
				parts := armLine.FindStringSubmatch(line)
				use, name, definition := macroFor(parts[2], strings.Split(parts[3], ", "))
				definitions[name] = definition
				return parts[1] + use
			})
		}
	}
	m.Macros = "// Arm's instructions, of which Go's assembler lacks many. Their operands are the numbers of registers, the result's first.\n"
	for _, name := range slices.Sorted(maps.Keys(definitions)) {
		m.Macros += definitions[name]
	}
}

func macroFor(mnemonic string, operands []string) (use, name, definition string) {
	_, arrangement, _ := strings.Cut(operands[0], ".")
	name = strings.ToUpper(mnemonic + "_" + arrangement)
	word := fmt.Sprintf("0x%08X", encodingOf(mnemonic, arrangement))
	var parameters, arguments []string
	for i, operand := range operands {
		parameter := string("dnm"[i])
		parameters = append(parameters, parameter)
		if count, isCount := strings.CutPrefix(operand, "#"); isCount { // a right shift's is taken from twice the width
			arguments, parameter = append(arguments, count), "(64-"+parameter+")"
		} else {
			register, _, _ := strings.Cut(operand, ".")
			arguments = append(arguments, strings.TrimPrefix(register, "v"))
		}
		word += fmt.Sprintf(" | %s<<%d", parameter, fields[i])
	}
	use = fmt.Sprintf("%s(%s)", name, strings.Join(arguments, ", "))
	return use, name, fmt.Sprintf("#define %s(%s) WORD $(%s)\n", name, strings.Join(parameters, ", "), word)
}

func encodingOf(mnemonic, arrangement string) uint32 {
	word, isFloat := floatEncodings[mnemonic]
	switch {
	case !isFloat:
		word = encodings[mnemonic+"."+arrangement]
	case arrangement == "2d":
		word |= doubleBit
	}
	if word == 0 {
		panic("neon: no encoding for " + mnemonic + "." + arrangement)
	}
	return word
}
