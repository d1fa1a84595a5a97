package frontend

import (
	"cmp"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// A loop whose counter chooses among buffers, or other references, is unrolled here, since each must be known at compile time.
//
//	for q := range 3 { a.Planes[q].Data()[i] = 0 }     →     a.Planes[0].Data()[i] = 0; a.Planes[1].Data()[i] = 0; ...
//
// The first translation finds such a loop by the index that it must refuse. The next translates its body for each iteration.

// maxUnrolled is the most iterations. docs/kernel-language.md states it.
const maxUnrolled = 256

const choiceAdvice = "an index that is not a constant chooses among buffers, textures, pointers, slices or functions, and each must be known at compile time: use constant indices, or the counter of a loop of constant length"

// liveOut is where a value of an unrolled loop is kept for its uses after that loop, which any iteration may leave.
type liveOut struct {
	header *ssa.BasicBlock
	place  place
}

// askToUnroll notes the loops that carry what an offset is computed from.
func (t *translator) askToUnroll(offset *ir.Value) {
	seen := map[*ir.Value]bool{}
	for pending := []*ir.Value{offset}; len(pending) > 0; pending = pending[1:] {
		if v := pending[0]; !seen[v] {
			seen[v], pending = true, append(pending, v.Args...)
			if loop, isCarried := t.carriedBy[v.Mem]; isCarried {
				t.unrolled[loop] = true
			}
		}
	}
}

func (t *translator) isUnrolled(header *ssa.BasicBlock) bool {
	return t.unrolled[origin{path: t.frame.path, block: header}]
}

// unroll goes on while an edge leads back to the header. A constant condition, or a constant index out of range, leaves none.
func (t *translator) unroll(header *ssa.BasicBlock) {
	fr := t.frame
	blocks := slices.DeleteFunc(slices.Clone(fr.order), func(b *ssa.BasicBlock) bool { return !fr.isWithin(b, header) })
	t.scope, t.origin = fr.scopes[fr.outer[header]], origin{path: fr.path, block: header}
	t.keepLiveOuts(header, blocks)
	for iteration := 0; len(fr.incoming[header]) > 0; iteration++ {
		if iteration > maxUnrolled {
			t.refuse("%s of at most %d", choiceAdvice, maxUnrolled)
		}
		for _, b := range blocks {
			delete(fr.headers, b)
			for v := range valuesOf(b) {
				delete(fr.values, v)
			}
		}
		t.reachable(func() { t.translateBlock(header) })
		t.translateBlocks(blocks[1:])
	}
}

func valuesOf(b *ssa.BasicBlock) func(yield func(ssa.Value) bool) {
	return func(yield func(ssa.Value) bool) {
		for _, instr := range b.Instrs {
			if v, isValue := instr.(ssa.Value); isValue && !yield(v) {
				return
			}
		}
	}
}

func (t *translator) keepLiveOuts(header *ssa.BasicBlock, blocks []*ssa.BasicBlock) {
	fr := t.frame
	isOutside := func(user ssa.Instruction) bool { return !fr.isWithin(user.Block(), header) }
	for _, b := range blocks {
		for v := range valuesOf(b) {
			if !slices.ContainsFunc(*v.Referrers(), isOutside) {
				continue
			}
			kept, isKept := fr.liveOuts[v] // by a loop around this one, or by its last iteration
			if !isKept {
				kept.place = t.start(t.newLocal("a variable of the loop", t.shapeOf(v.Type()).size))
			}
			fr.liveOuts[v] = liveOut{header, kept.place}
		}
	}
}

// enterIteration is join, but keeps a constant that all the edges bring.
func (t *translator) enterIteration(header *ssa.BasicBlock, edges []edge, variables []merged) []value {
	fr := t.frame
	t.scope = fr.scopes[fr.outer[header]]
	fr.scopes[header] = t.scope
	values := slices.Clone(t.join(edges, variables))
	for i, v := range variables {
		first := edges[0].values[i]
		isConstant := v.shape.kind == scalarKind && first.number().Op == ir.Const
		if isConstant && !slices.ContainsFunc(edges, func(e edge) bool { return e.values[i].number() != first.number() }) {
			values[i] = first
		}
	}
	return values
}

// define gives an instruction its value.
func (t *translator) define(v ssa.Value, x value) {
	t.frame.values[v] = x
	if kept, isLiveOut := t.frame.liveOuts[v]; isLiveOut {
		t.at = cmp.Or(v.Pos(), t.at)
		t.store(kept.place, t.shapeOf(v.Type()), x)
	}
}
