package regalloc

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"
)

// registerOrPlaceholder takes X{0n} as one operand, since the assembler's macros cannot paste tokens together.
var registerOrPlaceholder = regexp.MustCompile(`(\b[A-Z])?\{\w+\}`)

// macroFor gives a form of one line that stands for one of several, and defines its macro in the file.
// That keeps the file short, and names the operation for those who read it.
//
//	MOVQ ${a}, AX; VPBROADCASTQ AX, {r}     →     AVX512_CONST({a}, {r})
func (file *File) macroFor(name, text string) *form {
	if known := file.macros[name]; known != nil {
		return known
	}
	var arguments, parameters []string
	body := registerOrPlaceholder.ReplaceAllStringFunc(text, func(operand string) string {
		if !slices.Contains(arguments, operand) {
			arguments, parameters = append(arguments, operand), append(parameters, fmt.Sprint("p", len(parameters)))
		}
		return parameters[slices.Index(arguments, operand)]
	})
	fmt.Fprintf(&file.definitions, "#define %s(%s) %s\n", name, strings.Join(parameters, ", "), body)
	if file.macros == nil {
		file.macros = map[string]*form{}
	}
	file.macros[name] = parseForm(fmt.Sprintf("%s(%s)", name, strings.Join(arguments, ", ")))
	return file.macros[name]
}

// macroName numbers an operation's forms after its first.
func macroName(machine *code.Machine, op *code.Op, f *form) string {
	name := strings.ToUpper(machine.Name + "_" + op.Name)
	if i := slices.Index(machine.Forms[op], f.text); i > 0 {
		return fmt.Sprint(name, "_", i)
	}
	return name
}
