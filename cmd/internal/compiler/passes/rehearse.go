package passes

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// rehearsal runs a loop's iterations at compile time, on what is constant at its start.
type rehearsal struct {
	f     *ir.Func
	loop  *ir.Loop
	known map[*ir.Value]*ir.Value // constants, in the iteration in hand
	// carried has what each of the header's phis is in the next iteration, or nil where that is not constant.
	carried []*ir.Value
}

func rehearse(f *ir.Func, loop *ir.Loop) *rehearsal {
	r := &rehearsal{f: f, loop: loop}
	r.carry(func(previous *ir.Block) bool { return !loop.Has[previous] })
	return r
}

func (r *rehearsal) carry(comesFrom func(*ir.Block) bool) {
	r.carried = nil
	for _, phi := range r.loop.Header.Phis() {
		r.carried = append(r.carried, r.merge(phi, comesFrom))
	}
}

func (r *rehearsal) constant(v *ir.Value) *ir.Value {
	if v.Op == ir.Const {
		return v
	}
	return r.known[v]
}

func (r *rehearsal) merge(phi *ir.Value, comesFrom func(*ir.Block) bool) (common *ir.Value) {
	for i, previous := range phi.Block.Preds {
		if !comesFrom(previous) {
			continue
		}
		incoming := r.constant(phi.Args[i])
		if incoming == nil || common != nil && incoming != common {
			return nil
		}
		common = incoming
	}
	return common
}

// iterate does one iteration. It reports whether another may follow.
func (r *rehearsal) iterate() bool {
	header := r.loop.Header
	r.known = map[*ir.Value]*ir.Value{}
	for i, phi := range header.Phis() {
		r.known[phi] = r.carried[i]
	}
	reached := map[*ir.Block]bool{header: true}
	isReached := func(b *ir.Block) bool { return reached[b] && r.loop.Has[b] }
	for _, b := range r.loop.Blocks {
		if !reached[b] {
			continue
		}
		isInnerHeader := r.isInnerHeader(r.loop, b)
		for _, v := range b.Values {
			switch {
			case v.Op != ir.Phi:
				r.known[v] = r.evaluate(v)
			case b != header && !isInnerHeader:
				r.known[v] = r.merge(v, isReached)
			}
		}
		for i, next := range b.Succs {
			if b.Cond == nil || r.constant(b.Cond) != r.f.Const(ir.Bool, uint64(i)) {
				reached[next] = true
			}
		}
	}
	r.carry(isReached)
	return slices.ContainsFunc(header.Preds, isReached)
}

func (r *rehearsal) isInnerHeader(loop *ir.Loop, b *ir.Block) bool {
	return slices.ContainsFunc(loop.Inner, func(inner *ir.Loop) bool { return inner.Header == b || r.isInnerHeader(inner, b) })
}

func (r *rehearsal) evaluate(v *ir.Value) *ir.Value {
	switch {
	case v.Op == ir.Index:
		return r.constant(v.Args[0])
	case v.Op == ir.Select && r.constant(v.Args[0]) != nil:
		return r.constant(v.Args[2-r.constant(v.Args[0]).Imm])
	case !v.Op.IsArithmetic():
		return nil
	}
	trial := ir.Value{Op: v.Op, Type: v.Type}
	for _, arg := range v.Args {
		if r.constant(arg) == nil {
			return nil
		}
		trial.Args = append(trial.Args, r.constant(arg))
	}
	return r.f.Fold(&trial)
}

// isKnownExit reports whether b can leave the loop, and whether it does was known in the last iteration.
func (r *rehearsal) isKnownExit(b *ir.Block) bool {
	return b.Cond != nil && r.constant(b.Cond) != nil && (!r.loop.Has[b.Succs[0]] || !r.loop.Has[b.Succs[1]])
}

// trips is the most times that a loop's header can be entered, or 0 if that may be more than limit.
func trips(f *ir.Func, loop *ir.Loop, limit int) int {
	r := rehearse(f, loop)
	for n := 1; n <= limit; n++ {
		before := r.carried
		if !r.iterate() {
			return n
		}
		if slices.Equal(before, r.carried) || !slices.ContainsFunc(loop.Blocks, r.isKnownExit) {
			break
		}
	}
	return 0
}
