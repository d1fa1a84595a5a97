package code

// Flatten ends the regions that have been opened since Depth gave depth, as CloseTo does, but their values
// stay usable. The caller must use them only on a path that came through all those regions.
//
//	if a { x = …; if b { y = …; «here» } }   becomes   if a { x = …; if b { y = … } }; «here»
func (b *Builder) Flatten(depth int) {
	for _, l := range b.open[depth:] {
		l.flattened = true
	}
	b.CloseTo(depth)
}

// visible gives v as it is known here. Out of each flattened region it is led by a phi, which is made on first use.
func (b *Builder) visible(v *Value) *Value {
	if v == nil {
		return nil
	}
	for v.exitPhi != nil {
		v = v.exitPhi
	}
	r := v.Region
	if v.Op == Phi && !r.IsLoop() { // it comes after its region
		r = r.Parent()
	}
	for ; r.closed; r = r.Parent() {
		if r.flattened {
			v.exitPhi = b.phi(r, &Variable{Class: v.Class, Uniform: v.Uniform}, nil, v)
			v = v.exitPhi
		}
	}
	return v
}

func (b *Builder) allVisible(values []*Value) []*Value {
	known := make([]*Value, len(values))
	for i, v := range values {
		known[i] = b.visible(v)
	}
	return known
}
