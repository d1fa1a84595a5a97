package regalloc

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"
)

// liveRange is when a value is needed. Times count the instructions in their order, and the ends of regions.
type liveRange struct {
	born, dies int
	// uses rise. One in a later iteration counts as if the loop's body followed itself.
	uses []int
	// feeds is a phi that takes the value, whose register it had best be in.
	feeds *code.Value
}

// span is the times of a region's owner and of its end. A loop ends at its Continue.
type span struct {
	start, end int
	// liveIns are the values from before a loop that it uses, once for each use.
	liveIns []*code.Value
}

type liveness struct {
	of      []liveRange // by ID
	spans   map[*code.Region]*span
	byBirth []*code.Value
	clock   int
	loops   []*span // around the instruction in hand, the outermost first
}

func analyseLiveness(f *code.Func) *liveness {
	l := &liveness{of: make([]liveRange, f.NumValues), spans: map[*code.Region]*span{}}
	l.visit(f.Body, nil)
	for i := range l.of {
		slices.Sort(l.of[i].uses)
	}
	return l
}

func (l *liveness) define(values ...*code.Value) {
	for _, v := range values {
		l.of[v.ID].born, l.of[v.ID].dies = l.clock, l.clock
		l.byBirth = append(l.byBirth, v)
	}
}

func (l *liveness) use(v *code.Value) {
	live := &l.of[v.ID]
	live.uses, live.dies = append(live.uses, l.clock), l.clock
	for _, loop := range l.loops {
		if live.born <= loop.start {
			loop.liveIns = append(loop.liveIns, v)
		}
	}
}

func (l *liveness) usePhiArgs(r *code.Region, side int) {
	for _, phi := range r.Phis {
		if arg := phi.Args[side]; arg != nil {
			l.use(arg)
			l.of[arg.ID].feeds = phi
		}
	}
}

func (l *liveness) visit(r, loop *code.Region) {
	for _, v := range r.Values {
		l.clock++
		for _, arg := range v.Args {
			l.use(arg)
		}
		switch {
		case v.Op == code.Continue:
			l.usePhiArgs(loop, 1)
			l.endLoop()
		case v.Body != nil:
			l.visitBody(v.Body, loop)
		case v.Class != code.NoResult:
			l.define(v)
		}
	}
}

func (l *liveness) visitBody(r, loop *code.Region) {
	l.usePhiArgs(r, 0)
	l.spans[r] = &span{start: l.clock}
	if r.IsLoop() {
		l.loops = append(l.loops, l.spans[r])
		l.clock++
		l.define(r.Phis...)
		l.visit(r, r)
		return
	}
	l.visit(r, loop)
	l.clock++
	l.spans[r].end = l.clock
	l.usePhiArgs(r, 1)
	l.define(r.Phis...)
}

// endLoop keeps what the loop takes from outside until the next iteration.
func (l *liveness) endLoop() {
	loop := l.loops[len(l.loops)-1]
	l.loops, loop.end = l.loops[:len(l.loops)-1], l.clock
	seen := map[*code.Value]bool{}
	for _, v := range loop.liveIns {
		if live := &l.of[v.ID]; !seen[v] {
			seen[v] = true
			first := live.uses[slices.IndexFunc(live.uses, func(time int) bool { return time > loop.start })]
			live.uses, live.dies = append(live.uses, loop.end+first-loop.start), loop.end
		}
	}
}

// nextUse is the time of the first use after now.
func (l *liveness) nextUse(v *code.Value, now int) int {
	uses := l.of[v.ID].uses
	if i, _ := slices.BinarySearch(uses, now+1); i < len(uses) {
		return uses[i]
	}
	return math.MaxInt
}

// pressure is the most values that are born in a loop, are of a kind, and live at once.
func (l *liveness) pressure(loop *span, isOfKind func(*code.Value) bool) (most int) {
	first, _ := slices.BinarySearchFunc(l.byBirth, loop.start+1, func(v *code.Value, time int) int { return l.of[v.ID].born - time })
	change := make([]int, loop.end-loop.start+1)
	for _, v := range l.byBirth[first:] {
		live := l.of[v.ID]
		if live.born > loop.end {
			break
		}
		if isOfKind(v) {
			change[live.born-loop.start]++
			change[min(live.dies, loop.end)-loop.start]--
		}
	}
	alive := 0
	for _, step := range change {
		alive += step
		most = max(most, alive)
	}
	return most
}
