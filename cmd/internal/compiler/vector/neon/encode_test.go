package neon

import (
	byteorder "encoding/binary"
	"maps"
	"strings"
	"testing"

	"golang.org/x/arch/arm64/arm64asm"
)

// Go's disassembler shares nothing with the table of encodings.
func TestEachEncodingDisassemblesToItsLine(t *testing.T) {
	operands := strings.NewReplacer("{rn}", "21", "{0n}", "10", "{1n}", "30", "{2r}", "v21", "{a}", "7")
	unseen := maps.Clone(encodings)
	maps.Copy(unseen, floatEncodings)
	for _, forms := range NEON().Forms {
		for _, line := range strings.Split(operands.Replace(strings.Join(forms, "; ")), "; ") {
			if !strings.HasPrefix(spell(line), "WORD") {
				continue
			}
			instruction, err := arm64asm.Decode(byteorder.LittleEndian.AppendUint32(nil, encode(line)))
			if got := arm64asm.GNUSyntax(instruction); err != nil || got != line {
				t.Errorf("%s came back as %s, %v", line, got, err)
			}
			words := strings.Fields(strings.ReplaceAll(line, ",", " "))
			mnemonic, result := words[0], words[1]
			delete(unseen, mnemonic)
			delete(unseen, mnemonic+result[strings.Index(result, "."):])
		}
	}
	if len(unseen) > 0 {
		t.Errorf("no form has %v", unseen)
	}
}
