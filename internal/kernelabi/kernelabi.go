// Package kernelabi is what the PTX of lockstep-gen and the code that launches
// it agree on. Generated PTX lives in users' modules, so none of it may change.
//
// After its arguments, at a multiple of 8 bytes, a kernel takes two addresses:
// of a record in device memory, and of two flags, in host memory if the device
// can reach that. All start as zeros.
package kernelabi

import (
	"bytes"
	"crypto/sha256"
	"fmt"
)

// Version is the form of the generated code.
const Version = 1

// BlockThreads is the number of threads in a block.
const BlockThreads = 256

// HiddenBytes is the size of the two addresses.
const HiddenBytes = 16

// HiddenAt is where the addresses lie, after arguments of that size.
func HiddenAt(argBytes int) int { return (argBytes + 7) &^ 7 }

// The record. Its failure is the greatest of Rank<<32 | site, over the items that have failed.
const (
	FailureAt   = 0  // 8 bytes
	RankAt      = 4  // the upper half of that
	LoAt        = 8  // 8 bytes: the first item of the launch that failed
	TickAt      = 16 // 4 bytes: the clock when a thread last read the stop flag
	RecordBytes = 24
)

// An item's rank is FirstRank less its place in the launch. A poll ends an
// item that is outranked: by a lower one that has failed, or by StopRank.
const (
	FirstRank = 1<<31 - 1
	StopRank  = 1<<32 - 1
)

// The flags, of 4 bytes each.
const (
	StopAt    = 0 // set by the host
	FailedAt  = 4 // set by the first item that fails
	FlagBytes = 8
)

// Digest identifies the text of a source file, however git checked its lines out.
func Digest(text []byte) string {
	const digestBytes = 12
	sum := sha256.Sum256(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")))
	return fmt.Sprintf("%x", sum[:digestBytes])
}
