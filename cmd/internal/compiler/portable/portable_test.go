package portable_test

import (
	"go/format"
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/compiler/portable"
	"github.com/lockstep/lockstep/cmd/internal/compiler/texttest"
)

func TestFromIRToGo(t *testing.T) {
	texttest.Run(t, "testdata", func(t *testing.T, before string) string {
		var file portable.File
		file.Add(texttest.IR(t, before))
		source, err := format.Source([]byte(file.String()))
		if err != nil {
			t.Fatal(err)
		}
		return string(source)
	})
}
