package passes

import "github.com/lockstep/lockstep/cmd/internal/compiler/ir"

// cursor adds instructions to the end of a block, all for one place in the source.
type cursor struct {
	f     *ir.Func
	block *ir.Block
	pos   ir.Pos
}

func (c cursor) in(b *ir.Block) cursor { return cursor{c.f, b, c.pos} }

func (c cursor) add(v ir.Value) *ir.Value {
	v.Pos = c.pos
	return c.f.Append(c.block, v)
}

func (c cursor) op(op ir.Op, args ...*ir.Value) *ir.Value {
	return c.add(ir.Value{Op: op, Type: op.ResultType(args), Args: args})
}

// appendOp is op, for an instruction that has no place in the source.
func appendOp(f *ir.Func, b *ir.Block, op ir.Op, args ...*ir.Value) *ir.Value {
	return cursor{f: f, block: b}.op(op, args...)
}

func (c cursor) int64(n int64) *ir.Value { return c.f.Int(ir.I64, n) }

func (c cursor) load(m *ir.Memory, cell ir.Cell, offset *ir.Value) *ir.Value {
	return c.add(ir.Value{Op: ir.Load, Type: cell.Type(), Cell: cell, Mem: m, Args: []*ir.Value{offset}})
}

func (c cursor) store(m *ir.Memory, cell ir.Cell, offset, x *ir.Value) {
	c.add(ir.Value{Op: ir.Store, Cell: cell, Mem: m, Args: []*ir.Value{offset, x}})
}

// when makes a branch with one side, and gives a cursor after it. write gives the cursor at which it has ended.
func (c cursor) when(cond *ir.Value, write func(cursor) cursor) cursor {
	inside, skipped := c.f.Branch(c.block, cond)
	after := c.f.NewBlock()
	write(c.in(inside)).block.Jump(after)
	skipped.Jump(after)
	return c.in(after)
}

// region is when for a region of so many members.
func (c cursor) region(members int64, write func(c cursor, member *ir.Value) cursor) cursor {
	return c.when(c.add(ir.Value{Op: ir.Fork, Type: ir.Bool, Imm: uint64(members)}), func(c cursor) cursor {
		c = write(c, c.add(ir.Value{Op: ir.Member, Type: ir.I64, Imm: uint64(members)}))
		c.add(ir.Value{Op: ir.Join})
		return c
	})
}

// keep puts an old instruction here.
func (c cursor) keep(v *ir.Value) {
	v.Block, c.block.Values = c.block, append(c.block.Values, v)
}

// rewrite builds a block anew from its instructions after the phis, and may make several of it. For each it calls
// write, which keeps it or adds others, and gives the cursor at which it has ended.
func rewrite(f *ir.Func, b *ir.Block, write func(c cursor, v *ir.Value) cursor) {
	rest := f.Split(b, len(b.Phis()))
	c := cursor{f: f, block: b}
	for _, v := range rest.Values {
		c.pos = v.Pos
		c = write(c, v)
	}
	rest.Values = nil
	c.block.Jump(rest)
}
