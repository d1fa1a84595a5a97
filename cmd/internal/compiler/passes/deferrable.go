package passes

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// DeferrableAtomics finds the atomic operations that may wait, and be combined with others of their kind in a private copy.
// That holds unless the item may itself use the cell in another way. A back end must also see that no other buffer overlaps theirs.
func DeferrableAtomics(f *ir.Func) map[*ir.Value]bool {
	uses := map[*ir.Memory][]cellUse{}
	for v := range f.Values {
		if v.Op.IsAccess() && v.Mem.Space == ir.Buffer {
			if use := useOf(v); !slices.Contains(uses[v.Mem], use) && len(uses[v.Mem]) <= maxCellUses {
				uses[v.Mem] = append(uses[v.Mem], use)
			}
		}
	}
	deferrable := map[*ir.Value]bool{}
	for v := range f.Values {
		if v.Op.IsAtomic() && v.Mem.Space == ir.Buffer && len(uses[v.Mem]) <= maxCellUses && !slices.ContainsFunc(uses[v.Mem], useOf(v).conflictsWith) {
			deferrable[v] = true
		}
	}
	return deferrable
}

// maxCellUses keeps the analysis linear.
const maxCellUses = 1024

// cellUse is an access as far as it is known: it starts at offset, plus any multiple of period.
type cellUse struct {
	op             ir.Op
	cell           ir.Cell
	offset, period int64
}

func useOf(access *ir.Value) cellUse {
	return cellUse{access.Op, access.Cell, access.Offset(), access.Args[0].Period()}
}

func (u cellUse) conflictsWith(other cellUse) bool {
	if u.op == other.op && u.cell == other.cell {
		return false
	}
	gap, period := other.offset-u.offset, ir.CommonPeriod(u.period, other.period)
	if period == 0 {
		return -other.cell.Size() < gap && gap < u.cell.Size()
	}
	gap &= period - 1
	return gap < u.cell.Size() || gap+other.cell.Size() > period
}
