package ir

import "slices"

// A call of backend.Together is a region, and each t for which it runs is a member. It has the form of a branch,
// so that nothing which is computed in it is known after it:
//
//	c = fork 256
//	if c { t = member 256; ...; join } else {}
//
// Members pass values on only through Shared and Private memory. The pass "spread" shares them out among a back end's
// lanes. That leaves no Fork and no Member, and each region then lies between an Enter and its Join.

// NextTurn is the Imm of an Enter within a region, after which a GPU's thread is another member.
const NextTurn = 0

// Region is one that has not been spread.
type Region struct {
	Fork, Member *Value
	Join         *Value // nil if every member fails
	// Blocks has those in which members fail too. The copies of an unrolled loop's region share those.
	Blocks []*Block
}

// Members is their number.
func (r *Region) Members() int64 { return int64(r.Fork.Imm) }

// Regions lists them in the order of their forks.
func (f *Func) Regions() (regions []*Region) {
	for _, b := range f.Blocks {
		if b.Cond != nil && b.Cond.Op == Fork {
			regions = append(regions, regionAt(b))
		}
	}
	return regions
}

func regionAt(forking *Block) *Region {
	first := forking.Succs[0]
	r := &Region{Fork: forking.Cond, Member: first.find(Member), Blocks: []*Block{first}}
	seen := map[*Block]bool{first: true}
	for k := 0; k < len(r.Blocks); k++ {
		if join := r.Blocks[k].find(Join); join != nil {
			r.Join = join
			continue
		}
		for _, next := range r.Blocks[k].Succs {
			if !seen[next] {
				seen[next], r.Blocks = true, append(r.Blocks, next)
			}
		}
	}
	return r
}

// find gives the block's first instruction with that operation, or nil.
func (b *Block) find(op Op) *Value {
	if i := slices.IndexFunc(b.Values, func(v *Value) bool { return v.Op == op }); i >= 0 {
		return b.Values[i]
	}
	return nil
}

// RegionOf gives a region for each block that is in one.
func RegionOf(regions []*Region) map[*Block]*Region {
	regionOf := map[*Block]*Region{}
	for _, r := range regions {
		for _, b := range r.Blocks {
			regionOf[b] = r
		}
	}
	return regionOf
}

// Entered is for a function that has been spread, and whose blocks are in order. It gives the Enter of each block that starts within a region.
func (f *Func) Entered() map[*Block]*Value {
	entered := map[*Block]*Value{}
	for _, b := range f.Blocks {
		enter := entered[b]
		for _, v := range b.Values {
			enter = v.EnteredAfter(enter)
		}
		for _, next := range b.Succs {
			entered[next] = enter
		}
	}
	return entered
}

// EnteredAfter is the Enter of the region that follows v, given that of the one before it. Each is nil outside any.
func (v *Value) EnteredAfter(before *Value) *Value {
	switch v.Op {
	case Enter:
		return v
	case Join:
		return nil
	}
	return before
}

// WordBytes is the room that a variable takes: whole words, in which it is zeroed.
func (m *Memory) WordBytes() int64 { return (m.Size + 3) &^ 3 }
