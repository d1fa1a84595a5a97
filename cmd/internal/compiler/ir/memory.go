package ir

import (
	"encoding/binary"
	"slices"
)

// Space is a kind of memory.
type Space uint8

// The spaces. Buffers may overlap one another; nothing else overlaps.
const (
	Arguments Space = iota
	Buffer
	Texture
	Local // the item's own; a store comes before any load
	Table
	// Memo is 8 bytes that hold any number at an item's start. A back end does well to leave there what a near item stored.
	Memo
	Shared  // the item's own, which its members reach too
	Private // each member has its own, which lasts from one region to the next
)

// IsVariable reports whether the space is that of an item's variables, which nothing outside the item can read.
func (s Space) IsVariable() bool { return s == Local || s == Shared || s == Private }

// IsCommon reports whether it is written, and all lanes reach the same bytes by the same offset.
func (s Space) IsCommon() bool { return s == Buffer || s == Shared }

// Memory is the argument block, or one buffer, texture, variable or table.
type Memory struct {
	ID    int
	Space Space
	Name  string
	// Size is in bytes: of the whole, or of one element of a buffer or texture.
	Size int64
	// At is where a buffer or texture lies in the argument block: 8 bytes of
	// address, and then its length, or its width and height.
	At   int64
	Data []byte // of a table
	Pos  Pos    // of a variable's declaration
	// Rows is the length of a Shared variable that is an array, and else 0.
	Rows int64

	isParsed bool // so its name is its own
}

// MayOverlap reports whether a byte of m may be one of another memory's.
func (m *Memory) MayOverlap(other *Memory) bool {
	return m == other || m.Space == Buffer && other.Space == Buffer
}

// ReadOnly reports whether loads from m always give the same.
func (m *Memory) ReadOnly() bool { return m.Space == Arguments || m.Space == Table }

// NewMemory numbers a copy of m.
func (f *Func) NewMemory(m Memory) *Memory {
	m.ID = f.memories
	f.memories++
	return &m
}

// Used lists the memories of a space that instructions name, oldest first.
func (f *Func) Used(space Space) (used []*Memory) {
	seen := map[*Memory]bool{}
	for v := range f.Values {
		if v.Mem != nil && v.Mem.Space == space && !seen[v.Mem] {
			seen[v.Mem] = true
			used = append(used, v.Mem)
		}
	}
	slices.SortFunc(used, func(a, b *Memory) int { return a.ID - b.ID })
	return used
}

// Cell is how a scalar lies in memory, where it is aligned to its size.
type Cell uint8

// The cells.
const (
	NoCell Cell = iota
	Flag        // a Bool in one byte, of which any but 0 is true
	Int8
	Uint8
	Int16
	Uint16
	Word32
	Word64
	Float32
	Float64
)

var cells = [...]struct {
	name string
	size int64
	typ  Type
}{
	Flag: {"flag", 1, Bool}, Int8: {"int8", 1, I32}, Uint8: {"uint8", 1, I32}, Int16: {"int16", 2, I32}, Uint16: {"uint16", 2, I32},
	Word32: {"word32", 4, I32}, Word64: {"word64", 8, I64}, Float32: {"float32", 4, F32}, Float64: {"float64", 8, F64},
}

func (c Cell) String() string { return cells[c].name }

// Size is in bytes.
func (c Cell) Size() int64 { return cells[c].size }

// Type is that of the value which the cell holds.
func (c Cell) Type() Type { return cells[c].typ }

// Cell is the cell that holds any value of type t.
func (t Type) Cell() Cell {
	return [...]Cell{Bool: Flag, I32: Word32, I64: Word64, F32: Float32, F64: Float64}[t]
}

// Read gives the value of the cell that starts memory.
func (c Cell) Read(memory []byte) uint64 {
	var word [8]byte
	copy(word[:], memory[:c.Size()])
	bits := binary.LittleEndian.Uint64(word[:])
	switch c {
	case Flag:
		return bit(bits != 0)
	case Int8:
		return uint64(uint32(int8(bits)))
	case Int16:
		return uint64(uint32(int16(bits)))
	}
	return bits
}

// Write sets the cell that starts memory.
func (c Cell) Write(memory []byte, bits uint64) {
	var word [8]byte
	binary.LittleEndian.PutUint64(word[:], bits)
	copy(memory[:c.Size()], word[:])
}

// Handle is the number of a buffer or a texture among the arguments.
func (f *Func) Handle(m *Memory) int { return slices.Index(f.Handles, m) }

// HandlesWith lists, in rising order, the numbers of the buffers that some instruction of a kind names.
func (f *Func) HandlesWith(isOfKind func(Op) bool) (handles []int) {
	isNamed := map[*Memory]bool{}
	for v := range f.Values {
		isNamed[v.Mem] = isNamed[v.Mem] || isOfKind(v.Op)
	}
	for number, m := range f.Handles {
		if isNamed[m] {
			handles = append(handles, number)
		}
	}
	return handles
}
