package vector_test

import (
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/compiler/texttest"
	"github.com/lockstep/lockstep/cmd/internal/compiler/vector"
	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/x86"
)

func TestFromIRToVectorCode(t *testing.T) {
	texttest.Run(t, "testdata", func(t *testing.T, before string) string {
		return vector.Analyse(texttest.IR(t, before)).Lower(x86.AVX512()).String()
	})
}
