package code

import "slices"

// Interleaving, or unroll-and-jam of the loop over the items. A kernel is mostly long chains that wait on
// themselves, so the loop may take two vectors at once, which then hide each other's waits.
//
//	a = mul x x                   a = mul x x;  a2 = mul x2 x2
//	ifany m                 →     ifany (m | m2)
//	    b = add a y                   b = add a y;  b2 = add a2 y2
//
// Each does what it would do alone, a step at a time, but they go through the regions together. So one may come where it
// has no active lane, which its masks make harmless. A region that is rare, or marked EachVector, is a part of a step instead.

// interleaver adds the second vector's instructions to a loop.
type interleaver struct {
	*Builder
	lanes int64
	// second has the counterpart of each value that the vectors do not share.
	second map[*Value]*Value
}

// Interleave makes a loop that has been closed do a second vector, whose items follow the first's. The
// loop has the first's places in place, and those of the second in next. It must step by both.
func (b *Builder) Interleave(loop *Region, place, next *Value, lanes int) {
	in := &interleaver{b, int64(lanes), map[*Value]*Value{place: next}}
	// The step that computes next is left as it is.
	start := slices.Index(loop.Values, next) + 1
	loop.Values = append(loop.Values[:start:start], in.forBoth(loop.Values[start:], loop)...)
}

func (in *interleaver) ofSecond(v *Value) *Value {
	if other := in.second[v]; other != nil {
		return other
	}
	return v
}

func (in *interleaver) takesOwn(v *Value) bool {
	return slices.ContainsFunc(v.Args, func(arg *Value) bool { return in.second[arg] != nil })
}

// steersBoth reports whether v is done once, for both vectors.
func steersBoth(v *Value) bool {
	switch v.Op {
	case Loop, IfSpent, Continue, NextItems, Yield:
		return true
	case IfAny, IfNone:
		return v.Imm != EachVector
	}
	return false
}

// forBoth gives the instructions of r for both vectors.
func (in *interleaver) forBoth(values []*Value, r *Region) (both []*Value) {
	for len(values) > 0 {
		first := values[0]
		if steersBoth(first) {
			both, values = append(both, in.steer(first, r)...), values[1:]
			continue
		}
		n := slices.IndexFunc(values, func(v *Value) bool { return v.step != first.step || steersBoth(v) })
		if n < 0 {
			n = len(values)
		}
		both = append(both, values[:n]...)
		both = append(both, in.forSecond(values[:n], r)...)
		values = values[n:]
	}
	return both
}

// steer takes both vectors through v's region, if it has one.
func (in *interleaver) steer(v *Value, r *Region) (both []*Value) {
	if v.Body == nil {
		return []*Value{v}
	}
	if in.takesOwn(v) {
		either := in.newValue(MaskOr, Immediates{}, []*Value{v.Args[0], in.second[v.Args[0]]}, r)
		both, v.Args = append(both, either), []*Value{either}
	}
	own := slices.DeleteFunc(slices.Clone(v.Body.Phis), func(phi *Value) bool { return phi.Uniform })
	for _, phi := range own {
		in.second[phi] = in.copyOf(phi, v.Body)
		v.Body.Phis = append(v.Body.Phis, in.second[phi])
	}
	v.Body.Values = in.forBoth(v.Body.Values, v.Body)
	for _, phi := range own { // whose arguments now have their counterparts
		in.second[phi].Args = in.argsOfSecond(phi)
	}
	return append(both, v)
}

// sharedMoves are the effects that need not be repeated for the second vector, if it shares their operands.
var sharedMoves = []*Op{PointAt, PointInFrame, AddBytes, AddWord, AddSigned, AddPair, AddElements}

// forSecond gives what the second vector needs of a step.
func (in *interleaver) forSecond(step []*Value, r *Region) (copies []*Value) {
	differs := func(v *Value) bool {
		return in.takesOwn(v) || v.Body != nil || v.Op.kind == effect && !slices.Contains(sharedMoves, v.Op)
	}
	if !slices.ContainsFunc(step, differs) {
		return nil
	}
	for _, v := range step {
		if v.Uniform || v.Op == MarkAhead || v.Op.kind == pure && !in.takesOwn(v) {
			continue
		}
		copies = append(copies, in.deepCopyOf(v, r))
		if v.Body != nil {
			for _, phi := range v.Body.Phis {
				if phi.Uniform { // the first vector's serves both, and a copy that nothing uses is dropped
					delete(in.second, phi)
				}
			}
		}
	}
	return copies
}

func (in *interleaver) argsOfSecond(v *Value) []*Value {
	args := make([]*Value, len(v.Args))
	for i, arg := range v.Args {
		args[i] = in.ofSecond(arg)
	}
	return args
}

func (in *interleaver) copyOf(v *Value, r *Region) *Value {
	other := in.newValue(v.Op, v.Imm, in.argsOfSecond(v), r)
	other.Class, other.Uniform = v.Class, v.Uniform
	switch v.Op {
	case AddItems:
		other.Imm[1] = v.Imm[0] * in.lanes
	case Fail:
		other.Imm[1] = in.lanes
	}
	return other
}

// deepCopyOf copies v's region too, which is no loop.
func (in *interleaver) deepCopyOf(v *Value, r *Region) *Value {
	if v.Op == Loop {
		panic("code: a loop in a region that each vector tests for itself")
	}
	other := in.copyOf(v, r)
	in.second[v] = other
	if v.Body == nil {
		return other
	}
	other.Body = &Region{Owner: other, depth: v.Body.depth, closed: true}
	for _, inner := range v.Body.Values {
		other.Body.Values = append(other.Body.Values, in.deepCopyOf(inner, other.Body))
	}
	for _, phi := range v.Body.Phis {
		other.Body.Phis = append(other.Body.Phis, in.deepCopyOf(phi, other.Body))
	}
	return other
}
