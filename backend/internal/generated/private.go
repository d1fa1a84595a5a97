package generated

import (
	"slices"
	"sync"

	"github.com/lockstep/lockstep/internal/kernelabi/digits"
)

// A private copy has at most 16 MiB of pages.
const (
	pageBits  = 9
	pageWords = 1 << pageBits
	wordBytes = 8
	pageBytes = pageWords * wordBytes
	mostPages = 1 << 12
)

// A word holds what its user puts there: a tally's digit, the bits of a float64, or a buffer's cells.
type page [pageWords]int64

// privateCopy gathers what one worker adds to a tally or a buffer, so that no core waits for another. It has only the
// pages that the worker touches first. What falls in any other goes straight to the original.
type privateCopy struct {
	// addToOriginal is atomic.
	addToOriginal func(word int, amount int64)

	pages []*page // by number, and nil for most
	taken []int   // the numbers of the others
	spare []*page // all zero
}

var idleCopies = sync.Pool{New: func() any { return new(privateCopy) }}

func newPrivateCopy(words int, addToOriginal func(word int, amount int64)) *privateCopy {
	c, count := idleCopies.Get().(*privateCopy), words>>pageBits+1
	c.addToOriginal, c.pages = addToOriginal, slices.Grow(c.pages[:0], count)[:count]
	return c
}

// add is for a copy whose words are integers that must not wrap.
func (c *privateCopy) add(word int, amount int64) {
	held := c.from(word)
	switch {
	case held == nil:
		c.addToOriginal(word, amount)
	case digits.Wraps(held[0], amount, held[0]+amount):
		c.addToOriginal(word, held[0])
		held[0] = amount
	default:
		held[0] += amount
	}
}

// from gives the rest of a word's page. It is nil if the copy lacks that, and has no room for it.
func (c *privateCopy) from(word int) []int64 {
	number := word >> pageBits
	if c.pages[number] == nil {
		if len(c.taken) == mostPages {
			return nil
		}
		c.pages[number], c.taken = c.newPage(), append(c.taken, number)
	}
	return c.pages[number][word&(pageWords-1):]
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
	for _, number := range c.taken {
		p := c.pages[number]
		for k, amount := range p {
			if amount != 0 {
				c.addToOriginal(number<<pageBits+k, amount)
				p[k] = 0
			}
		}
		c.spare, c.pages[number] = append(c.spare, p), nil
	}
	c.taken, c.addToOriginal = c.taken[:0], nil
	idleCopies.Put(c)
}
