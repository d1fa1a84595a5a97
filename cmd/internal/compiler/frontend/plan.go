package frontend

import (
	"slices"

	"golang.org/x/tools/go/ssa"
)

// plan is the order and the loops of a function's blocks.
type plan struct {
	order []*ssa.BasicBlock // reverse postorder
	// innermost is the header of the innermost loop that a block is in. A header is in its own loop.
	innermost map[*ssa.BasicBlock]*ssa.BasicBlock
	outer     map[*ssa.BasicBlock]*ssa.BasicBlock // the header of the loop around a header's
}

type plans map[*ssa.Function]*plan

func newPlan(function *ssa.Function) *plan {
	p := &plan{innermost: map[*ssa.BasicBlock]*ssa.BasicBlock{}, outer: map[*ssa.BasicBlock]*ssa.BasicBlock{}}
	seen := map[*ssa.BasicBlock]bool{}
	var visit func(*ssa.BasicBlock)
	visit = func(b *ssa.BasicBlock) {
		seen[b] = true
		for _, next := range slices.Backward(b.Succs) {
			if !seen[next] {
				visit(next)
			}
		}
		p.order = append(p.order, b)
	}
	visit(function.Blocks[0])
	slices.Reverse(p.order)
	for _, header := range p.order { // outer loops come first
		for _, previous := range header.Preds {
			if header.Dominates(previous) {
				p.addLoop(header, previous)
			}
		}
	}
	return p
}

// addLoop marks the blocks from which latch is reached without passing header.
func (p *plan) addLoop(header, latch *ssa.BasicBlock) {
	if !p.isHeader(header) {
		p.outer[header], p.innermost[header] = p.innermost[header], header
	}
	for pending := []*ssa.BasicBlock{latch}; len(pending) > 0; pending = pending[1:] {
		if b := pending[0]; p.innermost[b] != header {
			p.innermost[b] = header
			pending = append(pending, b.Preds...)
		}
	}
}

func (p *plan) isHeader(b *ssa.BasicBlock) bool { return p.innermost[b] == b }

// isWithin reports whether b is in the loop with that header.
func (p *plan) isWithin(b, header *ssa.BasicBlock) bool {
	around := p.innermost[b]
	for around != nil && around != header {
		around = p.outer[around]
	}
	return around == header
}
