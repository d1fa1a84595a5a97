package code

import "slices"

// reusePointers drops the steps that would lead the pointer back to where it is, but for a constant.
// So the loads of an unrolled loop over a row find their address once.
//
//	pointat X; addword k; addbytes 64; load           pointat X; addword k; addbytes 64; load
//	pointat X; addword k; addbytes 128; load    →     addbytes 64; load
func (f *Func) reusePointers() {
	f.Body.walk(func(v *Value) {
		if v.Body != nil {
			v.Body.Values = withPointersReused(v.Body.Values)
		}
	})
}

// route is the instructions that set the pointer: a PointAt or a PointInFrame, steps that vary, and perhaps an AddBytes.
type route struct {
	steps    []*Value
	constant *Value
}

// routeAt reads the route that the values start with.
func routeAt(values []*Value) (r route, rest []*Value) {
	n := 1
	for n < len(values) && slices.Contains([]*Op{AddItems, AddWord, AddSigned, AddPair, AddElements}, values[n].Op) {
		n++
	}
	if n < len(values) && values[n].Op == AddBytes {
		return route{values[:n], values[n]}, values[n+1:]
	}
	return route{steps: values[:n]}, values[n:]
}

func withPointersReused(values []*Value) (kept []*Value) {
	var taken []*Value // the steps that led to the pointer, if they are known
	var bytes int64    // that it has gone past those
	for len(values) > 0 {
		if v := values[0]; v.Op != PointAt && v.Op != PointInFrame {
			if v.Op.kind == effect && v.Op != Prefetch || v.Body != nil {
				taken = nil
			}
			kept, values = append(kept, v), values[1:]
			continue
		}
		var r route
		r, values = routeAt(values)
		if r.constant == nil || !slices.EqualFunc(r.steps, taken, areAlike) {
			kept, taken, bytes = append(kept, r.steps...), r.steps, 0
		}
		if r.constant != nil {
			r.constant.Imm[0], bytes = r.constant.Imm[0]-bytes, r.constant.Imm[0]
			kept = append(kept, r.constant)
		}
	}
	return kept
}

func areAlike(v, w *Value) bool {
	return v.Op == w.Op && v.Imm == w.Imm && slices.Equal(v.Args, w.Args)
}
