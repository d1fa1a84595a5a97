package code

import "slices"

// Outlining. A cold region is seldom run, but each copy of the loop over the items has its own, and so has each inlined call.
// Regions that do the same to different values become one routine, whose operands and results pass through the frame.
//
//	ifrarely m cold                 ifrarely m cold             routine 0:
//	    y = a long formula of x         writeframe x                x = readframe
//	...                       →         call 0                      y = a long formula of x
//	ifrarely m2 cold                    y = readframe               writeframe y
//	    y2 = the same of x2         ... and likewise for m2

// outliner copies one region into a function of its own.
type outliner struct {
	routine *Func
	copies  map[*Value]*Value
	// inputs are the values from before the region that it uses, in the order of their places in the frame.
	inputs []*Value
	// outputs are those of the region's phis that it sets.
	outputs []*Value
	// start is where those places begin, and step is the size of one.
	start, step int64
	size        int
}

// outline gives the places for operands and results from the end of the frame on.
func (f *Func) outline(vectorBytes int64) {
	alike := map[string][]*Region{}
	outlined := map[*Region]*outliner{}
	var texts []string // in the order of their first regions
	f.Body.eachCold(func(r *Region) {
		o := newOutliner(r, f.FrameBytes, vectorBytes)
		if !o.isWorthACall() {
			return
		}
		text := o.routine.String()
		if alike[text] == nil {
			texts = append(texts, text)
		}
		alike[text], outlined[r] = append(alike[text], r), o
	})
	for _, text := range texts {
		regions := alike[text]
		if len(regions) == 1 {
			continue
		}
		for _, r := range regions {
			outlined[r].replaceByCall(f, r, len(f.Routines))
		}
		first := outlined[regions[0]]
		f.Routines = append(f.Routines, first.routine)
		f.FrameBytes = max(f.FrameBytes, first.placeOf(len(first.inputs)+len(first.outputs)))
	}
}

// eachCold visits the outermost cold regions that a routine could do.
func (r *Region) eachCold(visit func(*Region)) {
	for _, v := range r.Values {
		switch {
		case v.Op == IfRarely && v.Imm == Cold && v.Body.isSelfContained():
			visit(v.Body)
		case v.Body != nil:
			v.Body.eachCold(visit)
		}
	}
}

// isSelfContained reports whether r always runs to its end: it neither returns to Go nor repeats a loop.
func (r *Region) isSelfContained() bool {
	return !slices.ContainsFunc(r.Values, func(v *Value) bool {
		return v.Op == Yield || v.Op == Continue || v.Op == Loop || v.Body != nil && !v.Body.isSelfContained()
	})
}

func newOutliner(r *Region, start, step int64) *outliner {
	o := &outliner{routine: &Func{Body: &Region{}}, copies: map[*Value]*Value{}, start: start, step: step}
	body := o.routine.Body
	o.copyValues(r, body)
	var results []*Value
	for _, phi := range r.Phis {
		if phi.Args[1] != nil {
			o.outputs, results = append(o.outputs, phi), append(results, o.operand(phi.Args[1]))
		}
	}
	for i, result := range results {
		o.routine.add(body, WriteFrameOf[result.Class], Immediates{o.placeOf(len(o.inputs) + i)}, result)
	}
	return o
}

func (o *outliner) placeOf(i int) int64 { return o.start + int64(i)*o.step }

// isWorthACall allows for a load before each operand is passed, and a move after each result has come back.
func (o *outliner) isWorthACall() bool { return o.size > 2*(len(o.inputs)+len(o.outputs)+1) }

func (o *outliner) copyValues(from, to *Region) {
	for _, v := range from.Values {
		o.size++
		copied := o.routine.newValue(v.Op, v.Imm, o.operands(v), to)
		copied.Class, o.copies[v] = v.Class, copied
		if v.Body != nil {
			copied.Body = &Region{Owner: copied, depth: to.depth + 1}
			o.copyValues(v.Body, copied.Body)
			for _, phi := range v.Body.Phis {
				o.copies[phi] = o.routine.newValue(Phi, Immediates{}, o.operands(phi), copied.Body)
				o.copies[phi].Class = phi.Class
				copied.Body.Phis = append(copied.Body.Phis, o.copies[phi])
			}
		}
		to.Values = append(to.Values, copied) // after what its region needs from outside
	}
}

func (o *outliner) operands(v *Value) (args []*Value) {
	for _, arg := range v.Args {
		args = append(args, o.operand(arg))
	}
	return args
}

// operand gives a value of the region, or brings one in from outside. A constant is made again rather than passed.
func (o *outliner) operand(v *Value) *Value {
	switch {
	case v == nil || o.copies[v] != nil:
	case v.Op.kind == pure && len(v.Args) == 0:
		o.copies[v] = o.routine.add(o.routine.Body, v.Op, v.Imm)
	default:
		o.copies[v] = o.routine.add(o.routine.Body, ReadFrameOf[v.Class], Immediates{o.placeOf(len(o.inputs))})
		o.inputs = append(o.inputs, v)
	}
	return o.copies[v]
}

func (o *outliner) replaceByCall(f *Func, r *Region, routine int) {
	r.Values = nil
	for i, input := range o.inputs {
		f.add(r, WriteFrameOf[input.Class], Immediates{o.placeOf(i)}, input)
	}
	f.add(r, Call, Immediates{int64(routine)})
	for i, phi := range o.outputs {
		phi.Args[1] = f.add(r, ReadFrameOf[phi.Class], Immediates{o.placeOf(len(o.inputs) + i)})
	}
}
