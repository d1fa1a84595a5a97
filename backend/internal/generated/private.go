package generated

import (
	"sync"

	"github.com/lockstep/lockstep/internal/kernelabi/digits"
)

// A private copy is at most 16 MiB.
const (
	pageBits  = 9
	pageWords = 1 << pageBits
	slotBits  = 12
	pageSlots = 1 << slotBits
)

type page [pageWords]int64

// privateCopy gathers what one worker adds to a tally or a buffer, so that no core waits for another. It has only
// the pages that the worker touches, in a direct-mapped table. What falls in a page whose slot is taken goes straight to the original.
type privateCopy struct {
	// addToOriginal is atomic.
	addToOriginal func(word int, amount int64)

	slots [pageSlots]pageSlot
	taken []*pageSlot
	spare []*page // all zero
}

type pageSlot struct {
	tag  int // one more than the page's number, and 0 if the slot is free
	page *page
}

var idleCopies = sync.Pool{New: func() any { return new(privateCopy) }}

func newPrivateCopy(addToOriginal func(word int, amount int64)) *privateCopy {
	c := idleCopies.Get().(*privateCopy)
	c.addToOriginal = addToOriginal
	return c
}

// slotFor skews the table, so that a busy cell's digits have slots of their own even if the mesh's size is a power of two.
func (c *privateCopy) slotFor(pageNumber int) *pageSlot {
	const skew = 67
	return &c.slots[(pageNumber+pageNumber>>slotBits*skew)&(pageSlots-1)]
}

// tryAdd is the usual case of add, which is small enough for Go to inline.
func (c *privateCopy) tryAdd(word int, amount int64) bool {
	slot := c.slotFor(word >> pageBits)
	if slot.tag != word>>pageBits+1 {
		return false
	}
	held := &slot.page[word&(pageWords-1)]
	sum := *held + amount
	if digits.Wraps(*held, amount, sum) {
		return false
	}
	*held = sum
	return true
}

func (c *privateCopy) add(word int, amount int64) {
	if !c.tryAdd(word, amount) {
		c.addSlowly(word, amount)
	}
}

// addSlowly is for when tryAdd has failed.
func (c *privateCopy) addSlowly(word int, amount int64) {
	number := word >> pageBits
	switch slot := c.slotFor(number); slot.tag {
	case 0:
		*slot = pageSlot{number + 1, c.newPage()}
		c.taken = append(c.taken, slot)
		slot.page[word&(pageWords-1)] = amount
	case number + 1: // the word is full
		held := &slot.page[word&(pageWords-1)]
		c.addToOriginal(word, *held)
		*held = amount
	default:
		c.addToOriginal(word, amount)
	}
}

func (c *privateCopy) newPage() *page {
	if len(c.spare) == 0 {
		return new(page)
	}
	last := c.spare[len(c.spare)-1]
	c.spare = c.spare[:len(c.spare)-1]
	return last
}

// merge adds the copy to the original. It cannot be used after that.
func (c *privateCopy) merge() {
	for _, slot := range c.taken {
		for k, amount := range slot.page {
			if amount != 0 {
				c.addToOriginal((slot.tag-1)<<pageBits+k, amount)
				slot.page[k] = 0
			}
		}
		c.spare = append(c.spare, slot.page)
		*slot = pageSlot{}
	}
	c.taken, c.addToOriginal = c.taken[:0], nil
	idleCopies.Put(c)
}
