package passes

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// gvn is global value numbering: it reuses what a dominating block has already computed, checked or branched on.
// On the way it folds constants and constant branches, and applies the rules of peephole.go.
//
//	a = add x y                 a = add x y
//	b = add x y           →     c = shl a 1
//	c = mul b 2
//
// What is read from the launch, such as an argument or a buffer's length, moves to the entry block.
func gvn(f *ir.Func) {
	s := simplifier{f: f, flow: f.Flow(), computed: map[expression][]*ir.Value{}, decided: map[*ir.Value][]decision{}}
	for _, b := range f.Blocks {
		s.rebuild(b)
	}
	entry := f.Blocks[0]
	entry.Values = append(s.prologue, entry.Values...)
	f.ElideCopies()
	for _, check := range slices.Backward(s.failing) {
		b := check.Block
		b.Values = b.Values[:slices.Index(b.Values, check)+1]
		b.End()
	}
	for _, b := range f.Blocks {
		if b.Cond != nil && b.Cond.Op == ir.Const {
			b.Unlink(b.Succs[b.Cond.Imm])
		}
	}
	f.Order()
}

type simplifier struct {
	f        *ir.Func
	flow     *ir.Flow
	block    *ir.Block
	pos      ir.Pos
	computed map[expression][]*ir.Value
	decided  map[*ir.Value][]decision
	prologue []*ir.Value // what is read from the launch, once
	failing  []*ir.Value // checks that no item passes
}

// expression is what two values that are equal have in common.
type expression struct {
	op   ir.Op
	typ  ir.Type
	cell ir.Cell
	args [3]*ir.Value
	imm  uint64
	mem  *ir.Memory
}

// decision is what a condition is known to be, in a block and those that it dominates.
type decision struct {
	block *ir.Block
	truth bool
}

func (s *simplifier) rebuild(b *ir.Block) {
	old := b.Values
	s.block, b.Values = b, nil
	for _, v := range old {
		s.pos = v.Pos
		if v.Op == ir.Phi {
			s.phi(v)
			continue
		}
		for i, arg := range v.Args {
			v.Args[i] = s.operand(arg)
		}
		if better := s.add(v); better != v && better != nil {
			v.ReplaceWith(better)
		}
	}
	if b.Cond == nil {
		return
	}
	if b.Cond = s.operand(b.Cond); b.Cond.Op == ir.Not {
		b.Cond = b.Cond.Args[0]
		slices.Reverse(b.Succs)
	}
	s.decide(b.Cond, b.Succs[0], true)
	s.decide(b.Cond, b.Succs[1], false)
}

func (s *simplifier) decide(cond *ir.Value, b *ir.Block, truth bool) {
	switch cond.Op {
	case ir.Const:
	case ir.Not:
		s.decide(cond.Args[0], b, !truth)
	default:
		s.decided[cond] = append(s.decided[cond], decision{b, truth})
	}
}

func (s *simplifier) operand(v *ir.Value) *ir.Value {
	v = v.Resolved()
	if v.Type == ir.Bool {
		for _, d := range latest(s.decided[v]) {
			if s.flow.Dominates(d.block, s.block) {
				return s.f.Bool(d.truth)
			}
		}
	}
	return v
}

// phi drops a phi that chooses between one value and itself.
func (s *simplifier) phi(phi *ir.Value) {
	var only *ir.Value
	for _, arg := range phi.Args {
		switch arg = arg.Resolved(); {
		case arg == phi || arg == only:
		case only == nil:
			only = arg
		default:
			s.block.Values = append(s.block.Values, phi)
			return
		}
	}
	phi.ReplaceWith(only)
}

// op gives the result of an operation that a rule asks for.
func (s *simplifier) op(op ir.Op, args ...*ir.Value) *ir.Value {
	return s.operand(s.add(s.f.NewValue(ir.Value{Op: op, Type: op.ResultType(args), Args: args, Pos: s.pos})))
}

// add gives the value that stands for v, and nil for a check that is not needed.
func (s *simplifier) add(v *ir.Value) *ir.Value {
	switch {
	case v.Op.IsArithmetic():
		oldest := s.f.NumValues()
		if better := s.arithmetic(v); better != nil {
			if better.ID >= oldest && better.Op != ir.Const { // it was made here, to be v
				better.Small, better.Speculated = v.Small, v.Speculated
			}
			return better
		}
	case v.Op.IsAccess():
		s.splitOffset(v)
		if known := s.foldLoad(v); known != nil {
			return known
		}
	case v.Op == ir.Index && v.Args[0].Op == ir.Const:
		s.add(s.f.NewValue(ir.Value{Op: ir.Check, Args: []*ir.Value{s.op(ir.LessU, v.Args...)}, Imm: v.Imm, Pos: v.Pos}))
		return v.Args[0]
	case v.Op == ir.Index && isClampedTo(v.Args[0], v.Args[1]): // it can fail only if there are no elements
		s.add(s.f.NewValue(ir.Value{Op: ir.Check, Args: []*ir.Value{s.op(ir.LessS, s.f.Int(ir.I64, 0), v.Args[1])}, Imm: v.Imm, Pos: v.Pos}))
		return v.Args[0]
	case v.Op == ir.Check && v.Args[0].IsConst(1), v.Op == ir.Claim && v.Args[0].IsConst(0):
		return nil
	case v.Op == ir.Check && v.Args[0].IsConst(0):
		s.failing = append(s.failing, v)
	case v.Op == ir.Check:
		s.decide(v.Args[0], s.block, true)
	}
	return s.reuseOrKeep(v)
}

// isClampedTo reports whether an index is held from 0 to the length less 1. That is by min(u, n-1)
// for unsigned numbers of 32 or 64 bits, and for an int by max(min(k, n-1), 0) or min(max(k, 0), n-1).
func isClampedTo(index, length *ir.Value) bool {
	isNonNegative := length.Op == ir.Length
	if index.Op == ir.ZeroExtend && length.Op == ir.ZeroExtend {
		index, length, isNonNegative = index.Args[0], length.Args[0], true
	}
	isLast := func(v *ir.Value) bool {
		return v.Op == ir.Add && v.Args[0] == length && v.Args[1].Op == ir.Const && v.Args[1].Int() == -1
	}
	stopsAtLast := func(v *ir.Value, op ir.Op) bool { return v.Op == op && slices.ContainsFunc(v.Args, isLast) }
	startsAtZero := func(v *ir.Value) bool { return v.Op == ir.MaxS && v.Args[1].IsConst(0) }
	switch {
	case !isNonNegative:
		return false
	case index.Type == ir.I32 || index.Op == ir.MinU:
		return stopsAtLast(index, ir.MinU)
	case startsAtZero(index):
		return stopsAtLast(index.Args[0], ir.MinS)
	}
	return stopsAtLast(index, ir.MinS) && slices.ContainsFunc(index.Args, startsAtZero)
}

// splitOffset moves the constant part of an offset into Imm, so that X[k-1] and X[k+1] share their address.
func (s *simplifier) splitOffset(v *ir.Value) {
	const depth = 5
	if offset := v.Args[0]; offset.Op == ir.Const {
		v.Args[0], v.Imm = s.f.Int(ir.I64, 0), v.Imm+offset.Imm
	} else if bytes := constantPart(offset, depth); bytes != 0 && isSmallOffset(bytes+v.Offset()) {
		v.Args[0], v.Imm = s.variablePart(offset, depth), v.Imm+uint64(bytes)
	}
}

// constantPart is what a sum has of constants, looking so many operations deep. Like the sum, it may wrap.
func constantPart(v *ir.Value, depth int) int64 {
	if v.Op == ir.Const {
		return v.Int()
	}
	switch factor, isScaled := v.Factor(); {
	case depth == 0:
	case v.Op == ir.Add:
		return constantPart(v.Args[0], depth-1) + constantPart(v.Args[1], depth-1)
	case v.Op == ir.Sub:
		return constantPart(v.Args[0], depth-1) - constantPart(v.Args[1], depth-1)
	case isScaled:
		return constantPart(v.Args[0], depth-1) * factor
	}
	return 0
}

// variablePart is v less its constantPart.
func (s *simplifier) variablePart(v *ir.Value, depth int) *ir.Value {
	const modest = 1 << 10 // so that ir.MaxSmall has room for all that are moved
	moved := constantPart(v, depth)
	switch {
	case moved == 0:
		return v
	case v.Op == ir.Const:
		return s.f.Int(ir.I64, 0)
	}
	second := v.Args[1]
	if v.Op == ir.Add || v.Op == ir.Sub {
		second = s.variablePart(second, depth-1)
	}
	oldest := s.f.NumValues()
	rest := s.op(v.Op, s.variablePart(v.Args[0], depth-1), second)
	if rest.ID >= oldest && rest.Op != ir.Const { // it was made here
		rest.Small, rest.Speculated = v.Small && -modest <= moved && moved <= modest, v.Speculated
	}
	return rest
}

func isSmallOffset(bytes int64) bool { return -1<<30 < bytes && bytes < 1<<30 }

// foldLoad folds a load that is at a constant place in a table, or outside any memory of known size.
func (s *simplifier) foldLoad(v *ir.Value) *ir.Value {
	switch {
	case v.Op != ir.Load || !v.Mem.ReadOnly() || v.Args[0].Op != ir.Const:
		return nil
	case v.Offset() < 0 || v.Offset() > v.Mem.Size-v.Cell.Size(): // it follows a check that fails
		return s.f.Const(v.Type, 0)
	case v.Mem.Space == ir.Table:
		return s.f.Const(v.Type, v.Cell.Read(v.Mem.Data[v.Offset():]))
	}
	return nil
}

// earlier is a value of the expression that is known here, or nil.
func (s *simplifier) earlier(key expression) *ir.Value {
	for _, v := range slices.Backward(latest(s.computed[key])) {
		if s.flow.Dominates(v.Block, s.block) {
			return v
		}
	}
	return nil
}

func (s *simplifier) reuseOrKeep(v *ir.Value) *ir.Value {
	isRead := v.Op == ir.Load && v.Mem.ReadOnly()
	fromLaunch := v.Op == ir.Item || v.Op == ir.Lane || v.Op == ir.Length || v.Op == ir.Address || isRead && v.Args[0].Op == ir.Const
	if v.Op.IsArithmetic() || v.Op == ir.Index || isRead || fromLaunch {
		key := expression{op: v.Op, typ: v.Type, cell: v.Cell, mem: v.Mem}
		copy(key.args[:], v.Args)
		if isRead {
			key.imm = v.Imm
		}
		if earlier := s.earlier(key); earlier != nil {
			// If-conversion may have moved it out of a branch in which alone it is small.
			earlier.Small = earlier.Small && (v.Small || !earlier.Speculated)
			return earlier
		}
		s.computed[key] = append(s.computed[key], v)
	}
	if fromLaunch {
		v.Block = s.f.Blocks[0]
		s.prologue = append(s.prologue, v)
		return v
	}
	v.Block = s.block
	s.block.Values = append(s.block.Values, v)
	return v
}
