package passes

import (
	"maps"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// reduceStrides is straight-line strength reduction. An offset that is a row on from the last is found by one addition.
//
//	a = load B[4*(k*n + col)]                  a = load B[p]         where p = 4*(k*n + col)
//	b = load B[4*((k+1)*n + col)]       →      b = load B[p + 4*n]
func reduceStrides(f *ir.Func) {
	invariants := Invariants{}
	for _, b := range f.Blocks {
		type earlier struct {
			offset *ir.Value
			terms  polynomial
		}
		last, old := map[*ir.Memory]earlier{}, b.Values
		b.Values = nil
		for _, v := range old {
			if v.Op.IsAccess() && v.Mem.Space == ir.Buffer {
				terms, before := polynomial{}, last[v.Mem]
				terms.add(v.Args[0], monomial{}, 1, 0)
				if row, bytes := terms.soleDifference(before.terms); before.offset != nil && row != nil && invariants.Has(row) {
					stride := f.Append(b, ir.Value{Op: ir.Mul, Type: ir.I64, Args: []*ir.Value{row, f.Int(ir.I64, bytes)}, Pos: v.Pos})
					v.Args[0] = f.Append(b, ir.Value{Op: ir.Add, Type: ir.I64, Args: []*ir.Value{before.offset, stride}, Pos: v.Pos})
				} else if before.offset != nil && maps.Equal(terms, before.terms) {
					v.Args[0] = before.offset
				}
				last[v.Mem] = earlier{v.Args[0], terms}
			}
			b.Values = append(b.Values, v)
		}
	}
	cleanUp(f)
}

// monomial is the product of at most two values, the older first.
type monomial [2]*ir.Value

// polynomial has the coefficient of each monomial. Like the integers that it stands for, it wraps.
type polynomial map[monomial]int64

// add takes in coefficient·by·v, where by has at most one value.
func (p polynomial) add(v *ir.Value, by monomial, coefficient int64, depth int) {
	const maxDepth = 6
	switch factor, isScaled := v.Factor(); {
	case v.Op == ir.Const:
		p.addTerm(by, coefficient*v.Int())
	case depth < maxDepth && isScaled:
		p.add(v.Args[0], by, coefficient*factor, depth+1)
	case depth < maxDepth && v.Op == ir.Add:
		p.add(v.Args[0], by, coefficient, depth+1)
		p.add(v.Args[1], by, coefficient, depth+1)
	case depth < maxDepth && v.Op == ir.Sub:
		p.add(v.Args[0], by, coefficient, depth+1)
		p.add(v.Args[1], by, -coefficient, depth+1)
	case depth < maxDepth && v.Op == ir.Mul && by[0] == nil:
		sum, other := v.Args[0], v.Args[1]
		if other.Op == ir.Add {
			sum, other = other, sum
		}
		p.add(sum, monomial{other}, coefficient, depth+1)
	case by[0] == nil:
		p.addTerm(monomial{v}, coefficient)
	case by[0].ID < v.ID:
		p.addTerm(monomial{by[0], v}, coefficient)
	default:
		p.addTerm(monomial{v, by[0]}, coefficient)
	}
}

func (p polynomial) addTerm(m monomial, coefficient int64) {
	if p[m] += coefficient; p[m] == 0 {
		delete(p, m)
	}
}

// soleDifference gives p less q, if that is a multiple of one value. Otherwise the value is nil.
func (p polynomial) soleDifference(q polynomial) (v *ir.Value, coefficient int64) {
	difference := maps.Clone(p)
	for m, c := range q {
		difference.addTerm(m, -c)
	}
	if terms := slices.Collect(maps.Keys(difference)); len(terms) == 1 && terms[0][1] == nil {
		return terms[0][0], difference[terms[0]]
	}
	return nil, 0
}
