package ptx_test

import (
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ptx"
	"github.com/lockstep/lockstep/cmd/internal/compiler/texttest"
)

func TestFromIRToPTX(t *testing.T) {
	texttest.Run(t, "testdata", func(t *testing.T, before string) string {
		var module ptx.Module
		module.Add(texttest.IR(t, before), "k")
		return module.String()
	})
}
