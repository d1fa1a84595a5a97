package passes

import (
	"math/bits"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// The pass "spread" shares out an item's members among lanes: the threads of a GPU's block, the lanes of a vector, or
// the one lane of scalar code. What is outside the regions is done by all lanes alike, but that only the first has effects.
//
//	c = fork 100                               base = 0
//	if c { t = member 100; ...; join }    →    loop: t = add base lane;  enter t 100
//	                                                 if t < 100 { ... }
//	                                                 join;  base += 16;  if base < 100, again
//
// A GPU's block has a thread for each member, and so needs no loop, unless the item has only a warp: see by_warps.go. spread_memory.go has what becomes of the variables.
type spreader struct {
	f     *ir.Func
	lanes int64
	isGPU bool
}

func spreadOverBlock(f *ir.Func) {
	if f.Cooperates && f.Lanes == 0 {
		spreader{f, BlockThreads(f), true}.spread()
	}
}

// BlockThreads is the number that a GPU gives each item of a kernel that cooperates.
func BlockThreads(f *ir.Func) int64 { return roundUp(mostMembers(f), warpLanes) }

// SpreadOverLanes is the pass for a CPU. It must come before ForVectors.
func SpreadOverLanes(lanes int) Pass {
	return Pass{"spread", func(f *ir.Func) {
		if f.Cooperates {
			spreader{f, int64(lanes), false}.spread()
		}
	}}
}

func mostMembers(f *ir.Func) int64 {
	most := int64(1)
	for _, r := range f.Regions() {
		most = max(most, r.Members())
	}
	return most
}

func roundUp(n, unit int64) int64 { return (n + unit - 1) / unit * unit }

func (s spreader) spread() {
	f, mostMembers := s.f, mostMembers(s.f)
	f.Lanes = int(s.lanes)
	makeChecksOfPanics(f)
	if s.lanes > 1 {
		s.leaveEffectsToLeader()
	}
	s.placePrivateArrays()
	s.expandZeros()
	if !s.isGPU {
		s.expandSharedAtomics()
	}
	f.Order()
	for _, r := range f.Regions() {
		s.spreadRegion(r)
	}
	f.ElideCopies()
	if s.isGPU && mostMembers > s.lanes {
		mem2reg(f, 1)
		cleanUp(f)
		unrollShortLoops(f)
	}
	mem2reg(f, maxChoices)
	propagateRanges(f)
	forwardLoads(f)
	hoistInvariants(f)
}

// makeChecksOfPanics turns a branch to a certain failure into a check. As a branch it would be a way out of every
// loop around it that only some lanes take, and nothing after those loops would be known to be uniform.
func makeChecksOfPanics(f *ir.Func) {
	onlyFails := func(b *ir.Block) bool {
		return len(b.Values) == 1 && b.Values[0].Op == ir.Check && b.Values[0].Args[0].IsConst(0)
	}
	for _, b := range f.Blocks {
		side := slices.IndexFunc(b.Succs, onlyFails)
		if b.Cond == nil || side < 0 || forks(b) { // no item takes the other side of a fork
			continue
		}
		check := b.Succs[side].Values[0]
		c, passes := cursor{f, b, check.Pos}, b.Cond
		if side == 0 {
			passes = c.op(ir.Not, passes)
		}
		c.add(ir.Value{Op: ir.Check, Args: []*ir.Value{passes}, Imm: check.Imm})
		b.Unlink(b.Succs[side])
	}
	f.Order()
}

// blocksOfItem are those outside every region.
func blocksOfItem(f *ir.Func) []*ir.Block {
	regionOf := ir.RegionOf(f.Regions())
	return slices.DeleteFunc(slices.Clone(f.Blocks), func(b *ir.Block) bool { return regionOf[b] != nil })
}

// leaveEffectsToLeader puts the item's own effects in regions of one member, each of which takes as many as it can.
// A slot of a list comes back to all lanes through a shared variable, so that they still branch alike.
func (s spreader) leaveEffectsToLeader() {
	blocks := blocksOfItem(s.f)
	if !s.isGPU {
		s.shareLocalsOf(blocks)
	}
	slot := s.f.NewMemory(ir.Memory{Space: ir.Shared, Name: "slot", Size: slotBytes})
	for _, b := range blocks {
		var pending []*ir.Value
		flush := func(c cursor) cursor {
			if len(pending) == 0 {
				return c
			}
			return c.region(1, func(c cursor, _ *ir.Value) cursor {
				for _, v := range pending {
					if c.keep(v); v.Op == ir.Reserve {
						c.store(slot, ir.Word64, c.int64(0), v)
					}
				}
				pending = nil
				return c
			})
		}
		if len(b.Values) == 0 {
			continue
		}
		last := b.Values[len(b.Values)-1]
		rewrite(s.f, b, func(c cursor, v *ir.Value) cursor {
			switch {
			case v.Op == ir.Reserve:
				pending = append(pending, s.f.NewValue(*v))
				c = flush(c)
				v.ReplaceWith(c.load(slot, ir.Word64, c.int64(0)))
			case isForLeader(v):
				pending = append(pending, v)
			case v.Op.HasEffect() || v.Op == ir.Load && v.Mem.Space.IsCommon():
				c = flush(c)
				fallthrough
			default:
				c.keep(v)
			}
			if v == last {
				return flush(c)
			}
			return c
		})
	}
	s.f.ElideCopies()
	simplifyCFG(s.f) // which brings each fork back to its branch
}

const slotBytes = 8

// SharedBytes is the shared memory that a GPU's block will need for the kernel's variables.
func SharedBytes(f *ir.Func) (bytes int64) {
	for _, m := range f.Used(ir.Shared) {
		bytes += m.WordBytes()
	}
	if f.Cooperates && f.Has(ir.Reserve) {
		bytes += slotBytes
	}
	return bytes
}

func isForLeader(v *ir.Value) bool {
	return v.Op == ir.Store && v.Mem.Space.IsCommon() || v.Op.IsAtomic() || v.Op == ir.Tally || v.Op == ir.Claim
}

func (s spreader) spreadRegion(r *ir.Region) {
	f, forking := s.f, r.Fork.Block
	first, skipped := forking.Succs[0], forking.Succs[1]
	forking.Values = slices.DeleteFunc(forking.Values, func(v *ir.Value) bool { return v == r.Fork })
	forking.End()

	c := cursor{f, forking, r.Fork.Pos}
	counter, header := newSlot(f, r.Member), f.NewBlock()
	c.store(counter, ir.Word64, c.int64(0), c.int64(0))
	lane := c.int64(0)
	if s.lanes > 1 {
		lane = c.add(ir.Value{Op: ir.Lane, Type: ir.I64, Imm: uint64(s.lanes)})
	}
	// A GPU's threads need not wait for one another between two turns, so there the whole loop is one region.
	holdsLoop, entered := s.isGPU && r.Members() > s.lanes, r.Fork.Imm
	if holdsLoop {
		c.add(ir.Value{Op: ir.Enter, Args: []*ir.Value{lane}, Imm: r.Fork.Imm})
		entered = ir.NextTurn
	}
	forking.Jump(header)
	c = c.in(header)
	base := c.load(counter, ir.Word64, c.int64(0))
	member := c.op(ir.Add, base, lane)
	c.add(ir.Value{Op: ir.Enter, Args: []*ir.Value{member}, Imm: entered})
	isMember := f.Bool(true)
	if r.Members()%s.lanes != 0 {
		isMember = c.op(ir.LessS, member, c.int64(r.Members()))
	}
	active, idle := f.Branch(header, isMember)
	active.Jump(first)
	if !s.isGPU && s.lanes > 1 || holdsLoop {
		s.splitUses(r, base, lane)
	}
	r.Member.ReplaceWith(member)

	c = c.in(f.NewBlock())
	idle.Jump(c.block)
	if r.Join != nil {
		last := r.Join.Block
		last.Values = slices.DeleteFunc(last.Values, func(v *ir.Value) bool { return v == r.Join })
		last.End()
		last.Jump(c.block)
	}
	if !holdsLoop {
		c.add(ir.Value{Op: ir.Join})
	}
	next := c.op(ir.Add, base, c.int64(s.lanes))
	c.store(counter, ir.Word64, c.int64(0), next)
	hasMore := f.Bool(false)
	if r.Members() > s.lanes {
		hasMore = c.op(ir.LessS, next, c.int64(r.Members()))
	}
	again, done := f.Branch(c.block, hasMore)
	again.Jump(header)
	if holdsLoop {
		c.in(done).add(ir.Value{Op: ir.Join})
	}
	done.Jump(skipped)
}

// splitUses rewrites such as t/32 and t%32, in which the lane either vanishes or stays a plain term, since base is a multiple of the lanes.
// That shows the back end which accesses are of whole vectors.
func (s spreader) splitUses(r *ir.Region, base, lane *ir.Value) {
	laneBits := uint64(s.lanes - 1)
	for _, b := range r.Blocks {
		old := b.Values
		b.Values = nil
		for _, v := range old {
			if b.Values = append(b.Values, v); len(v.Args) != 2 || v.Args[0] != r.Member || v.Args[1].Op != ir.Const {
				continue
			}
			switch op, by := v.Op, v.Args[1]; {
			case op == ir.ShrU && by.Imm >= uint64(bits.Len64(laneBits)), (op == ir.DivU || op == ir.And) && by.Imm&laneBits == 0:
				v.Args[0] = base
			case op == ir.And && by.Imm <= laneBits:
				v.Args[0] = lane
			case op == ir.And && by.Imm&laneBits == laneBits, (op == ir.RemU || op == ir.Xor || op == ir.Or) && by.Imm&laneBits == 0:
				c := cursor{s.f, b, v.Pos}
				v.ReplaceWith(c.op(ir.Add, c.op(op, base, by), lane))
			}
		}
	}
}
