package neon

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// encodings are the instructions with their registers at 0, by mnemonic and the result's arrangement.
var encodings = map[string]uint32{
	"and.16b": 0x4E201C00, "bic.16b": 0x4E601C00, "eor.16b": 0x6E201C00,
	"add.4s": 0x4EA08400, "sub.4s": 0x6EA08400, "mul.4s": 0x4EA09C00, "neg.4s": 0x6EA0B800,
	"smin.4s": 0x4EA06C00, "umin.4s": 0x6EA06C00, "smax.4s": 0x4EA06400, "umax.4s": 0x6EA06400,
	"sshl.4s": 0x4EA04400, "ushl.4s": 0x6EA04400, "sshr.4s": 0x4F000400,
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

// spell turns a line in Arm's syntax into a WORD, with the line as its comment.
func spell(line string) string {
	if !unicode.IsLower(rune(line[0])) || strings.HasSuffix(line, ":") {
		return line
	}
	line = strings.ToLower(line)
	return fmt.Sprintf("WORD $0x%08X // %s", encode(line), line)
}

func encode(line string) uint32 {
	mnemonic, rest, _ := strings.Cut(line, " ")
	operands := strings.Split(rest, ", ")
	_, arrangement, _ := strings.Cut(operands[0], ".")
	word, isFloat := floatEncodings[mnemonic]
	switch {
	case !isFloat:
		word = encodings[mnemonic+"."+arrangement]
	case arrangement == "2d":
		word |= doubleBit
	}
	for i, operand := range operands {
		digits, _, _ := strings.Cut(operand[1:], ".")
		n, err := strconv.ParseUint(digits, 10, 5)
		if err != nil || word == 0 {
			panic("no encoding for " + line)
		}
		if operand[0] == '#' { // a right shift's count is taken from twice the width
			n = 64 - n
		}
		word |= uint32(n) << fields[i]
	}
	return word
}
