package frontend

import "golang.org/x/tools/go/ssa"

// A loop may read a pointer, as nil, before the store that gives it its target:
//
//	if best == nil || x[k] < *best { best = &x[k] }
//
// The translation is then wrong. It is thrown away, and the next one knows the target from the start.

// origin tells a region or a call from others, in the same way in every translation.
type origin struct {
	path        int
	block       *ssa.BasicBlock
	instruction ssa.Instruction
	table       *ssa.Global
	ordinal     int
}

// earlierTries is what the earlier translations of a kernel have found.
type earlierTries struct {
	paths   map[origin]int
	targets map[slot]knownTarget
	// unrolled are the loops, by their headers, that unroll.go is for.
	unrolled map[origin]bool
	sharing  sharing
}

type slot struct {
	holder origin
	offset int64
}

// knownTarget is a target, with its region given by origin.
type knownTarget struct {
	target
	held *origin
}

// pathOf numbers a call, with all that led to it.
func (h *earlierTries) pathOf(call origin) int {
	if h.paths[call] == 0 {
		h.paths[call] = len(h.paths) + 1
	}
	return h.paths[call]
}

// rememberTarget keeps a target for the next translation. It reports false if that has been tried, or would take too many.
func (t *translator) rememberTarget(holder *region, offset int64, to target) bool {
	const maxKnownTargets = 256
	key, l := slot{holder.origin, offset}, knownTarget{target: to}
	if _, tried := t.targets[key]; tried || len(t.targets) == maxKnownTargets {
		return false
	}
	if to.region != nil {
		l.region, l.held = nil, &to.region.origin
	}
	t.targets[key] = l
	delete(holder.readAsNil, offset)
	return true
}

// recallTarget gives a reference the target that it is known to get, if that is there yet.
func (t *translator) recallTarget(holder *region, offset int64) {
	l, known := t.targets[slot{holder.origin, offset}]
	if _, isSet := holder.targets[offset]; isSet || !known {
		return
	}
	switch {
	case l.held == nil:
	case l.held.table != nil:
		l.region = t.table(l.held.table)
	case t.regions[*l.held] == nil:
		return
	default:
		l.region = t.regions[*l.held]
	}
	t.setTarget(holder, offset, l.target)
}
