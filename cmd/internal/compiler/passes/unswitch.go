package passes

import "github.com/lockstep/lockstep/cmd/internal/compiler/ir"

// mayUnswitch is false of a long kernel, and of one whose lanes will refill, which needs it to have only one loop.
func mayUnswitch(f *ir.Func) bool {
	const maxSize = 30_000
	return ir.Size(f.Blocks) <= maxSize && unevenLoop(f, WithinRow(f)) == nil
}

// unswitching is a copy of a whole kernel, which the items take if the arguments meet some conditions. A pass may rely on those there.
type unswitching struct {
	f         *ir.Func
	copyOf    map[*ir.Block]*ir.Block
	original  *ir.Block // the old entry
	entry     *ir.Block // the new one, which has the test
	condition *ir.Value
	computed  map[*ir.Value]*ir.Value // the invariants that the test has
}

func unswitch(f *ir.Func) *unswitching {
	u := &unswitching{f: f, original: f.Blocks[0], condition: f.Bool(true), computed: map[*ir.Value]*ir.Value{}}
	u.copyOf = f.CopyGraph(f.Blocks)
	u.entry = f.NewBlock()
	return u
}

func (u *unswitching) add(op ir.Op, args ...*ir.Value) *ir.Value {
	return u.f.Append(u.entry, ir.Value{Op: op, Type: op.ResultType(args), Args: args})
}

// invariant computes for the test a value that depends on the arguments alone.
func (u *unswitching) invariant(v *ir.Value) *ir.Value {
	if v.Op == ir.Const {
		return v
	}
	if u.computed[v] == nil {
		copied := *v
		copied.Args = nil
		for _, arg := range v.Args {
			copied.Args = append(copied.Args, u.invariant(arg))
		}
		copied.Speculated = true
		u.computed[v] = u.f.Append(u.entry, copied)
	}
	return u.computed[v]
}

func (u *unswitching) require(condition *ir.Value) {
	u.condition = u.add(ir.And, u.condition, condition)
}

func (u *unswitching) finish() {
	met, other := u.f.Branch(u.entry, u.condition)
	met.Jump(u.copyOf[u.original])
	other.Jump(u.original)
	u.f.SetEntry(u.entry)
	u.f.ElideCopies()
	cleanUp(u.f)
}
