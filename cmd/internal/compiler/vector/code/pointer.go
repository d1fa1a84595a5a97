package code

import (
	"math"
	"slices"
)

// reusePointers drops the steps that would lead the pointer back to where it is, or to where it has been, but for
// a constant. So the loads of an unrolled loop over two rows find each address once. If the machine's
// accesses take any offset for nothing, the constant goes into them.
//
//	pointat X; addword k; addbytes 64; load           pointat X; addword k; keep0; load 64
//	pointat Y; addword k; load                  →     pointat Y; addword k; load
//	pointat X; addword k; addbytes 128; load          recall0; load 128
func (f *Func) reusePointers(offsetsAreFree bool) {
	f.Body.walk(func(v *Value) {
		if v.Body == nil {
			return
		}
		p := pointerState{f: f, region: v.Body, offsetsAreFree: offsetsAreFree}
		for rest := withWholeRoutes(v.Body.Values); len(rest) > 0; {
			rest = p.take(rest)
		}
		v.Body.Values = p.rewritten
	})
}

// route is the instructions that set the pointer: a PointAt or a PointInFrame, steps that vary, and perhaps an AddBytes.
type route struct {
	steps []*Value
	bytes int64
}

func startsRoute(v *Value) bool { return v.Op == PointAt || v.Op == PointInFrame }

func isVaryingStep(v *Value) bool {
	return slices.Contains([]*Op{AddItems, AddWord, AddSigned, AddPair, AddElements}, v.Op)
}

// withWholeRoutes moves the arithmetic that stands between the steps of a route to before it.
func withWholeRoutes(values []*Value) (ordered []*Value) {
	var steps, pending []*Value // the route in hand, and the arithmetic since its last step
	for _, v := range values {
		switch {
		case steps != nil && (isVaryingStep(v) || v.Op == AddBytes):
			ordered, pending, steps = append(ordered, pending...), nil, append(steps, v)
		case steps != nil && v.Op.kind == pure:
			pending = append(pending, v)
		case startsRoute(v):
			ordered, pending, steps = append(append(ordered, steps...), pending...), nil, []*Value{v}
		default:
			ordered, pending, steps = append(append(append(ordered, steps...), pending...), v), nil, nil
		}
	}
	return slices.Concat(ordered, steps, pending)
}

// routeAt reads the route that the values start with.
func routeAt(values []*Value) (r route, rest []*Value) {
	n := 1
	for n < len(values) && isVaryingStep(values[n]) {
		n++
	}
	if n < len(values) && values[n].Op == AddBytes {
		return route{values[:n], values[n].Imm[0]}, values[n+1:]
	}
	return route{steps: values[:n]}, values[n:]
}

func (r route) takes(steps []*Value) bool {
	return slices.EqualFunc(r.steps, steps, func(v, w *Value) bool {
		return v.Op == w.Op && v.Imm == w.Imm && slices.Equal(v.Args, w.Args)
	})
}

// losesPointers reports whether v may move the pointer, or leave the function for a while.
func losesPointers(v *Value) bool {
	return v.Op.kind == effect && v.Op != Prefetch && v.Op != Store || v.Body != nil
}

// pointerState is what is known at a place in a region.
type pointerState struct {
	f              *Func
	region         *Region
	offsetsAreFree bool

	rewritten []*Value
	at        route                      // where the pointer is, if that is known
	kept      [len(KeepPointer)][]*Value // the steps that led to each kept pointer
}

func (p *pointerState) emit(op *Op, a int64) {
	p.rewritten = append(p.rewritten, p.f.newValue(op, Immediates{a}, nil, p.region))
}

// take rewrites an instruction, or a whole route.
func (p *pointerState) take(values []*Value) (rest []*Value) {
	if v := values[0]; !startsRoute(v) {
		if losesPointers(v) {
			p.at = route{}
			clear(p.kept[:])
		}
		p.rewritten = append(p.rewritten, v)
		return values[1:]
	}
	r, rest := routeAt(values)
	switch slot := slices.IndexFunc(p.kept[:], r.takes); {
	case r.takes(p.at.steps):
	case slot >= 0:
		p.emit(RecallPointer[slot], 0)
		p.at = route{steps: r.steps}
	default:
		p.rewritten, p.at = append(p.rewritten, r.steps...), route{steps: r.steps}
		p.keepIfItRecurs(r, rest)
	}
	distance := r.bytes - p.at.bytes
	if distance == 0 || p.offsetsAreFree && displace(rest, distance) {
		return rest
	}
	p.emit(AddBytes, distance)
	p.at = r
	return rest
}

func (p *pointerState) keepIfItRecurs(r route, rest []*Value) {
	if len(r.steps) == 1 || !isResumed(r.steps, rest, false) {
		return
	}
	for slot, steps := range p.kept {
		if steps == nil || !isResumed(steps, rest, true) {
			p.emit(KeepPointer[slot], 0)
			p.kept[slot] = r.steps
			return
		}
	}
}

// isResumed reports whether the pointer soon comes back to those steps, after it has left them.
func isResumed(steps, values []*Value, hasLeft bool) bool {
	const soon = 16 // routes; a search of them all would be quadratic
	for routes := 0; len(values) > 0 && routes < soon; {
		if v := values[0]; !startsRoute(v) {
			if values = values[1:]; losesPointers(v) {
				return false
			}
			continue
		}
		var r route
		r, values = routeAt(values)
		if r.takes(steps) && hasLeft {
			return true
		}
		routes, hasLeft = routes+1, !r.takes(steps)
	}
	return false
}

// displace moves the accesses before the next route, and reports whether it could. It cannot where something else may use the pointer.
func displace(values []*Value, distance int64) bool {
	end := slices.IndexFunc(values, startsRoute)
	if end < 0 || max(distance, -distance) > math.MaxInt32/2 {
		return false
	}
	isAccess := func(v *Value) bool { return slices.Contains([]*Op{Load, LoadWord, LoadPair, Store, Prefetch}, v.Op) }
	if slices.ContainsFunc(values[:end], func(v *Value) bool { return !isAccess(v) && (v.Op.kind != pure || v.Body != nil) }) {
		return false
	}
	for _, v := range values[:end] {
		if isAccess(v) {
			v.Imm[0] += distance
		}
	}
	return true
}
