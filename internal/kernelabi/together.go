package kernelabi

import (
	"cmp"
	"strings"
)

// In a kernel that calls backend.Together, each t of a call is a member. On a GPU an item is then a block, and a member a thread.

// The limits that docs/together.md states.
const (
	MaxMembers     = 1024
	MaxSharedBytes = 48 << 10 // which is what a GPU's kernel may declare
)

// BlockThreadsByWarps is for a version that goes by warps, in which an item has one warp and a block several items.
const BlockThreadsByWarps = 128

// Block gives the shape of a launch's blocks, from the fields of a backend.Launch.
func Block(itemsPerThread, threadsPerItem, blockThreads int) (threads, items int) {
	threads = cmp.Or(blockThreads, threadsPerItem, BlockThreads)
	if threadsPerItem > 0 {
		return threads, threads / threadsPerItem
	}
	return threads, threads * itemsPerThread
}

// OfMember starts the text of a site that is within Together.
const OfMember = "within Together: "

// A cause says how an item has failed, in 32 bits, and of an item's causes the greatest counts. Above the site is the
// member's rank, so that the lowest member is named. A claim outranks that, since an item goes on after one.
const (
	SiteBits = 20
	ClaimBit = MaxMembers << SiteBits
)

// CauseOf is that of a member's failure.
func CauseOf(site, member int) int { return (MaxMembers-1-member)<<SiteBits | site }

// Explain gives the text of a cause's site, and its member if it has one.
func Explain(cause int, sites []string) (text string, member int, isOfMember bool) {
	text, isOfMember = strings.CutPrefix(sites[cause&(1<<SiteBits-1)], OfMember)
	if isOfMember {
		member = MaxMembers - 1 - cause>>SiteBits%MaxMembers
	}
	return text, member, isOfMember
}
