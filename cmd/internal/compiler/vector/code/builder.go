package code

import "slices"

// Builder writes a function from start to end. It computes a pure value only once, which is value
// numbering, and before each loop in which it would not change, which is loop-invariant code motion.
type Builder struct {
	f        Func
	open     []*level
	computed map[expression]*Value
	step     int
	ahead    []aheadLines
}

// level is a region that is being written.
type level struct {
	*Region
	changed []*Variable // in a loop, those that it carries come first
	before  map[*Variable]*Value
}

type expression struct {
	op   *Op
	args [3]*Value
	imm  Immediates
}

// Variable may be set again. The builder makes its phis.
type Variable struct {
	// Value is what it holds here, or nil if it has not been set.
	Value   *Value
	Class   Class
	Uniform bool
}

// NewBuilder starts a function.
func NewBuilder() *Builder {
	body := &Region{}
	return &Builder{f: Func{Body: body}, open: []*level{{Region: body, before: map[*Variable]*Value{}}}, computed: map[expression]*Value{}}
}

func (b *Builder) newValue(op *Op, imm Immediates, args []*Value, r *Region) *Value {
	v := b.f.newValue(op, imm, args, r)
	v.step = b.step
	return v
}

// NextStep marks a place where nothing is held in the pointer, or in the frame's room for passing use.
func (b *Builder) NextStep() { b.step++ }

func (b *Builder) innermost() *level { return b.open[len(b.open)-1] }

// Emit adds an instruction.
func (b *Builder) Emit(op *Op, imm Immediates, args ...*Value) *Value {
	args = b.allVisible(args)
	key, r := expression{op: op, imm: imm}, b.innermost().Region
	if op.kind == pure {
		copy(key.args[:], args)
		if op.Commutes && args[0].ID > args[1].ID {
			key.args[0], key.args[1] = args[1], args[0]
		}
		if earlier := b.computed[key]; earlier != nil && !earlier.Region.closed {
			return earlier
		}
		r = b.outsideLoops(args)
	}
	v := b.newValue(op, imm, args, r)
	r.Values = append(r.Values, v)
	if op.kind == pure {
		b.computed[key] = v
		v.Uniform = op != FrameVector && !slices.ContainsFunc(args, func(arg *Value) bool { return !arg.Uniform })
	}
	return v
}

// outsideLoops is the region for a pure value. A region's owner joins its parent
// only when it is closed, so what is added to that meanwhile comes before it.
func (b *Builder) outsideLoops(args []*Value) *Region {
	depth := 0
	for _, arg := range args {
		r := arg.Region
		for r.closed {
			r = r.Parent()
		}
		depth = max(depth, r.depth)
	}
	for depth+1 < len(b.open) && !b.open[depth+1].IsLoop() {
		depth++
	}
	return b.open[depth].Region
}

// IsInvariant reports whether v is computed once for a call.
func (b *Builder) IsInvariant(v *Value) bool {
	for r := v.Region; r != b.f.Body; r = r.Parent() {
		if r.closed || r.IsLoop() {
			return false
		}
	}
	return true
}

// Set changes a variable. In a loop that does not carry it, the change is lost at the Continue.
func (b *Builder) Set(variable *Variable, v *Value) {
	l := b.innermost()
	if _, noted := l.before[variable]; !noted {
		l.before[variable] = b.visible(variable.Value)
		l.changed = append(l.changed, variable)
	}
	variable.Value = b.visible(v)
}

// Depth is the number of regions that are open, for CloseTo.
func (b *Builder) Depth() int { return len(b.open) }

// IsOutside reports whether v is computed before the region that was opened at a depth, and is still open.
func (b *Builder) IsOutside(depth int, v *Value) bool {
	return !v.Region.closed && v.Region.depth < depth
}

// Before has write add instructions just before such a region. It may open none itself.
func (b *Builder) Before(depth int, write func()) {
	open := b.open
	b.open = open[:depth]
	write()
	b.open = open
}

func (b *Builder) openRegion(op *Op, imm Immediates, args []*Value) *Region {
	owner := b.newValue(op, imm, b.allVisible(args), b.innermost().Region)
	owner.Class, owner.Body = NoResult, &Region{Owner: owner, depth: len(b.open)}
	b.open = append(b.open, &level{Region: owner.Body, before: map[*Variable]*Value{}})
	return owner.Body
}

// If opens a region under a condition.
func (b *Builder) If(condition *Op, imm Immediates, args ...*Value) {
	b.openRegion(condition, imm, args)
}

// Loop opens a loop, whose iterations pass the variables on.
func (b *Builder) Loop(carried []*Variable) *Region {
	r := b.openRegion(Loop, Immediates{}, nil)
	for _, variable := range carried {
		b.Set(variable, b.phi(r, variable, b.visible(variable.Value), nil))
	}
	return r
}

func (b *Builder) phi(r *Region, variable *Variable, before, after *Value) *Value {
	phi := b.newValue(Phi, Immediates{}, []*Value{before, after}, r)
	phi.Class, phi.Uniform = variable.Class, variable.Uniform
	r.Phis = append(r.Phis, phi)
	return phi
}

// Continue starts the innermost loop again. Nothing follows it in its region, and a loop has just one.
func (b *Builder) Continue() {
	depth := len(b.open) - 1
	for !b.open[depth].IsLoop() {
		depth--
	}
	loop := b.open[depth]
	loop.Latch = b.innermost().Region
	for i, phi := range loop.Phis {
		phi.Args[1] = loop.changed[i].Value
	}
	b.Emit(Continue, Immediates{})
}

// CloseTo ends the regions that have been opened since Depth gave depth.
func (b *Builder) CloseTo(depth int) {
	for len(b.open) > depth {
		l := b.innermost()
		b.open, l.closed = b.open[:len(b.open)-1], true
		parent := b.innermost()
		parent.Values = append(parent.Values, l.Owner)
		for _, variable := range l.changed {
			before, after := l.before[variable], variable.Value
			switch {
			case l.Continues():
				after = before
			case !l.IsLoop() && after != before:
				after = b.phi(l.Region, variable, before, after)
			}
			variable.Value = before
			b.Set(variable, after)
		}
	}
}

// Finish runs the passes of this package, and gives the function. Its instructions use so many bytes of the frame.
func (b *Builder) Finish(machine *Machine, frameBytes int64) *Func {
	b.CloseTo(1)
	b.f.FrameBytes = frameBytes
	b.f.eliminateDeadCode()
	b.f.sink()
	b.f.outline(machine.Bytes())
	b.f.eliminateDeadCode() // the constants that only routines need
	b.f.reusePointers(machine.OffsetsAreFree)
	b.f.schedule(len(machine.Registers[Vector]) / 2)
	for _, lines := range b.ahead {
		b.spreadPrefetches(lines)
	}
	return &b.f
}
