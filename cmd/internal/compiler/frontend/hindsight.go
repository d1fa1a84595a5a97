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

// hindsight is what the earlier translations of a kernel have found.
type hindsight struct {
	paths   map[origin]int
	targets map[slot]lesson
}

type slot struct {
	holder origin
	offset int64
}

// lesson is a target, with its region given by origin.
type lesson struct {
	target
	held *origin
}

// pathOf numbers a call, with all that led to it.
func (h *hindsight) pathOf(call origin) int {
	if h.paths[call] == 0 {
		h.paths[call] = len(h.paths) + 1
	}
	return h.paths[call]
}

// learn keeps a target for the next translation. It reports false if that has been tried, or would take too many.
func (t *translator) learn(holder *region, offset int64, to target) bool {
	const maxLessons = 256
	key, l := slot{holder.origin, offset}, lesson{target: to}
	if _, tried := t.targets[key]; tried || len(t.targets) == maxLessons {
		return false
	}
	if to.region != nil {
		l.region, l.held = nil, &to.region.origin
	}
	t.targets[key] = l
	delete(holder.readAsNil, offset)
	return true
}

// foresee gives a reference the target that it is known to get, if that is there yet.
func (t *translator) foresee(holder *region, offset int64) {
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
