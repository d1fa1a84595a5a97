package ptx

import (
	"fmt"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// A cache holds a block's updates of some words of a buffer or a tally. It is direct-mapped: a word's row is its number's low bits, plus a skew.
// The first word that comes to a row keeps it, and the row's tag says which that is. Others go straight to device memory. So a small
// target is all there, and of a large one the busiest words are likely to be, since they come first.
//
// The tags lie side by side, and then the values. Shared memory has no quick addition of 64 bits, so a sum's halves lie apart.
type cache struct {
	target
	rows, at int64
	isBusy   bool // some update has no other way
	// isApart is the predicate that no other buffer overlaps this one, through which an item might read what waits here.
	isApart string
}

const leastRows, mostRows = 32, 2048

const leastCacheBytes = leastRows * (4 + 8)

// wordType is that of a value in the cache. A float is there as its key.
func (t target) wordType() ir.Type {
	if t.op == ir.Tally || t.operand.Bits() == 64 {
		return ir.I64
	}
	return ir.I32
}

func (t target) wordBytes() int64 { return t.wordType().Cell().Size() }

func (t target) hasHalves() bool {
	return t.op == ir.Tally || t.op == ir.AtomicAdd && t.operand == ir.I64
}

func (c *cache) bytes() int64 { return c.rows * (4 + c.wordBytes()) }

// sizeCaches shares out the rows among the busy caches, as far as there is room.
func (k *kernel) sizeCaches() {
	fits := func() bool {
		rows, bytes := int64(0), k.tileBytes+k.privateBytes
		for _, c := range k.caches {
			if bytes += c.bytes(); c.isBusy {
				rows += c.rows
			}
		}
		return rows <= mostRows && bytes <= maxSharedBytes
	}
	for rows := int64(mostRows); rows >= leastRows; rows /= 2 {
		for _, c := range k.caches {
			if c.isBusy {
				c.rows = rows
			}
		}
		if fits() {
			break
		}
	}
	for _, c := range k.caches {
		c.at = k.takeShared(c.bytes())
	}
}

// isApart is the predicate that no other buffer in use overlaps this one, or "" if there is none.
func (k *kernel) isApart(own *ir.Memory) (predicate string) {
	end := func(buffer *ir.Memory) string {
		return k.word64("mad.lo.s64", k.length(buffer), fmt.Sprint(buffer.Size), k.bases[buffer])
	}
	for _, other := range k.f.Used(ir.Buffer) {
		if other != own {
			start := k.word64("max.u64", k.bases[own], k.bases[other])
			predicate = k.both(predicate, k.compute(ir.Bool, "setp.ge.u64", start, k.word64("min.u64", end(own), end(other))))
		}
	}
	return predicate
}

// valueAt is the place of a row's value, or of its low half. It takes the address that serves for the row's tag.
func (k *kernel) valueAt(c *cache, row, forTag string) string {
	if c.wordType() == ir.I64 && !c.hasHalves() {
		return at(k.sharedAt(row, 8), c.at+4*c.rows)
	}
	return at(forTag, c.at+4*c.rows)
}

func (c *cache) highAt(forTag string) string { return at(forTag, c.at+8*c.rows) }

func (k *kernel) clearCache(c *cache) {
	k.forRows(fmt.Sprint(c.rows), func(row, _ string) {
		forTag := k.sharedAt(row, 4)
		k.emit("st.shared.b32", at(forTag, c.at), "0")
		if c.hasHalves() {
			k.emit("st.shared.b32", k.valueAt(c, row, forTag), "0")
			k.emit("st.shared.b32", c.highAt(forTag), "0")
			return
		}
		k.emit(fmt.Sprint("st.shared.b", c.wordType().Bits()), k.valueAt(c, row, forTag), c.identity())
	})
}

// skew moves the rows of each tag along. Without it, words that lie a power of two apart would all want one row: the digits
// of a busy cell, or the voxels along a beam. It is small, so that a stretch of words that nearly fills the cache still fits.
const skew = 37

// skewed moves a row by a step for each unit of the tag's two low digits, in the base of the rows.
func (k *kernel) skewed(c *cache, row, tag string, step int) string {
	steps := k.word32("add.s32", k.word32("shr.u32", tag, fmt.Sprint(log2(c.rows))), tag)
	return k.word32("mad.lo.s32", steps, fmt.Sprint(step), row)
}

// updateCached updates the word with a number. It takes the operand as the cache has it.
func (k *kernel) updateCached(c *cache, word, x string) {
	hit, missed, direct, done := k.newLabel("hit"), k.newLabel("missed"), k.newLabel("direct"), k.newLabel("updated")
	tag := k.word32("add.s32", k.word32("cvt.u32.u64", k.word64("shr.u64", word, fmt.Sprint(log2(c.rows)))), "1")
	row := k.word32("and.b32", k.skewed(c, k.word32("cvt.u32.u64", word), tag, skew), fmt.Sprint(c.rows-1))
	forTag := k.sharedAt(row, 4)
	seen := k.word32("ld.relaxed.cta.shared.b32", at(forTag, c.at))
	k.emitIf(k.compute(ir.Bool, "setp.ne.u32", seen, tag), "bra", "$"+missed)
	k.label(hit)
	if c.hasHalves() {
		k.addToHalves(c, k.valueAt(c, row, forTag), c.highAt(forTag), word, x)
	} else {
		k.emit("red.shared."+c.instruction(), k.valueAt(c, row, forTag), x)
	}
	k.emit("bra", "$"+done)

	k.label(missed)
	k.skipZero(c.target, x, done)
	k.emitIf(k.compute(ir.Bool, "setp.ne.u32", seen, "0"), "bra", "$"+direct)
	owner := k.word32("atom.shared.cas.b32", at(forTag, c.at), "0", tag)
	isOurs := k.compute(ir.Bool, "or.pred", k.compute(ir.Bool, "setp.eq.u32", owner, "0"), k.compute(ir.Bool, "setp.eq.u32", owner, tag))
	k.emitIf(isOurs, "bra", "$"+hit)
	k.label(direct)
	k.updateWord(c.target, word, x)
	k.label(done)
}

// addToHalves carries from the low half to the high. In a tally a high half that wraps carries on, as a digit does.
func (k *kernel) addToHalves(c *cache, lowAt, highAt, word, x string) {
	low, high := k.word32("cvt.u32.u64", x), k.word32("cvt.u32.u64", k.word64("shr.u64", x, "32"))
	lowSum := k.word32("add.s32", k.word32("atom.shared.add.u32", lowAt, low), low)
	high = k.word32("add.s32", high, k.word32("selp.b32", "1", "0", k.compute(ir.Bool, "setp.lt.u32", lowSum, low)))
	if c.op != ir.Tally {
		k.emitIf(k.compute(ir.Bool, "setp.ne.u32", high, "0"), "red.shared.add.u32", highAt, high)
		return
	}
	k.carryIfWrapped(c.target, word, x, k.wraps(ir.I32, k.word32("atom.shared.add.u32", highAt, high), high))
}

func (k *kernel) emptyCache(c *cache) {
	k.forRows(fmt.Sprint(c.rows), func(row, next string) {
		forTag := k.sharedAt(row, 4)
		tag := k.word32("ld.shared.b32", at(forTag, c.at))
		k.emitIf(k.compute(ir.Bool, "setp.eq.u32", tag, "0"), "bra", next)
		lowBits := k.word32("and.b32", k.skewed(c, row, tag, -skew), fmt.Sprint(c.rows-1))
		word := k.word64("mad.wide.u32", k.word32("sub.s32", tag, "1"), fmt.Sprint(c.rows), k.word64("cvt.u64.u32", lowBits))
		if !c.hasHalves() {
			k.updateWord(c.target, word, k.compute(c.wordType(), fmt.Sprint("ld.shared.b", c.wordType().Bits()), k.valueAt(c, row, forTag)))
			return
		}
		low, high := k.word32("ld.shared.b32", k.valueAt(c, row, forTag)), k.word32("ld.shared.b32", c.highAt(forTag))
		k.updateWord(c.target, word, k.word64("or.b64", k.word64("shl.b64", k.word64("cvt.u64.u32", high), "32"), k.word64("cvt.u64.u32", low)))
	})
}

// updateWord is updateCached in device memory.
func (k *kernel) updateWord(t target, word, x string) {
	place := at(k.wordAddress(t, word), 0)
	switch {
	case t.op == ir.Tally:
		k.carryIfWrapped(t, word, x, k.wraps(ir.I64, k.word64("atom.global.add.u64", place, x), x))
	case t.operand.IsFloat():
		k.updateInMemory(t, place, k.compute(t.operand, move(t.wordType()), k.flipIfNegative(t.wordType(), x)))
	default:
		k.updateInMemory(t, place, x)
	}
}

func (k *kernel) wordAddress(t target, word string) string {
	return k.word64("mad.lo.s64", word, fmt.Sprint(t.wordBytes()), k.bases[t.memory])
}
