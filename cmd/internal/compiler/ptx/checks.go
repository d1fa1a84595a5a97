package ptx

import (
	"fmt"
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

// Deferred checks. The driver moves no load above a branch, so with a branch for each check the loads would wait for one
// another. Instead a load is skipped if a check that it depends on has failed, and one branch serves a whole run of checks.
//
//	if j >= n { fail 1 }                 okJ = j < n;  if !okJ { site = min(site, 1) }
//	a = load X[j]                →       okK = k < n;  if !okK { site = min(site, 2) }
//	if k >= n { fail 2 }                 if okJ { a = load X[j] };  if okK { b = load X[k] }
//	b = load X[k]                        if site != none { fail site }
//
// The run ends before anything is stored. Above a site's own bits is its place in the run, so the first that fails is named.
const (
	siteBits    = kernelabi.SiteBits
	noSite      = -1
	maxDeferred = 64
)

// deferral is the run of checks in hand.
type deferral struct {
	checks int
	site   string // the register of the first that has failed
	// passed has, for each instruction of the run, the predicate that says that the checks which it depends on have passed.
	// It is nil outside a run.
	passed map[*ir.Value]string
}

func endsDeferral(v *ir.Value) bool { return v.Op.HasEffect() && v.Op != ir.Index }

// settleOrDefer is called before each instruction, with those that are left of its block.
func (k *kernel) settleOrDefer(values []*ir.Value) {
	v := values[0]
	if endsDeferral(v) || k.deferred.checks == maxDeferred {
		k.settle()
	}
	if k.deferred.passed == nil && v.Op == ir.Index {
		next := slices.IndexFunc(values[1:], func(v *ir.Value) bool { return v.Op.HasEffect() })
		if next >= 0 && values[1+next].Op == ir.Index {
			k.deferred = deferral{site: k.compute(ir.I32, "mov.u32", fmt.Sprint(noSite)), passed: map[*ir.Value]string{}}
		}
	}
	if k.deferred.passed != nil {
		for _, arg := range v.Args {
			k.deferred.passed[v] = k.both(k.deferred.passed[v], k.deferred.passed[arg])
		}
	}
}

// both takes "" for a predicate that always holds.
func (k *kernel) both(p, q string) string {
	switch {
	case p == "" || p == q:
		return q
	case q == "":
		return p
	}
	return k.compute(ir.Bool, "and.pred", p, q)
}

func (k *kernel) settle() {
	if k.deferred.passed != nil {
		k.failIf(k.compute(ir.Bool, "setp.ne.s32", k.deferred.site, fmt.Sprint(noSite)), k.deferred.site)
		k.deferred = deferral{}
	}
}

func (k *kernel) writeIndex(v *ir.Value) {
	width, x, y := k.compared(v, 0, math.MaxUint32)
	isInRange := k.compute(ir.Bool, "setp.lt.u"+width, x, y)
	if run := &k.deferred; run.passed != nil {
		k.emitIf("!"+isInRange, "min.u32", run.site, run.site, fmt.Sprint(uint64(run.checks)<<siteBits|v.Imm))
		run.passed[v] = k.both(run.passed[v], isInRange)
		run.checks++
	} else {
		k.failIf("!"+isInRange, fmt.Sprint(v.Imm))
	}
	k.emit(move(v.Type), k.operand(v), k.operand(v.Args[0]))
}

// load emits one that may have to be skipped. Its registers are then set first, or the driver would keep their old values.
func (k *kernel) load(v *ir.Value, instruction string, t ir.Type, place string, registers ...string) {
	passed := k.deferred.passed[v]
	for _, register := range registers {
		if passed != "" {
			k.emit(move(t), register, literal(t, 0))
		}
	}
	if len(registers) > 1 {
		registers = []string{braced(registers)}
	}
	k.emitIf(passed, instruction, registers[0], place)
}
