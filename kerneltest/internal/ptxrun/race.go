package ptxrun

import "fmt"

// How an item uses a byte. Each atomic operation is a use of its own.
const (
	reads  = "reads"
	writes = "writes"
)

// touch is one item's use of a byte.
type touch struct {
	item int64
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

// watch stops the run if an access breaks the rule that no other item may use
// an element that one writes, unless all store the same bits or do the same atomic operation.
func (t *thread) watch(b extent, offset uint64, size int, use string, in *instruction) {
	if t.sites[in] == nil {
		t.sites[in] = &site{use, in.source}
	}
	now, address := touch{item: int64(t.registers[itemRegister]), site: t.sites[in]}, b.address+offset
	p := t.pages[address/pageBytes]
	if p == nil {
		p = new(page)
		t.pages[address/pageBytes] = p
	}
	for i := address % pageBytes; i < min(address%pageBytes+uint64(size), pageBytes); i++ {
		if use == writes {
			now.stored = byte(t.stored >> (8 * (i - address%pageBytes)))
		}
		if earlier, clashes := p[i].add(now); clashes {
			t.stop(fmt.Errorf("its items race for %s[%d]: item %d %s it at %s, and item %d %s it at %s; an element that one item writes, no other may use, unless all store the same bits or do the same atomic operation",
				b.name, offset/uint64(b.size), earlier.item, earlier.use, earlier.source, now.item, now.use, now.source))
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
