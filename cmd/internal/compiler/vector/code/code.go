// Package code is the vector back end's own form: operations on whole vectors, in
// static single assignment, within nested regions that are skipped or repeated.
package code

import (
	"fmt"
	"strings"
)

// Value is an instruction and its result.
type Value struct {
	ID    int
	Op    *Op
	Class Class
	Args  []*Value
	Imm   Immediates
	// Uniform means that it is the same for every item.
	Uniform bool
	Body    *Region // of a condition or a loop
	Region  *Region // that it is in, or whose phi it is

	name    string // that it had in the text that Parse read
	step    int    // see Builder.NextStep
	exitPhi *Value // the phi that stands for it after its region, if that was flattened
}

// Immediates are the numbers in an instruction.
type Immediates [4]int64

// Region is the instructions under a condition or in a loop, or the whole function.
type Region struct {
	Owner  *Value // nil for the function
	Values []*Value
	// Phis have two arguments, either of which is nil if it does not matter. The first is from before
	// the region. The second is from its end, or in a loop from its Continue.
	Phis []*Value
	// Latch is the region that ends in a loop's Continue.
	Latch *Region

	depth     int
	closed    bool
	flattened bool // see Builder.Flatten
}

// Parent is the region around r.
func (r *Region) Parent() *Region { return r.Owner.Region }

// IsLoop reports whether r can repeat.
func (r *Region) IsLoop() bool { return r.Owner != nil && r.Owner.Op == Loop }

// Continues reports whether r ends by starting another iteration.
func (r *Region) Continues() bool {
	return len(r.Values) > 0 && r.Values[len(r.Values)-1].Op == Continue
}

// walk visits the instructions in their order, each before its region.
func (r *Region) walk(visit func(*Value)) {
	for _, v := range r.Values {
		visit(v)
		if v.Body != nil {
			v.Body.walk(visit)
		}
	}
}

// Func is a kernel for one machine.
type Func struct {
	Body *Region
	// NumValues is more than any value's ID.
	NumValues int
	// FrameBytes is the room that its instructions use in the frame.
	FrameBytes int64
	// Routines are the regions that have been outlined.
	Routines []*Func
}

func (f *Func) newValue(op *Op, imm Immediates, args []*Value, r *Region) *Value {
	f.NumValues++
	return &Value{ID: f.NumValues - 1, Op: op, Class: op.Result, Args: args, Imm: imm, Region: r}
}

// add puts an instruction at the end of a region.
func (f *Func) add(r *Region, op *Op, imm Immediates, args ...*Value) *Value {
	v := f.newValue(op, imm, args, r)
	r.Values = append(r.Values, v)
	return v
}

// String is the function as text, which Parse reads back.
func (f *Func) String() string {
	var text strings.Builder
	f.Body.write(&text, "")
	for i, routine := range f.Routines {
		fmt.Fprintf(&text, "routine %d\n", i)
		routine.Body.write(&text, "\t")
	}
	return text.String()
}

func (r *Region) write(text *strings.Builder, indent string) {
	writePhis := func(phis []*Value, indent string) {
		for _, phi := range phis {
			fmt.Fprintf(text, "%s%s\n", indent, phi.describe())
		}
	}
	for _, v := range r.Values {
		fmt.Fprintf(text, "%s%s\n", indent, v.describe())
		switch {
		case v.Op == Loop:
			writePhis(v.Body.Phis, indent+"\t")
			v.Body.write(text, indent+"\t")
		case v.Body != nil:
			v.Body.write(text, indent+"\t")
			writePhis(v.Body.Phis, indent)
		}
	}
}

// String is the value as an operand.
func (v *Value) String() string {
	switch {
	case v == nil:
		return "_"
	case v.name != "":
		return v.name
	}
	return fmt.Sprint("w", v.ID)
}

func (v *Value) describe() string {
	var words []string
	if v.Class != NoResult {
		words = append(words, v.String(), "=")
	}
	words = append(words, v.Op.Name)
	for _, arg := range v.Args {
		words = append(words, arg.String())
	}
	for i, n := range v.Imm {
		if n != 0 {
			words = append(words, fmt.Sprintf("%c=%#x", 'a'+i, uint64(n)))
		}
	}
	return strings.Join(words, " ")
}
