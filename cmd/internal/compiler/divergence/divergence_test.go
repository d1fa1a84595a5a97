package divergence_test

import (
	"fmt"
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/compiler/divergence"
	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/cmd/internal/compiler/texttest"
)

func TestWhatVaries(t *testing.T) {
	texttest.Run(t, "testdata", func(t *testing.T, before string) string {
		f := texttest.IR(t, before)
		analysis := divergence.Analyse(f, func(v *ir.Value) bool { return v.Op == ir.Item })
		byVarying := map[bool][]*ir.Value{}
		for v := range f.Values {
			if v.Type != ir.Void {
				byVarying[analysis.Varying[v]] = append(byVarying[analysis.Varying[v]], v)
			}
		}
		return fmt.Sprintf("varying: %v\nuniform: %v\n", byVarying[true], byVarying[false])
	})
}
