package bounds_test

import (
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/compiler/bounds"
	"github.com/lockstep/lockstep/cmd/internal/compiler/texttest"
)

func TestTheFastVersionAndItsGuard(t *testing.T) {
	texttest.Run(t, "testdata", func(t *testing.T, before string) string {
		fast, guard := bounds.Specialize(texttest.IR(t, before))
		if fast == nil {
			return "no fast version\n"
		}
		if err := fast.Verify(); err != nil {
			t.Fatal(err)
		}
		fast.Renumber()
		return fast.String() + "\nguard:\n" + guard.String()
	})
}
