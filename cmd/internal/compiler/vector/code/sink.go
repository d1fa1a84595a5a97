package code

import "slices"

// sink moves each pure value under the conditions that all its uses are under, but into no loop.
//
//	w1 = mul x y                  ifany m
//	ifany m                 →         w1 = mul x y
//	    store w1                      store w1
func (f *Func) sink() {
	s := sinker{usedIn: make([]*Region, f.NumValues), arrived: map[*Region][]*Value{}}
	s.visit(f.Body)
	for r, values := range s.arrived {
		slices.Reverse(values)
		r.Values = append(values, r.Values...)
	}
}

type sinker struct {
	usedIn  []*Region // by ID: the innermost that holds all uses so far
	arrived map[*Region][]*Value
}

func (s *sinker) use(v *Value, r *Region) {
	if v == nil {
		return
	}
	for other := s.usedIn[v.ID]; other != nil && other != r; {
		if other.depth > r.depth {
			other = other.Parent()
		} else {
			r = r.Parent()
		}
	}
	s.usedIn[v.ID] = r
}

// visit goes backward, so that it has seen a value's uses.
func (s *sinker) visit(r *Region) {
	end := r
	if r.IsLoop() {
		end = r.Latch
	}
	for _, phi := range r.Phis {
		s.use(phi.Args[0], r.Parent())
		s.use(phi.Args[1], end)
	}
	for _, v := range slices.Backward(r.Values) {
		switch {
		case v.Op.kind == pure:
			v.Region = deepestAllowed(r, s.usedIn[v.ID])
		case v.Body != nil && v.Body.isPure():
			for _, phi := range v.Body.Phis {
				s.use(v, s.usedIn[phi.ID])
			}
			v.Region = deepestAllowed(r, s.usedIn[v.ID])
		}
		if v.Body != nil {
			v.Body.depth = v.Region.depth + 1
			s.visit(v.Body)
		}
		if v.Region != r {
			s.arrived[v.Region] = append(s.arrived[v.Region], v)
		}
		for _, arg := range v.Args {
			s.use(arg, v.Region)
		}
	}
	r.Values = slices.DeleteFunc(r.Values, func(v *Value) bool { return v.Region != r })
}

// isPure reports whether r only computes its phis, and so may be moved like a value.
func (r *Region) isPure() bool {
	return !r.IsLoop() && r.Owner.Op != IfSpent && !slices.ContainsFunc(r.Values, func(v *Value) bool {
		return v.Op.kind != pure && (v.Body == nil || !v.Body.isPure())
	})
}

func deepestAllowed(home, usedIn *Region) *Region {
	allowed, r := usedIn, usedIn
	for ; r.depth > home.depth; r = r.Parent() {
		if r.IsLoop() || r.Owner.Op == IfAny && r.Owner.Imm == Usually {
			allowed = r.Parent()
		}
	}
	if r != home { // it is used after its loop
		return home
	}
	return allowed
}
