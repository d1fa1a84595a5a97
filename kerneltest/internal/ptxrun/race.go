package ptxrun

import "fmt"

// How an item uses a byte. Each atomic operation is a use of its own.
const (
	reads  = "reads"
	writes = "writes"
)

// touch is one item's use of a byte.
type touch struct {
	item int64 // or t
	*site
	stored byte // by a write
}

func (t touch) isLike(other touch) bool { return t.use == other.use && t.stored == other.stored }

type site struct{ use, source string }

// history is who has used a byte: one item in any ways, or several that all do the same.
type history struct {
	first, other touch // other is of a second item, or another use by the first
}

// The history is kept in pages, which are made when they are first used.
const pageBytes = 1024

type page [pageBytes]history

type pages map[uint64]*page

func (t *thread) siteOf(in *instruction, use string) *site {
	if t.sites[in] == nil {
		t.sites[in] = &site{use, in.source}
	}
	return t.sites[in]
}

// touchOf is the use of one byte of the access in hand.
func (t *thread) touchOf(user uint64, at *site, nthByte uint64) touch {
	if at.use != writes {
		return touch{item: int64(user), site: at}
	}
	return touch{int64(user), at, byte(t.stored >> (8 * nthByte))}
}

const rule = "%s: %s %d %s it at %s, and %[2]s %[6]d %s it at %s; an element that one %[2]s writes, no other may use, unless all store the same bits or do the same atomic operation"

func (t *thread) reportRace(what, user string, earlier, now touch) {
	t.stop(fmt.Errorf(rule, what, user, earlier.item, earlier.use, earlier.source, now.item, now.use, now.source))
}

// watch stops the run if an access breaks the rule that no other item may use
// an element that one writes, unless all store the same bits or do the same atomic operation.
func (t *thread) watch(b extent, offset uint64, size int, use string, in *instruction) {
	at, address := t.siteOf(in, use), b.address+offset
	p := t.pages[address/pageBytes]
	if p == nil {
		p = new(page)
		t.pages[address/pageBytes] = p
	}
	for i := address % pageBytes; i < min(address%pageBytes+uint64(size), pageBytes); i++ {
		now := t.touchOf(t.registers[itemRegister], at, i-address%pageBytes)
		if earlier, clashes := p[i].add(now); clashes {
			t.reportRace(fmt.Sprintf("its items race for %s[%d]", b.name, offset/uint64(b.size)), "item", earlier, now)
			return
		}
	}
	if t.cooperates {
		t.watchMembers(memberPlace{address: address}, size, at, b.name, offset/uint64(b.size))
	}
}

// memberPlace is a byte of device memory, or of the block's own.
type memberPlace struct {
	address  uint64
	isShared bool
}

// watchMembers holds the threads of an item to the same rule. The compiler puts a barrier between any two
// calls of Together that could break it, so what meets since the last barrier is of one call.
func (t *thread) watchMembers(first memberPlace, size int, at *site, name string, element uint64) {
	for nthByte := range uint64(size) {
		place, now := memberPlace{first.address + nthByte, first.isShared}, t.touchOf(t.registers[threadIndex], at, nthByte)
		h := t.warp.sinceBarrier[place]
		earlier, clashes := h.add(now)
		if t.warp.sinceBarrier[place] = h; clashes {
			t.reportRace(fmt.Sprintf("in item %d, the t of a call of Together race for %s[%d]", t.registers[itemRegister], name, element), "t", earlier, now)
			return
		}
	}
}

func (h *history) add(now touch) (earlier touch, clashes bool) {
	for _, earlier := range [2]touch{h.first, h.other} {
		if earlier.site != nil && earlier.item != now.item && !earlier.isLike(now) {
			return earlier, true
		}
	}
	switch {
	case h.first.site == nil:
		h.first = now
	case h.other.site == nil && (h.first.item != now.item || !h.first.isLike(now)):
		h.other = now
	}
	return touch{}, false
}
