package neon

import (
	byteorder "encoding/binary"
	"go/constant"
	"go/token"
	"go/types"
	"maps"
	"strings"
	"testing"

	"golang.org/x/arch/arm64/arm64asm"
)

// expand gives the word that a use of a macro stands for. Go's assembler has Go's constant expressions.
func expand(t *testing.T, use, definition string) uint32 {
	arguments := strings.Split(strings.TrimSuffix(use[strings.Index(use, "(")+1:], ")"), ", ")
	_, expression, _ := strings.Cut(definition, "WORD $")
	for i, argument := range arguments {
		expression = strings.ReplaceAll(expression, string("dnm"[i]), argument)
	}
	result, err := types.Eval(token.NewFileSet(), nil, token.NoPos, expression)
	if err != nil {
		t.Fatal(err)
	}
	word, _ := constant.Uint64Val(result.Value)
	return uint32(word)
}

// Go's disassembler shares nothing with the table of encodings.
func TestEachMacroDisassemblesToItsLine(t *testing.T) {
	operands := strings.NewReplacer("{rn}", "21", "{0n}", "10", "{1n}", "30", "{2n}", "5", "{0rn}", "21", "{1rn}", "21", "{2rn}", "21", "{a}", "7")
	unseen := maps.Clone(encodings)
	maps.Copy(unseen, floatEncodings)
	for _, forms := range inArmSyntax().Forms {
		for _, parts := range armLine.FindAllStringSubmatch(operands.Replace(strings.Join(forms, "; ")), -1) {
			mnemonic, line := parts[2], parts[2]+" "+parts[3]
			use, name, definition := macroFor(mnemonic, strings.Split(parts[3], ", "))
			instruction, err := arm64asm.Decode(byteorder.LittleEndian.AppendUint32(nil, expand(t, use, definition)))
			if got := arm64asm.GNUSyntax(instruction); err != nil || got != line && got != "mov v21.16b, v10.16b" { // which is an orr of one register
				t.Errorf("%s came back as %s, %v", line, got, err)
			}
			if !strings.Contains(NEON().Macros, definition) {
				t.Errorf("%s has another definition than %s", name, definition)
			}
			delete(unseen, mnemonic)
			delete(unseen, strings.ToLower(strings.Replace(name, "_", ".", 1)))
		}
	}
	if len(unseen) > 0 {
		t.Errorf("no form has %v", unseen)
	}
}
