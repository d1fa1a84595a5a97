package specialunit

import "sync"

// Table is the unit, arranged for look-ups. Generated code reads it, so it may grow only at its end.
type Table struct {
	Segments [64][2]uint32   // A, and B << 16 | -C
	Squares  [1 << 15]uint32 // by offset/4: the offset's square, and its inverse's << 16
	// Quadratics has K >> LowBits, and B << CBits | C. The bits cut from K are the same for all of a
	// function's segments, but for the logarithm's first, which has one less.
	Quadratics [len(Quadratics)][2]uint32
	// Corrections do without Squares. An offset's square is that of its top 12 bits, >> 9, less CorrectionBias,
	// plus two nibbles whose sum is below 16. Bits 8 to 12 of the offset choose the first word of a pair, and bits
	// 5 to 7 its nibble. Bits 12 to 16 choose the second word of a pair, and bits 2 to 4 its nibble.
	Corrections [32][2]uint32
	// Mirrored has each of the Segments, and then the one as far from the other end, which the cosine takes.
	Mirrored [64][2][2]uint32
}

// CorrectionBias keeps the Table's Corrections from being negative.
const CorrectionBias = 4

// How the Table packs a Quadratic.
const LowBits, CBits = 11, 13

// Tabulated makes the table on first use.
var Tabulated = sync.OnceValue(func() *Table {
	t := new(Table)
	for i := range uint32(len(t.Squares)) {
		square := Square(i << 2)
		t.Squares[i] |= square
		t.Squares[i^(1<<15-1)] |= square << 16
	}
	for i, s := range Segments {
		t.Segments[i] = [2]uint32{uint32(s.A), uint32(s.B<<16 | -s.C)}
	}
	for i := range t.Mirrored {
		t.Mirrored[i] = [2][2]uint32{t.Segments[i], t.Segments[len(t.Segments)-1-i]}
	}
	for i, q := range Quadratics {
		t.Quadratics[i] = [2]uint32{uint32(q.K >> LowBits), uint32(q.B<<CBits | q.C&(1<<CBits-1))}
	}
	for row := range uint32(len(t.Corrections)) {
		for column := range uint32(8) {
			top := row<<3 | column
			t.Corrections[row][0] |= (CorrectionBias + Square(top<<5) - top*top>>9) << (4 * column)
			t.Corrections[row][1] |= (Square(row<<12|column<<2) - Square(row<<12)) << (4 * column)
		}
	}
	return t
})
