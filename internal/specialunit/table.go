package specialunit

import "sync"

// Table is the unit, arranged for look-ups. Generated code reads it, so it may grow only at its end.
type Table struct {
	Segments [64][2]uint32   // A, and B << 16 | -C
	Squares  [1 << 15]uint32 // by offset/4: the offset's square, and its inverse's << 16
	// Quadratics has K >> LowBits, and B << CBits | C. The bits cut from K are the same for all of a
	// function's segments, but for the logarithm's first, which has one less.
	Quadratics [len(Quadratics)][2]uint32
}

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
	for i, q := range Quadratics {
		t.Quadratics[i] = [2]uint32{uint32(q.K >> LowBits), uint32(q.B<<CBits | q.C&(1<<CBits-1))}
	}
	return t
})
