package regalloc_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/compiler/texttest"
	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"
	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/regalloc"
	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/x86"
)

// smallMachine is AVX2 with four registers, so that a few lines spill, and with a word for each way in and out.
func smallMachine() *code.Machine {
	m := x86.AVX2()
	m.Registers[code.Vector] = code.Numbered("Y", 0, 3)
	m.Define(map[*code.Op]string{code.Enter: "ENTER", code.Leave: "LEAVE", code.Return: "RETURN"})
	return m
}

func TestFromVectorCodeToAssembly(t *testing.T) {
	texttest.Run(t, "testdata", func(t *testing.T, before string) string {
		f, err := code.Parse(before)
		if err != nil {
			t.Fatal(err)
		}
		var file regalloc.File
		body, frameBytes := file.Assemble(f, smallMachine())
		if strings.Contains(before, "yield") {
			body += file.Subroutines()
		} else { // the rest is the same in every case
			body, _, _ = strings.Cut(body, "suspend:\n")
		}
		return fmt.Sprintf("%s%s// The frame has %d bytes.\n", file.Macros(), body, frameBytes)
	})
}
