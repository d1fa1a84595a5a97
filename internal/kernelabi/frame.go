package kernelabi

import "unsafe"

// A kernel's vector code takes the address of a frame, which is aligned to LineBytes and
// holds no pointer that the garbage collector needs. It starts with a Frame. The argument
// block follows, then a Place for each buffer, texture and table, and then the code's own room.

// LineBytes is the size of a cache line, and of the widest vector.
const LineBytes = 64

// CallItems is the most items of one call. They lie between two multiples of it, and so differ only in their low words.
const CallItems = 1 << 30

// The vector code of a fast version works out offsets in 32 bits. It takes only buffers of
// at most MaxShortBytes, and so can add up to MaxShortSlack to an offset afterwards.
const (
	MaxShortBytes = 1<<31 - 2*MaxShortSlack
	MaxShortSlack = 1 << 19
)

// Frame is how vector code and its caller speak. The code returns when it is done, when
// items fail, and at short intervals, since it cannot be preempted. The caller then calls it again.
type Frame struct {
	Resume uint64 // 0 to start, and again at the end; in between, where the code goes on
	Item   uint64 // of lane 0
	First  uint64 // item of the call
	Count  uint32 // of the call's items
	Wanted uint32 // so many of them, or of the members of an item that cooperates, may go on looping

	Failed      uint32 // a bit for each lane that has just failed, or made a claim; the caller clears it
	Site        uint32
	SpecialUnit uintptr // a *specialunit.Table, if the code needs one
	Self        uintptr // the frame's own address
	Taken       uint32  // of the call's items, in code that refills its lanes
	LogLeft     int32   // the offset in the log of its next Entry

	Lanes  [LineBytes / 4]uint32 // 0, 1, 2 and so on
	Places [LineBytes / 4]uint32 // in such code, each lane's item less the first; in code that cooperates, its member
}

// Place is where a buffer, a texture or a table lies.
type Place struct {
	Address  uintptr
	Sampling Sampling // of a texture
}

// StagedPlace is what the Place of a list's staged records holds instead.
type StagedPlace struct {
	Address  uintptr
	Reserved uint32 // so many of them are in use
}

// Sampling is a texture's modes as numbers, so that the same code serves them all. Pairs are by axis.
type Sampling struct {
	// A coordinate is limited, multiplied by Scale, rounded down, and reduced modulo Repeat.
	Lowest, Highest          [2]float32
	Scale, Repeat, PerRepeat float32
	// Times Factor >> Shift, it is then in 512ths of a texel.
	Factor [2]uint32
	Shift  uint32
	// Indices repeat with Period, if that is not 0.
	Last, Period                  [2]uint32
	Linear, Mirror, Clamp, Border uint32 // 1 or 0
}

// The sizes of those structs.
const (
	FrameBytes = 192
	PlaceBytes = 80
)

// PlaceAt is where a Place lies in the frame. Buffers and textures come first, in the order of the arguments.
func PlaceAt(argBytes, place int) int { return FrameBytes + HiddenAt(argBytes) + place*PlaceBytes }

// Row ends the arguments of vector code whose items in a call all lie in one row of a grid.
type Row struct {
	FirstItem uint64 // of the whole row, within which a call may start
	Number    uint32 // the quotient that its items share
	// IsFirst and IsLast are 1 in the first and the last of a series of calls. Between those, a running sum stays in the frame, if all rows add to one cell.
	IsFirst, IsLast uint32
}

// RowBytes is the size of a Row.
const RowBytes = int(unsafe.Sizeof(Row{}))

// RowAt is where the Row lies in arguments of that size, which includes it.
func RowAt(argBytes int) int { return argBytes - RowBytes }
