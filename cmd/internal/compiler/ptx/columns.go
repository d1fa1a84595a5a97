package ptx

import (
	"fmt"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// columns gather the terms that all items add to one cell, once each at most, as for a residual or a dot product.
//
// They are a table in shared memory, with two rows for each digit and a column for each lane, so a warp's additions never meet.
// A term is cut into pieces of at most 20 bits, which go to neighbouring rows. An entry of 32 bits thus has room for 2^11 terms,
// and no addition need wait to learn whether it has wrapped. A round ends before there could be more.
type columns struct {
	tally *ir.Value
	at    int64
	own   string // the address of the thread's column, less at
}

const (
	pieceBits     = 20
	termsInColumn = 1 << (31 - pieceBits)
	// If the tables would be larger than this, several lanes share a column.
	maxColumnBytes = 20 << 10
	leastColumns   = 4
)

// rows has room for the pieces of the greatest exponent.
func (c *columns) rows() int64 {
	if c.tally.Args[1].Type == ir.F32 {
		return 32
	}
	return 132
}

// oddShift is how many bits a digit's second row is above its first.
func (c *columns) oddShift() int {
	if c.tally.Args[1].Type == ir.F32 {
		return pieceBits
	}
	return 16
}

func (k *kernel) columnsFit(count int64) bool {
	bytes := int64(0)
	for _, c := range k.columns {
		bytes += 4 * c.rows() * count
	}
	return bytes <= min(maxColumnBytes, (maxSharedBytes-k.tileBytes-k.privateBytes)/2, maxSharedBytes-k.privateBytes-maxCaches*leastCacheBytes)
}

func (k *kernel) planColumns(v *ir.Value) bool {
	c := &columns{tally: v}
	if k.columns = append(k.columns, c); !k.columnsFit(leastColumns) {
		k.columns = k.columns[:len(k.columns)-1]
		return false
	}
	k.columnsOf[v] = c
	return true
}

func (k *kernel) sizeColumns() {
	k.columnCount = warpThreads
	if k.loadsInLoop() { // its additions are few beside its loads, and shared memory is taken from the cache that those need
		k.columnCount = leastColumns
	}
	for !k.columnsFit(k.columnCount) {
		k.columnCount /= 2
	}
	for _, c := range k.columns {
		c.at = k.takeShared(4 * c.rows() * k.columnCount)
	}
}

func (k *kernel) loadsInLoop() bool {
	for v := range k.f.Values {
		if v.Op == ir.Load && v.Mem.Space == ir.Buffer && k.loopOf[v.Block] != nil {
			return true
		}
	}
	return false
}

func (k *kernel) startCountingTiles() {
	if len(k.columns) > 0 {
		k.tilesLeft = k.word32("mov.u32", fmt.Sprint(termsInColumn*k.columnCount/int64(k.threads*k.itemsPerThread)))
	}
}

// countTile gives the predicate that the columns have room for another.
func (k *kernel) countTile() string {
	if len(k.columns) == 0 {
		return ""
	}
	k.emit("sub.s32", k.tilesLeft, k.tilesLeft, "1")
	return k.compute(ir.Bool, "setp.ne.u32", k.tilesLeft, "0")
}

func (k *kernel) clearColumns(c *columns) {
	k.forRows(fmt.Sprint(c.rows()*k.columnCount/4), func(quad, _ string) {
		zero := k.word32("mov.u32", "0")
		k.emit("st.shared.v4.b32", at(k.sharedAt(quad, quadBytes), c.at), braced([]string{zero, zero, zero, zero}))
	})
	c.own = k.sharedAt(k.word32("and.b32", k.word32("mov.u32", "%tid.x"), fmt.Sprint(k.columnCount-1)), 4)
}

// addToColumns cuts a float32 into two pieces, for the rows of its digit. A float64 gives four, for rows that are all 16 bits apart.
func (k *kernel) addToColumns(c *columns, term splitTerm) {
	const spacing = 16
	shift, rowBytes := k.word32("and.b32", term.position, fmt.Sprint(spacing-1)), 4*k.columnCount
	from := func(bit int) string { return k.word32("sub.s32", fmt.Sprint(bit), shift) }
	var pieces []string
	step := rowBytes
	if c.tally.Args[1].Type == ir.F32 {
		low := k.word32("and.b32", k.word32("shl.b32", term.significand, shift), fmt.Sprint(1<<pieceBits-1))
		pieces, step = []string{low, k.word32("shr.s32", term.significand, from(pieceBits))}, 2*rowBytes
	} else {
		low := k.word64("shl.b64", term.significand, shift)
		for piece := range 3 {
			bits := k.word32("cvt.u32.u64", k.word64("shr.u64", low, fmt.Sprint(piece*spacing)))
			pieces = append(pieces, k.word32("and.b32", bits, fmt.Sprint(1<<spacing-1)))
		}
		pieces = append(pieces, k.word32("cvt.u32.u64", k.word64("shr.s64", term.significand, from(3*spacing))))
	}
	first := k.word32("mad.lo.u32", k.word32("shr.u32", term.position, fmt.Sprint(log2(spacing))), fmt.Sprint(step), c.own)
	for i, piece := range pieces {
		k.emit("red.shared.add.u32", at(first, c.at+int64(i)*rowBytes), piece)
	}
}

// emptyColumns has a thread total each row, four columns at a time. Each starts at a four of its own, and so in other banks.
func (k *kernel) emptyColumns(c *columns) {
	k.forRows(fmt.Sprint(c.rows()), func(row, next string) {
		start, total := k.sharedAt(row, 4*k.columnCount), k.word64("mov.b64", "0")
		quads := k.columnCount / 4
		for turn := range quads {
			quad := k.word32("and.b32", k.word32("add.s32", row, fmt.Sprint(turn)), fmt.Sprint(quads-1))
			entries := []string{k.newRegister(ir.I32), k.newRegister(ir.I32), k.newRegister(ir.I32), k.newRegister(ir.I32)}
			k.emit("ld.shared.v4.b32", braced(entries), at(k.word32("mad.lo.u32", quad, fmt.Sprint(quadBytes), start), c.at))
			part := k.word64("mul.wide.s32", entries[0], "1")
			for _, entry := range entries[1:] {
				part = k.word64("mad.wide.s32", entry, "1", part)
			}
			k.emit("add.s64", total, total, part)
		}
		k.emitIf(k.compute(ir.Bool, "setp.eq.s64", total, "0"), "bra", next)
		t, shift := targetOf(c.tally), k.word32("mul.lo.s32", k.word32("and.b32", row, "1"), fmt.Sprint(c.oddShift()))
		k.updateWord(t, k.wordFor(t, k.word32("shr.u32", row, "1"), k.again(c.tally.Args[0])), k.word64("shl.b64", total, shift))
	})
}
