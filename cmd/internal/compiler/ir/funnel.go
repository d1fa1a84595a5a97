package ir

import "slices"

// FunnelLoops gives each loop one way in and one back edge, which are its header's predecessors in that order. It renumbers f.
func (f *Func) FunnelLoops() {
	for _, l := range f.Flow().Loops() {
		// Inner loops come first, so no header has gained a predecessor that its loop does not know.
		inside := slices.DeleteFunc(slices.Clone(l.Header.Preds), func(b *Block) bool { return !l.Has[b] })
		outside := slices.DeleteFunc(slices.Clone(l.Header.Preds), func(b *Block) bool { return l.Has[b] })
		f.funnel(l.Header, outside, inside)
	}
	f.Order()
	f.Renumber()
}

// funnel gives a header one predecessor for each group.
func (f *Func) funnel(header *Block, groups ...[]*Block) {
	var preds []*Block
	args := map[*Value][]*Value{}
	for _, group := range groups {
		merged := group[0]
		if len(group) > 1 {
			merged = f.NewBlock()
			merged.Preds, merged.Succs = group, []*Block{header}
			for _, b := range group {
				b.Succs[0] = merged
			}
		}
		preds = append(preds, merged)
		for _, phi := range header.Phis() {
			var incoming []*Value
			for _, b := range group {
				incoming = append(incoming, phi.Args[slices.Index(header.Preds, b)])
			}
			arg := incoming[0]
			if slices.ContainsFunc(incoming, func(other *Value) bool { return other != arg }) {
				arg = f.Append(merged, Value{Op: Phi, Type: phi.Type, Args: incoming})
			}
			args[phi] = append(args[phi], arg)
		}
	}
	header.Preds = preds
	for phi, list := range args {
		phi.Args = list
	}
}
