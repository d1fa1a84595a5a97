package ir

// Tabulation evaluates the integers that depend only on one small number, such as a member's or a lane's, for each that it can be.
type Tabulation struct {
	source Op // Member or Lane, whose Imm is the count
	known  map[*Value][]uint64
}

// NewTabulation is for the results of one operation.
func NewTabulation(source Op) *Tabulation { return &Tabulation{source, map[*Value][]uint64{}} }

// Of gives a value's bits for each of those numbers, or nil if it depends on anything else. A constant has one entry.
// Like the instruction itself, an Index gives its operand. So an entry means nothing where a check would have failed.
func (t *Tabulation) Of(v *Value) []uint64 {
	table, isKnown := t.known[v]
	if !isKnown {
		table = t.compute(v)
		t.known[v] = table
	}
	return table
}

func (t *Tabulation) compute(v *Value) (table []uint64) {
	switch {
	case v.Type.IsFloat():
		return nil
	case v.Op == Const:
		return []uint64{v.Imm}
	case v.Op == t.source:
		for n := range v.Imm {
			table = append(table, n)
		}
		return table
	case v.Op == Index:
		return t.Of(v.Args[0])
	case !v.Op.IsArithmetic() || v.Op.IsDivision() && (v.Args[1].Op != Const || v.Args[1].IsConst(0)):
		return nil
	}
	operands, count := [3][]uint64{{0}, {0}, {0}}, 1
	for i, arg := range v.Args {
		if operands[i] = t.Of(arg); operands[i] == nil {
			return nil
		}
		count = max(count, len(operands[i]))
	}
	for n := range count {
		table = append(table, Eval(v, Entry(operands[0], n), Entry(operands[1], n), Entry(operands[2], n)))
	}
	return table
}

// Entry is that of a table for the number n, if the table is a constant's too.
func Entry(table []uint64, n int) uint64 { return table[min(n, len(table)-1)] }
