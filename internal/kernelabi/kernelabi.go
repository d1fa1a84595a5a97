// Package kernelabi is what the code of lockstep-gen and the code that runs it agree on. Generated
// code lives in users' modules, so a change here takes a new Version, and they must generate again.
//
// A kernel's argument block has its own arguments, then the sides of its grid but the last, and then the reciprocals
// that its guard writes. After that block, at a multiple of 8 bytes, its PTX takes two hidden arguments. The first
// is the address of a record in device memory. That has the address of two flags, in host memory if the device
// can reach that. All else but its gate starts as zeros.
package kernelabi

// Version is the form of the generated code.
const Version = 4

// Target heads generated PTX.
const Target = ".version 7.0\n.target sm_70\n"

// AwaitNote is a comment that every thread of a queued run comes to before it touches device memory.
const AwaitNote = "// from here on, earlier launches must have ended"

// OnlyIfOld is a comment before a line that only gives a minimum or a maximum of float32 its NaN. A card
// of compute capability 8.0 can do that in the first instruction, which does no harm wherever else generated PTX has it.
const OnlyIfOld = "// only for old cards"

// WarpThreads is the number of a GPU's threads that run in step.
const WarpThreads = 32

// BlockThreads is the number of threads in a block, unless the kernel calls Together. So is lockstep::block_threads in kernel.cuh.
const BlockThreads = 256

// The hidden arguments, of 8 bytes each.
const (
	RecordAddressAt = 0
	TopTicketAt     = 8 // see OpenGate and ClaimAt
	HiddenBytes     = 16
)

// HiddenAt is where the hidden arguments lie, after others of that size.
func HiddenAt(argBytes int) int { return (argBytes + 7) &^ 7 }

// SideBytes is the size of a grid's side.
const SideBytes = 8

// GridBytes is the size of the arguments with the sides of a grid of so many dimensions.
func GridBytes(argBytes, dimensions int) int {
	if dimensions == 1 {
		return argBytes
	}
	return HiddenAt(argBytes) + (dimensions-1)*SideBytes
}

// PollsOnCPU takes the most instructions of an item, or 0 if that is unknown. Even the longest slab of items that do not poll is soon done.
func PollsOnCPU(work int) bool { return work == 0 || work > 100 }

// FirstPoll is the instructions that a GPU's thread does in a nest of loops before it polls.
const FirstPoll = 1 << 12

// FastEntry is the symbol in PTX of a kernel's fast version.
func FastEntry(entry string) string { return entry + "_fast" }

// CoarseEntry is that of its coarse version, in which a thread does several items side by side.
func CoarseEntry(entry string) string { return entry + "_coarse" }

// HoldsCoarseWarps reports whether, with rows of some length, at least three in four warps of a coarse version lie within one.
func HoldsCoarseWarps(rowLength, turns int) bool {
	items := WarpThreads * turns
	return rowLength >= 4*items || rowLength > 0 && rowLength%items == 0
}

// The record. Its failure is the greatest of Rank<<32 | cause, over the items that have failed.
const (
	FailureAt      = 0   // 8 bytes
	RankAt         = 4   // the upper half of that
	LoAt           = 8   // 8 bytes: the first item of the launch that failed
	FlagsAddressAt = 16  // 8 bytes
	SpareFlagsAt   = 24  // room for the flags, on a device that cannot reach host memory
	GateAt         = 32  // 8 bytes: see OpenGate
	TicksAt        = 128 // 4 bytes for each multiprocessor, modulo Ticks: its clock when it last read the stop flag
	Ticks          = 256
)

// OpenGate is the gate's first value. A run that fails or is stopped puts its top ticket there. A run whose
// top ticket is above the gate does nothing, so the launches that a queue has started after a failure are harmless.
const OpenGate = 1<<64 - 1

// QueuedBit is set in the top ticket of a run that is started on a stream. Others do not look at the gate, which spares short threads a load.
const QueuedBit = 1

// ClaimAt is the place in the record of a claim, which holds the greatest ticket of the items that have made it. An item's
// ticket is the run's top ticket less its number. Each run's tickets are above those of the runs before, so a place needs no clearing.
func ClaimAt(claim int) int { return TicksAt + 4*Ticks + 8*claim }

// An item's rank is FirstRank less its place in the launch. A poll ends an
// item that is outranked: by a lower one that has failed, or by StopRank.
const (
	FirstRank = 1<<31 - 1
	StopRank  = 1<<32 - 1
)

// MaxLaunchItems keeps every rank above 0, which stands for no failure.
const MaxLaunchItems = 1 << 30

// The flags, of 4 bytes each.
const (
	StopAt    = 0 // set by the host
	FailedAt  = 4 // set by the first item that fails
	FlagBytes = 8
)
