// Package frontend checks a kernel and turns it into IR.
//
// It runs the kernel's go/ssa form abstractly, entering each callee and leaving
// out the code behind constant conditions. A pointer, slice or function has a
// target that must be known here, and parts that are known only at run time.
// Arrays, structs and merged values all go through local memory, so the result
// has no phis: the pass mem2reg promotes that memory.
//
//	x := a.X.Data()               n = length X
//	x[i] *= 2               →     k = index i n "index out of range at k.go:9"
//	                              v = load X[4*k]
//	                              store X[4*k] (fmul v 2)
//
// go/ssa is not trusted on the order of evaluation: package load rewrites two constructs that it
// evaluates otherwise than Go, and order.go refuses a statement whose order Go leaves open.
package frontend

import (
	"fmt"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/cmd/internal/compiler/load"
	"github.com/lockstep/lockstep/cmd/internal/fromsource"
	"github.com/lockstep/lockstep/internal/kernelabi"
	"github.com/lockstep/lockstep/internal/kernelabi/layout"
)

// The limits that docs/kernel-language.md states.
const (
	MaxOperations  = 250_000 // after inlining
	MaxLocalBytes  = 32 << 10
	MaxSharedBytes = kernelabi.MaxSharedBytes
	MaxTableBytes  = 1 << 20
	maxCallDepth   = 100
)

// Kernel is a kernel as IR.
type Kernel struct {
	*ir.Func
	// Entry is its symbol in PTX, which has a hash of the arguments' layout.
	Entry string
	// Sources are what it came from.
	Sources load.Sources
	// Tables are those that it reads and that generated code can name.
	Tables []Table
	// Lists has the number of the first handle of each reduce.List among the arguments.
	Lists []int
}

// Translate gives the kernel's IR, or a *load.Refusal.
func Translate(program *load.Program, kernel *load.Kernel) (*Kernel, error) {
	known := &earlierTries{paths: map[origin]int{}, targets: map[slot]knownTarget{}, unrolled: map[origin]bool{}, sharing: newSharing()}
	for {
		targets, unrolled, sharing := len(known.targets), len(known.unrolled), known.sharing.size()
		result, err := translate(program, kernel, known)
		switch {
		case len(known.unrolled) > unrolled:
			clear(known.targets) // their regions will be numbered otherwise
			known.sharing = newSharing()
		case len(known.targets) == targets && known.sharing.size() == sharing:
			return result, err
		}
	}
}

func translate(program *load.Program, kernel *load.Kernel, known *earlierTries) (result *Kernel, err error) {
	t := &translator{
		earlierTries: known,
		program:      program,
		home:         kernel.Function.Pkg.Pkg,
		f:            &ir.Func{Name: kernel.Name, Statements: map[*ir.Value]*ir.Statement{}},
		scope:        &scope{},
		sites:        map[string]int{},
		regions:      map[origin]*region{},
		plans:        plans{},
		carriedBy:    map[*ir.Memory]origin{},
		callCounts:   map[*region]variable{},
		at:           kernel.Function.Pos(),
	}
	defer func() {
		// A refusal can come from any depth, and unwinds to here.
		switch cause := recover().(type) {
		case nil:
		case *load.Refusal:
			result, err = nil, cause
		default:
			panic(cause)
		}
	}()
	t.block = t.f.NewBlock()
	described := fromsource.Describe(kernel.Args)
	args := t.arguments(kernel, described)
	t.inline(kernel.Function, append(t.coordinates(kernel.Dimensions), args), nil, false)
	if t.oversized != nil {
		panic(t.oversized)
	}
	t.f.Order()
	sources, err := program.Sources(t.inlined)
	return &Kernel{t.f, layout.Entry(symbol(kernel.Name), described), sources, t.tables, t.lists}, err
}

// symbol spells a Go name with the characters that PTX allows.
func symbol(name string) (spelled string) {
	for _, r := range name {
		if r < 0x80 {
			spelled += string(r)
		} else {
			spelled += fmt.Sprintf("u%04X", r)
		}
	}
	return spelled
}

type translator struct {
	*earlierTries
	program *load.Program
	home    *types.Package
	f       *ir.Func
	block   *ir.Block // where code goes; nil where no item can come
	frame   *frame
	scope   *scope
	at      token.Pos // in the innermost frame
	pos     ir.Pos    // the same, or the nearest caller that is not in Go's library

	statement *ir.Statement // the last that stores to a buffer or a shared variable
	together  *together     // the call in hand, or nil
	// oversized refuses the first variable that is too large. It waits, since a later call of Together may show the variable to be shared.
	oversized *load.Refusal

	operations int
	origin     origin // of the regions that are made now
	regions    map[origin]*region
	shapes     typeutil.Map
	plans      plans
	carriedBy  map[*ir.Memory]origin // the loop of each variable that passes from one iteration to the next
	lists      []int                 // as in Kernel
	callCounts map[*region]variable  // of the item's calls of Append, by each list's staged records
	sites      map[string]int
	inlined    []token.Pos
	tables     []Table
	writes     []access // since the outermost call in progress began
}

// refuse ends the translation with a refusal at the place in hand.
func (t *translator) refuse(format string, args ...any) {
	t.raise(t.program.Refuse(t.at, format, args...))
}

func (t *translator) raise(refusal *load.Refusal) { panic(t.withCalls(refusal)) }

// withCalls adds the calls that have led to the place in hand.
func (t *translator) withCalls(refusal *load.Refusal) *load.Refusal {
	for fr := t.frame; fr != nil; fr = fr.caller {
		if fr.function.Syntax() != nil { // wrappers are not the user's
			refusal.Calls = append(refusal.Calls, load.Call{Callee: t.nameOf(fr.function), Position: t.program.Fset.Position(fr.calledAt)})
		}
	}
	return refusal
}

// moveTo notes the source position of the code that comes next, if it has one.
func (t *translator) moveTo(pos token.Pos) {
	if !pos.IsValid() {
		return
	}
	t.at = pos
	if file := t.program.FileName(pos); file != "" {
		position := t.program.Fset.PositionFor(pos, false)
		t.pos = ir.Pos{File: file, Line: position.Line, Column: position.Column}
	}
}

// count keeps the time and memory that a kernel can take within bounds.
func (t *translator) count() {
	t.operations++
	if t.operations <= MaxOperations {
		return
	}
	for t.frame.caller != nil {
		t.at, t.frame = t.frame.calledAt, t.frame.caller
	}
	t.refuse("the kernel has more than %d operations once its calls are inlined: call in a loop rather than many times, or split the kernel", MaxOperations)
}
