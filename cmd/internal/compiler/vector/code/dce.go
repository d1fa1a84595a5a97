package code

import "slices"

// eliminateDeadCode drops what no effect needs, and so the regions that have nothing left.
//
//	w1 = add x y
//	ifany m                 →     store x
//	    w2 = mul w1 w1
//	store x
func (f *Func) eliminateDeadCode() {
	live := make([]bool, f.NumValues)
	var pending []*Value
	f.Body.walk(func(v *Value) {
		if v.Op.kind == effect {
			pending = append(pending, v)
		}
	})
	for len(pending) > 0 {
		v := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if v != nil && !live[v.ID] {
			live[v.ID] = true
			pending = append(append(pending, v.Region.Owner), v.Args...)
		}
	}
	isDead := func(v *Value) bool { return !live[v.ID] }
	f.Body.Values = slices.DeleteFunc(f.Body.Values, isDead)
	f.Body.walk(func(v *Value) {
		if v.Body != nil {
			v.Body.Values = slices.DeleteFunc(v.Body.Values, isDead)
			v.Body.Phis = slices.DeleteFunc(v.Body.Phis, isDead)
		}
	})
}
