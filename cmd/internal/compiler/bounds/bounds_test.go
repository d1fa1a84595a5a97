package bounds_test

import (
	"fmt"
	"strings"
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

// Each select is reached by both sides of the next, so without a limit the work doubles with each.
func TestAChainOfSelectsIsNotFollowedEveryWay(t *testing.T) {
	var text strings.Builder
	text.WriteString("kernel k\nbuffer X 4 at 0\nentry:\n\tx0 i64 = item\n\tlength i64 = length X\n")
	const selects = 60
	for k := range selects {
		fmt.Fprintf(&text, "\tc%[1]d bool = lesss x%[1]d length\n\ty%[1]d i64 = add x%[1]d %[2]d\n\tx%[2]d i64 = select c%[1]d x%[1]d y%[1]d\n", k, k+1)
	}
	fmt.Fprintf(&text, "\tj i64 = index x%d length \"j\"\n\tat i64 = shl j 2\n\tstore word32 X[at+0] 1\n\treturn\n", selects)
	f := texttest.IR(t, text.String())
	if allocations := testing.AllocsPerRun(1, func() { bounds.Specialize(f) }); allocations > 5e6 {
		t.Errorf("it took %.0f allocations", allocations)
	}
}
