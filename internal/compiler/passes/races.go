package passes

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/compiler/divergence"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/layout"
)

// guardRaces catches the commonest race: a store that is to the same element for every item, of a
// value that may differ between them. A Claim before it fails the run if two items come there.
//
//	v1 = load Count[0]            v1 = load Count[0]
//	v2 = add v1 1          →      v2 = add v1 1
//	store Count[0] v2             claim
//	                              store Count[0] v2
//
// It comes before loops are unrolled, so what is caught depends on the source and not on the optimizer.
func guardRaces(f *ir.Func) {
	fromItem := dependents(f, mayDifferByItem)
	warnOfUpdates(f, fromItem)
	candidates := storesToFixedPlaces(f, fromItem)
	if len(candidates) == 0 {
		return
	}
	// The operands alone do not tell all: a branch on an item's data may choose between constants.
	items := divergence.Analyse(f, mayDifferByItem)
	shared := map[*ir.Value]bool{}
	for _, store := range candidates {
		shared[store] = !items.VariesAt(store.Args[0], store.Block) && items.VariesAt(store.Args[1], store.Block)
	}
	var start []*ir.Value
	for _, b := range f.Blocks {
		start = append(start, addClaims(f, b, shared)...)
	}
	f.Blocks[0].Values = append(start, f.Blocks[0].Values...)
	promoteAll(f, 1)
}

// mayDifferByItem is true of the item's number, and of whatever is read from memory that can change.
func mayDifferByItem(v *ir.Value) bool {
	return v.Op == ir.Item || v.Op == ir.Sample || v.Op == ir.Load && !v.Mem.ReadOnly()
}

// storesToFixedPlaces lists the stores to buffers whose offsets have no operand that depends on the item, or on a loop around the store.
func storesToFixedPlaces(f *ir.Func, fromItem valueSet) (stores []*ir.Value) {
	outermost := map[*ir.Block]*ir.Loop{}
	for _, loop := range f.Flow().Loops() { // each comes after those inside it
		for _, b := range loop.Blocks {
			outermost[b] = loop
		}
	}
	changesInLoop := valueSet{}
	changesIn := func(loop *ir.Loop, v *ir.Value) bool { return changesInLoop[v] && outermost[v.Block] == loop }
	for v := range f.Values {
		loop := outermost[v.Block]
		if loop != nil && (v.Op == ir.Phi || slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return changesIn(loop, arg) })) {
			changesInLoop[v] = true
		}
		if v.Op == ir.Store && v.Mem.Space == ir.Buffer && !fromItem[v.Args[0]] && !changesIn(loop, v.Args[0]) {
			stores = append(stores, v)
		}
	}
	return stores
}

// addClaims gives each statement with a shared store one Claim. An item makes it only the first
// time that it comes there, which a flag of its own tells. The result sets those flags at the item's start.
func addClaims(f *ir.Func, b *ir.Block, shared valueSet) (start []*ir.Value) {
	old, claimed := b.Values, map[*ir.Statement]bool{}
	b.Values = nil
	for _, v := range old {
		if statement := f.Statements[v]; shared[v] && !claimed[statement] {
			claimed[statement] = true
			flag := f.NewMemory(ir.Memory{Space: ir.Local, Name: "unclaimed", Size: 1, Pos: v.Pos})
			access := func(op ir.Op, typ ir.Type, args ...*ir.Value) ir.Value {
				return ir.Value{Op: op, Type: typ, Cell: ir.Flag, Mem: flag, Args: append([]*ir.Value{f.Int(ir.I64, 0)}, args...), Pos: v.Pos}
			}
			set := f.NewValue(access(ir.Store, ir.Void, f.Bool(true)))
			set.Block, start = f.Blocks[0], append(start, set)

			isFirst := f.Append(b, access(ir.Load, ir.Bool))
			f.Append(b, ir.Value{Op: ir.Claim, Args: []*ir.Value{isFirst}, Imm: uint64(len(f.Sites)), Pos: v.Pos})
			f.Append(b, access(ir.Store, ir.Void, f.Bool(false)))
			f.Sites = append(f.Sites, fmt.Sprintf(raceCause, v.Mem.Name, statement.Site))
		}
		b.Values = append(b.Values, v)
	}
	return start
}

const (
	raceAdvice  = "update integers with sync/atomic, or give each item an element of its own and combine those with package reduce"
	raceCause   = "it races with a lower item, as both store to one element of %s at %s: " + raceAdvice
	raceWarning = "%s: warning: the index into %s comes from data, and if two items have the same one they race: " + raceAdvice +
		"; if they never do, spell the assignment out, as x[k] = x[k] + y"
)

// warnOfUpdates notes each += and its kin whose index comes from data, as in bins[b]++. Only a test can tell whether items meet there.
// Random numbers count as data, and so does a float that is cut to an integer.
func warnOfUpdates(f *ir.Func, fromItem valueSet) {
	fromData := dependents(f, func(v *ir.Value) bool {
		scatters := strings.HasPrefix(v.Pos.File, layout.Module+"/philox/") || v.Op == ir.FloatToSigned || v.Op == ir.FloatToUnsigned
		return v.Op == ir.Sample || v.Op == ir.Load && v.Mem.Space == ir.Buffer || scatters && fromItem[v]
	})
	for v := range f.Values {
		if statement := f.Statements[v]; statement != nil && statement.Update != "" && fromData[v.Args[0]] {
			f.Warnings = append(f.Warnings, fmt.Sprintf(raceWarning, statement.Update, v.Mem.Name))
		}
	}
}
