package passes

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// simulation runs a loop's iterations at compile time, on what is constant at its start.
// That gives a trip count for any loop that constants end, whatever its counter does.
type simulation struct {
	f     *ir.Func
	loop  *ir.Loop
	known map[*ir.Value]*ir.Value // constants, in the iteration in hand
	// carried has what each of the header's phis is in the next iteration, or nil where that is not constant.
	carried []*ir.Value
}

func simulate(f *ir.Func, loop *ir.Loop) *simulation {
	s := &simulation{f: f, loop: loop}
	s.carry(func(previous *ir.Block) bool { return !loop.Has[previous] })
	return s
}

func (s *simulation) carry(comesFrom func(*ir.Block) bool) {
	s.carried = nil
	for _, phi := range s.loop.Header.Phis() {
		s.carried = append(s.carried, s.merge(phi, comesFrom))
	}
}

func (s *simulation) constant(v *ir.Value) *ir.Value {
	if v.Op == ir.Const {
		return v
	}
	return s.known[v]
}

func (s *simulation) merge(phi *ir.Value, comesFrom func(*ir.Block) bool) (common *ir.Value) {
	for i, previous := range phi.Block.Preds {
		if !comesFrom(previous) {
			continue
		}
		incoming := s.constant(phi.Args[i])
		if incoming == nil || common != nil && incoming != common {
			return nil
		}
		common = incoming
	}
	return common
}

// iterate does one iteration. It reports whether another may follow.
func (s *simulation) iterate() bool {
	header := s.loop.Header
	s.known = map[*ir.Value]*ir.Value{}
	for i, phi := range header.Phis() {
		s.known[phi] = s.carried[i]
	}
	reached := map[*ir.Block]bool{header: true}
	isReached := func(b *ir.Block) bool { return reached[b] && s.loop.Has[b] }
	for _, b := range s.loop.Blocks {
		if !reached[b] {
			continue
		}
		isInnerHeader := s.isInnerHeader(s.loop, b)
		for _, v := range b.Values {
			switch {
			case v.Op != ir.Phi:
				s.known[v] = s.evaluate(v)
			case b != header && !isInnerHeader:
				s.known[v] = s.merge(v, isReached)
			}
		}
		for i, next := range b.Succs {
			if b.Cond == nil || s.constant(b.Cond) != s.f.Const(ir.Bool, uint64(i)) {
				reached[next] = true
			}
		}
	}
	s.carry(isReached)
	return slices.ContainsFunc(header.Preds, isReached)
}

func (s *simulation) isInnerHeader(loop *ir.Loop, b *ir.Block) bool {
	return slices.ContainsFunc(loop.Inner, func(inner *ir.Loop) bool { return inner.Header == b || s.isInnerHeader(inner, b) })
}

func (s *simulation) evaluate(v *ir.Value) *ir.Value {
	switch {
	case v.Op == ir.Index:
		return s.constant(v.Args[0])
	case v.Op == ir.Select && s.constant(v.Args[0]) != nil:
		return s.constant(v.Args[2-s.constant(v.Args[0]).Imm])
	case !v.Op.IsArithmetic():
		return nil
	}
	trial := ir.Value{Op: v.Op, Type: v.Type}
	for _, arg := range v.Args {
		if s.constant(arg) == nil {
			return nil
		}
		trial.Args = append(trial.Args, s.constant(arg))
	}
	return s.f.Fold(&trial)
}

// isKnownExit reports whether b can leave the loop, and whether it does was known in the last iteration.
func (s *simulation) isKnownExit(b *ir.Block) bool {
	return b.Cond != nil && s.constant(b.Cond) != nil && (!s.loop.Has[b.Succs[0]] || !s.loop.Has[b.Succs[1]])
}

// maxTripCount is the most times that a loop's header can be entered, or 0 if that may be more than limit.
func maxTripCount(f *ir.Func, loop *ir.Loop, limit int) int {
	s := simulate(f, loop)
	for n := 1; n <= limit; n++ {
		before := s.carried
		if !s.iterate() {
			return n
		}
		if slices.Equal(before, s.carried) || !slices.ContainsFunc(loop.Blocks, s.isKnownExit) {
			break
		}
	}
	return 0
}
