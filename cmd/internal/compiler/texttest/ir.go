package texttest

import (
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// IR parses the input of a case. Its lines count from the one after -- before --.
func IR(t *testing.T, text string) *ir.Func {
	t.Helper()
	f, err := ir.Parse(text)
	if err != nil {
		t.Fatalf("counting from the line after -- before --: %v", err)
	}
	return f
}
