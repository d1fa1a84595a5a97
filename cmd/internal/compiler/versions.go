package compiler

import (
	"fmt"

	"github.com/lockstep/lockstep/cmd/internal/compiler/bounds"
	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/cmd/internal/compiler/passes"
	"github.com/lockstep/lockstep/internal/kernelabi/guard"
)

// versions are the two forms of a kernel. It may lack the fast one, and then has no guard.
type versions struct {
	checked, fast *ir.Func
	guard         guard.Program
	observe       Observer
}

func (o Observer) versionsOf(checked *ir.Func) versions {
	both := versions{checked: checked, observe: o}
	if both.fast, both.guard = bounds.Specialize(checked); both.fast == nil {
		return both
	}
	if o.Guard != nil {
		o.Guard(checked.Name, both.guard)
	}
	o.run("fast/", both.fast, append([]passes.Pass{{Name: "bounds", Run: (*ir.Func).Renumber}}, passes.Fast...))
	return both
}

// lowered is a copy of a version that has been through the passes of a back end.
func (v versions) lowered(version *ir.Func, backEnd string, pipeline []passes.Pass) *ir.Func {
	switch {
	case version.RowsBy != 0:
		backEnd = "rows/" + backEnd
	case version.IsFast:
		backEnd = "fast/" + backEnd
	}
	f := version.Clone()
	v.observe.run(backEnd+"/", f, pipeline)
	return f
}

// run panics if a pass breaks the function. The caller turns that into a refusal.
func (o Observer) run(prefix string, f *ir.Func, pipeline []passes.Pass) {
	for _, pass := range pipeline {
		pass.Run(f)
		if err := f.Verify(); err != nil {
			panic(fmt.Errorf("after %s%s: %w", prefix, pass.Name, err))
		}
		if o.IR != nil {
			o.IR(prefix+pass.Name, f)
		}
	}
}
