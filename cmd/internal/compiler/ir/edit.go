package ir

import "slices"

// Jump ends b with an edge to next.
func (b *Block) Jump(next *Block) {
	b.Succs = append(b.Succs, next)
	next.Preds = append(next.Preds, b)
}

// Branch ends b with a choice between two new blocks.
func (f *Func) Branch(b *Block, cond *Value) (then, otherwise *Block) {
	then, otherwise = f.NewBlock(), f.NewBlock()
	b.Cond = cond
	b.Jump(then)
	b.Jump(otherwise)
	return then, otherwise
}

// Unlink removes the edge from b to next, and what next's phis had for it.
func (b *Block) Unlink(next *Block) {
	b.Cond = nil
	b.Succs = slices.DeleteFunc(b.Succs, func(s *Block) bool { return s == next })
	edge := slices.Index(next.Preds, b)
	next.Preds = slices.Delete(next.Preds, edge, edge+1)
	for _, v := range next.Values {
		if v.Op == Phi {
			v.Args = slices.Delete(v.Args, edge, edge+1)
		}
	}
}

// Split moves to a new block all of b from an index on, with its edges out. It leaves b with none.
func (f *Func) Split(b *Block, index int) (rest *Block) {
	rest = f.NewBlock()
	rest.Values, rest.Cond, rest.Succs = slices.Clone(b.Values[index:]), b.Cond, b.Succs
	b.Values, b.Cond, b.Succs = b.Values[:index], nil, nil
	for _, v := range rest.Values {
		v.Block = rest
	}
	for _, next := range rest.Succs {
		next.Preds[slices.Index(next.Preds, b)] = rest
	}
	return rest
}

// End makes b the last block of the items that reach it.
func (b *Block) End() {
	for len(b.Succs) > 0 {
		b.Unlink(b.Succs[0])
	}
}

// ElideCopies rewrites the uses of replaced values, and drops those.
func (f *Func) ElideCopies() {
	for _, b := range f.Blocks {
		b.Values = slices.DeleteFunc(b.Values, func(v *Value) bool { return v.Op == Copy })
		for _, v := range b.Values {
			for i, arg := range v.Args {
				v.Args[i] = arg.Resolved()
			}
		}
		if b.Cond != nil {
			b.Cond = b.Cond.Resolved()
		}
	}
}

// Order drops the blocks that cannot be reached, and puts the rest in reverse
// postorder: every edge but a loop's back edge then leads to a later block.
func (f *Func) Order() {
	reached := make([]bool, f.blocks)
	var order []*Block
	var visit func(*Block)
	visit = func(b *Block) {
		reached[b.ID] = true
		for _, next := range slices.Backward(b.Succs) {
			if !reached[next.ID] {
				visit(next)
			}
		}
		order = append(order, b)
	}
	visit(f.Blocks[0])
	for _, b := range f.Blocks {
		if !reached[b.ID] {
			b.End()
		}
	}
	slices.Reverse(order)
	f.Blocks = order
}

// Renumber gives blocks and values small IDs in their order, so that output does not depend on a pass's history.
func (f *Func) Renumber() {
	f.values, f.blocks = 0, len(f.Blocks)
	for i, b := range f.Blocks {
		b.ID = i
		for _, v := range b.Values {
			v.ID = f.values
			f.values++
		}
	}
	f.constants = nil
	renew := func(v *Value) *Value {
		if v != nil && v.Op == Const {
			return f.Const(v.Type, v.Imm)
		}
		return v
	}
	for _, b := range f.Blocks {
		for _, v := range b.Values {
			for i, arg := range v.Args {
				v.Args[i] = renew(arg)
			}
		}
		b.Cond = renew(b.Cond)
	}
}

// CopyBlocks adds copies of the blocks, without their edges. Values from other blocks are shared.
func (f *Func) CopyBlocks(originals []*Block) map[*Block]*Block {
	blocks, values := map[*Block]*Block{}, map[*Value]*Value{}
	for _, b := range originals {
		blocks[b] = f.NewBlock()
		blocks[b].Cold, blocks[b].MostTrips, blocks[b].IsUnrolled = b.Cold, b.MostTrips, b.IsUnrolled
		for _, v := range b.Values {
			values[v] = f.Append(blocks[b], *v)
		}
	}
	copyOf := func(v *Value) *Value {
		if copied, ok := values[v]; ok {
			return copied
		}
		return v
	}
	for _, b := range originals {
		for _, v := range blocks[b].Values {
			v.Args = slices.Clone(v.Args)
			for i, arg := range v.Args {
				v.Args[i] = copyOf(arg)
			}
		}
		blocks[b].Cond = copyOf(b.Cond)
	}
	return blocks
}

// CopyGraph is CopyBlocks with the edges, for blocks that have none to any others.
func (f *Func) CopyGraph(originals []*Block) map[*Block]*Block {
	copyOf := f.CopyBlocks(originals)
	for _, b := range originals {
		for _, next := range b.Succs {
			copyOf[b].Succs = append(copyOf[b].Succs, copyOf[next])
		}
		for _, previous := range b.Preds {
			copyOf[b].Preds = append(copyOf[b].Preds, copyOf[previous])
		}
	}
	return copyOf
}

// SetEntry makes one of the blocks the first.
func (f *Func) SetEntry(entry *Block) {
	f.Blocks = slices.Insert(slices.DeleteFunc(f.Blocks, func(b *Block) bool { return b == entry }), 0, entry)
}

// Clone gives a copy that passes can change apart from f. The two share their memories.
func (f *Func) Clone() *Func {
	clone := *f
	clone.Blocks, clone.Statements, clone.constants = nil, nil, nil
	clone.CopyGraph(f.Blocks)
	clone.Renumber() // which also makes its own constants
	return &clone
}

// ResizeArgs gives a clone an argument block of its own, since it shares the old one with its original.
func (f *Func) ResizeArgs(bytes int64) {
	args := *f.Args
	args.Size = bytes
	for v := range f.Values {
		if v.Mem == f.Args {
			v.Mem = &args
		}
	}
	f.Args = &args
}

// NumberSites numbers the sites anew, without those whose checks the passes have removed. If an item
// fails at several sites the greatest is named, so those of claims come last, and in reverse order.
func (f *Func) NumberSites() {
	var checks, claims []*Value
	for v := range f.Values {
		if v.Op == Claim {
			claims = append(claims, v)
		} else if v.Op.HasSite() {
			checks = append(checks, v)
		}
	}
	slices.Reverse(claims)
	old, numbers := f.Sites, map[uint64]uint64{}
	f.Sites, f.Claims = nil, 0
	for _, v := range slices.Concat(checks, claims) {
		if _, known := numbers[v.Imm]; !known {
			numbers[v.Imm] = uint64(len(f.Sites))
			f.Sites = append(f.Sites, old[v.Imm])
			if v.Op == Claim {
				f.Claims++
			}
		}
		v.Imm = numbers[v.Imm]
	}
}
