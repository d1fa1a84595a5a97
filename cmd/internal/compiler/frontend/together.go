package frontend

import (
	"golang.org/x/tools/go/ssa"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/kernelabi"
	"github.com/lockstep/lockstep/internal/kernelabi/layout"
)

// A call of backend.Together becomes a region of the IR. A variable of the item is Shared if members write it, or if they
// read it and it is large. That is found only after its declaration has been translated, so the next translation acts on it.

// A variable that members only read is copied for each of a GPU's threads, if it is no larger than this.
const maxCopiedBytes = 256

// together is a call that is being translated.
type together struct {
	origin origin
	// lastRegion is the number of the last region that was made before it.
	lastRegion int
}

// sharing is what is known of the item's variables.
type sharing struct {
	variables map[origin]bool // that are Shared
	writes    map[memberWrite]bool
}

type memberWrite struct{ call, variable origin }

func newSharing() sharing { return sharing{map[origin]bool{}, map[memberWrite]bool{}} }

func (s sharing) size() int { return len(s.variables) + len(s.writes) }

func isTogether(function *ssa.Function) bool {
	return function.Name() == "Together" && function.Pkg != nil && function.Pkg.Pkg.Path() == layout.Module+"/backend"
}

func (t *translator) callTogether(args []value) {
	n, body := args[0].number(), args[1]
	switch {
	case t.together != nil:
		t.refuse("a kernel cannot call Together within another such call: write the inner one as a loop, or make one call for all pairs and divide its t")
	case n.Op != ir.Const:
		t.refuse("the count of Together must be a constant: give the most that is needed, and return where t is not below the number in hand")
	case n.Int() < 1 || n.Int() > kernelabi.MaxMembers:
		t.refuse("the count of Together is %d, and must be from 1 to %d: let each t do several parts, in a loop", n.Int(), kernelabi.MaxMembers)
	}
	t.check(body.valid(), nilFunction)
	if t.intrinsicFor(body.function) != nil {
		t.refuse("Together cannot call %s: give it a function literal", t.nameOf(body.function))
	}
	t.f.Cooperates = true
	inside, skipped := t.f.Branch(t.block, t.emit(ir.Value{Op: ir.Fork, Type: ir.Bool, Imm: n.Imm}))
	after, outer := t.f.NewBlock(), t.scope
	t.block, t.scope, t.together = inside, &scope{outer: outer}, &together{t.origin, len(t.regions)}
	t.reachable(func() {
		member := t.emit(ir.Value{Op: ir.Member, Type: ir.I64, Imm: n.Imm})
		t.callSource(body, []value{number(member)}, false)
		t.emit(ir.Value{Op: ir.Join})
		t.block.Jump(after)
	})
	skipped.Jump(after)
	t.block, t.scope, t.together = after, outer, nil
}

// isOfItem reports whether the code in hand is a member's, and r a variable that all the members reach.
func (t *translator) isOfItem(r *region) bool {
	return t.together != nil && r.number <= t.together.lastRegion && r.memory.Space.IsVariable()
}

func (t *translator) noteWrittenByMembers(r *region) {
	if t.isOfItem(r) {
		t.sharing.variables[r.origin] = true
		t.sharing.writes[memberWrite{t.together.origin, r.origin}] = true
	}
}

func (t *translator) noteReadByMembers(r *region) {
	if t.isOfItem(r) && r.memory.Size > maxCopiedBytes {
		t.sharing.variables[r.origin] = true
	}
}

// isConstantForMembers reports whether the call in hand leaves a variable alone. Its members then need no copy, as for a range over a tile.
func (t *translator) isConstantForMembers(r *region) bool {
	return t.isOfItem(r) && !t.sharing.writes[memberWrite{t.together.origin, r.origin}]
}
