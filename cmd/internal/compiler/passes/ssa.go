package passes

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// This is the construction of SSA form for mem2reg, after Cytron, Ferrante, Rosen, Wegman and Zadeck.
//
//	if c { store v a } else { store v b }     →     if c {} else {}
//	x = load v                                      x = phi a b

// localCell is a scalar within a local.
type localCell struct {
	memory *ir.Memory
	offset int64
	cell   ir.Cell
}

// renamer replaces the loads and stores of cells by values. It makes a phi only
// when a load asks for it, and only in the iterated dominance frontier of the stores.
type renamer struct {
	f             *ir.Func
	flow          *ir.Flow
	frontiers     map[*ir.Block][]*ir.Block
	definitionsOf map[localCell]*definitions
	phis          map[*ir.Block][]*ir.Value
	unfilled      []unfilledPhi
}

// definitions are what one cell holds in each block.
type definitions struct {
	typ           ir.Type
	pos           ir.Pos
	isSmall       bool // which its loads say, if it is the slot of one value
	storing       []*ir.Block
	atEnd, atHead map[*ir.Block]*ir.Value
	needsPhi      map[*ir.Block]bool
}

type unfilledPhi struct {
	phi         *ir.Value
	definitions *definitions
}

func buildSSA(f *ir.Func, cells map[*ir.Value]localCell) {
	r := renamer{f: f, flow: f.Flow(), definitionsOf: map[localCell]*definitions{}, phis: map[*ir.Block][]*ir.Value{}}
	r.findFrontiers()
	var exposed []*ir.Value // the loads that no store in their block comes before
	for v := range f.Values {
		if cell, ok := cells[v]; ok && !r.record(v, cell) {
			exposed = append(exposed, v)
		}
	}
	for _, load := range exposed {
		load.ReplaceWith(r.atHead(r.definitionsOf[cells[load]], load.Block))
	}
	for ; len(r.unfilled) > 0; r.unfilled = r.unfilled[1:] {
		phi, h := r.unfilled[0].phi, r.unfilled[0].definitions
		for _, previous := range phi.Block.Preds {
			phi.Args = append(phi.Args, r.atEnd(h, previous))
		}
	}
	for _, b := range f.Blocks {
		b.Values = slices.Concat(r.phis[b], slices.DeleteFunc(b.Values, func(v *ir.Value) bool {
			_, isPromoted := cells[v]
			return isPromoted
		}))
	}
	f.ElideCopies()
}

func (r *renamer) findFrontiers() {
	r.frontiers = map[*ir.Block][]*ir.Block{}
	for _, join := range r.f.Blocks {
		for _, b := range join.Preds {
			for ; b != r.flow.Parent(join); b = r.flow.Parent(b) {
				if known := r.frontiers[b]; len(known) > 0 && known[len(known)-1] == join {
					break
				}
				r.frontiers[b] = append(r.frontiers[b], join)
			}
		}
	}
}

// record notes a store, or answers a load from its own block. It reports false if it cannot.
func (r *renamer) record(v *ir.Value, cell localCell) bool {
	h := r.definitionsOf[cell]
	if h == nil {
		h = &definitions{typ: cell.cell.Type(), pos: cell.memory.Pos, atEnd: map[*ir.Block]*ir.Value{}}
		r.definitionsOf[cell] = h
	}
	h.isSmall = h.isSmall || v.Small
	held := h.atEnd[v.Block]
	switch {
	case v.Op == ir.Store:
		if held == nil {
			h.storing = append(h.storing, v.Block)
		}
		h.atEnd[v.Block] = v.Args[1]
	case held == nil:
		return false
	default:
		v.ReplaceWith(held)
	}
	return true
}

func (r *renamer) findPhis(h *definitions) {
	h.atHead, h.needsPhi = map[*ir.Block]*ir.Value{}, map[*ir.Block]bool{}
	for pending := slices.Clone(h.storing); len(pending) > 0; pending = pending[1:] {
		for _, join := range r.frontiers[pending[0]] {
			if !h.needsPhi[join] {
				h.needsPhi[join] = true
				pending = append(pending, join)
			}
		}
	}
}

func (r *renamer) atEnd(h *definitions, b *ir.Block) *ir.Value {
	if stored := h.atEnd[b]; stored != nil {
		return stored
	}
	return r.atHead(h, b)
}

func (r *renamer) atHead(h *definitions, b *ir.Block) *ir.Value {
	if h.needsPhi == nil {
		r.findPhis(h)
	}
	switch {
	case h.atHead[b] != nil:
	case h.needsPhi[b]:
		phi := r.f.NewValue(ir.Value{Op: ir.Phi, Type: h.typ, Pos: h.pos, Small: h.isSmall})
		phi.Block, h.atHead[b] = b, phi
		r.phis[b] = append(r.phis[b], phi)
		r.unfilled = append(r.unfilled, unfilledPhi{phi, h})
	case r.flow.Parent(b) == nil:
		h.atHead[b] = r.f.Const(h.typ, 0) // on a path where it is never used
	default:
		h.atHead[b] = r.atEnd(h, r.flow.Parent(b))
	}
	return h.atHead[b]
}
