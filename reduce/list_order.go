package reduce

import (
	"context"
	"math"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/kernelabi"
	"github.com/lockstep/lockstep/internal/memory/memview"
)

// sorter puts in order the records that a GPU's items have staged. It is a counting sort: it counts each item's records,
// scans the counts, and moves each record to its item's start plus the number of its call.
//
// There may be far more items than room for counts. Those that have appended are then first numbered from 0, by going down a radix
// tree of the items' numbers. At each level a node has a mask of its children that have records, and a child's number is its rank among all set bits.
type sorter struct {
	stripes
	masks, ranks     backend.Buffer[uint32] // each has a word for every record, at least
	staged, elements parts
}

// leastSorterWords gives the tree's top level half a million bits.
const leastSorterWords = 1 << 14

// A mask has a bit for each of so many children.
const childBits, children = 5, 32

// stripes are the keys of the staged records. Each stripe has so many Slots, of which the first are Filled.
type stripes struct {
	Keys   backend.Buffer[kernelabi.Key]
	Slots  int
	Filled [kernelabi.Stripes]int
}

// readStripes takes a list's counts, and gives the number of records in its stripes.
func (s *stripes) readStripes(counts []int64) (records int) {
	for stripe := range s.Filled {
		s.Filled[stripe] = min(int(counts[(1+stripe)*kernelabi.StripeCountBytes/8]), s.Slots)
		records += s.Filled[stripe]
	}
	return records
}

func (s *stripes) fullest() int { return slices.Max(s.Filled[:]) }

// withKey visits the key in a slot of a stripe, if there is one.
func (s *stripes) withKey(slot, stripe int, visit func(*kernelabi.Key)) {
	if slot < s.Filled[stripe] {
		visit(&s.Keys.Data()[stripe*s.Slots+slot])
	}
}

// parts is a buffer of records as the largest pieces that divide a record. Only that view is set.
type parts struct {
	Quads backend.Buffer[[4]uint32]
	Words backend.Buffer[uint32]
	Bytes backend.Buffer[byte]
	Each  int // in a record
}

func partsOf[T any](records backend.Buffer[T]) parts {
	switch size := memview.Size[T](); {
	case size%16 == 0:
		return parts{Quads: backend.ViewAs[[4]uint32](records), Each: size / 16}
	case size%4 == 0:
		return parts{Words: backend.ViewAs[uint32](records), Each: size / 4}
	default:
		return parts{Bytes: records.Bytes(), Each: size}
	}
}

// place puts the records of a run of so many items after those that the list has.
func (s *sorter) place(ctx context.Context, items, length int) error {
	a, owners := keyArgs{stripes: s.stripes, ItemMask: math.MaxUint64}, items
	var err error
	if items > s.masks.Len() {
		if owners, err = s.numberOwners(ctx, items); err != nil {
			return err
		}
		a.ItemMask = 0
	}
	if a.Ranks, err = s.zeros(ctx, s.ranks, owners); err != nil {
		return err
	}
	dev := s.Keys.Device()
	if err := countRecordKernel.Run(ctx, dev, s.fullest(), kernelabi.Stripes, a); err != nil {
		return err
	}
	if _, err := ScanInto(ctx, a.Ranks, a.Ranks); err != nil {
		return err
	}
	return moveRecordKernel.Run(ctx, dev, s.staged.Each, s.fullest(), kernelabi.Stripes, moveArgs{a, s.staged, s.elements, length})
}

// numberOwners leaves in each key's Node the number of its item among those that have records, and gives how many they are.
func (s *sorter) numberOwners(ctx context.Context, items int) (nodes int, err error) {
	a, last := keyArgs{stripes: s.stripes, ItemMask: math.MaxUint64}, uint64(items-1)
	for last>>a.Shift/children >= uint64(s.masks.Len()) {
		a.Shift += childBits
	}
	nodes = int(last>>a.Shift/children) + 1
	for {
		if nodes, err = s.descend(ctx, a, nodes); err != nil || a.Shift == 0 {
			return nodes, err
		}
		a.Shift, a.ItemMask = a.Shift-childBits, children-1
	}
}

// descend moves each key from its node to that node's child, and gives the number of children.
func (s *sorter) descend(ctx context.Context, a keyArgs, nodes int) (int, error) {
	var err error
	if a.Masks, err = s.zeros(ctx, s.masks, nodes); err != nil {
		return 0, err
	}
	if a.Ranks, err = s.ranks.Slice(0, nodes); err != nil {
		return 0, err
	}
	dev := s.Keys.Device()
	if err := markChildKernel.Run(ctx, dev, s.fullest(), kernelabi.Stripes, a); err != nil {
		return 0, err
	}
	if err := countChildrenKernel.Run(ctx, dev, nodes, a); err != nil {
		return 0, err
	}
	total, err := ScanInto(ctx, a.Ranks, a.Ranks)
	if err != nil {
		return 0, err
	}
	return int(total), enterChildKernel.Run(ctx, dev, s.fullest(), kernelabi.Stripes, a)
}

func (*sorter) zeros(ctx context.Context, room backend.Buffer[uint32], n int) (backend.Buffer[uint32], error) {
	start, err := room.Slice(0, n)
	if err != nil {
		return start, err
	}
	return start, setToZero(ctx, start)
}

type keyArgs struct {
	stripes
	Masks, Ranks backend.Buffer[uint32]
	// These choose the bits of an item's number that count at this level.
	Shift    uint
	ItemMask uint64
}

// childOf gives a key's word among the masks, and its bit there. At the top level every key's Node is 0.
func (a *keyArgs) childOf(key *kernelabi.Key) (word uint64, bit uint32) {
	child := key.Item >> a.Shift & a.ItemMask
	return uint64(key.Node) + child/children, 1 << (child % children)
}

// ownerOf is the place of a key's item among the counts: its own number, or the one that the tree has given it.
func (a *keyArgs) ownerOf(key *kernelabi.Key) uint64 { return uint64(key.Node) + key.Item&a.ItemMask }

//lockstep:kernel
func markChild(slot, stripe int, a *keyArgs) {
	a.withKey(slot, stripe, func(key *kernelabi.Key) {
		word, bit := a.childOf(key)
		atomic.OrUint32(&a.Masks.Data()[word], bit)
	})
}

//lockstep:kernel
func countChildren(i int, a *keyArgs) {
	a.Ranks.Data()[i] = uint32(bits.OnesCount32(a.Masks.Data()[i]))
}

//lockstep:kernel
func enterChild(slot, stripe int, a *keyArgs) {
	a.withKey(slot, stripe, func(key *kernelabi.Key) {
		word, bit := a.childOf(key)
		key.Node = a.Ranks.Data()[word] + uint32(bits.OnesCount32(a.Masks.Data()[word]&(bit-1)))
	})
}

//lockstep:kernel
func countRecord(slot, stripe int, a *keyArgs) {
	a.withKey(slot, stripe, func(key *kernelabi.Key) { atomic.AddUint32(&a.Ranks.Data()[a.ownerOf(key)], 1) })
}

type moveArgs struct {
	keyArgs
	From, To parts
	Length   int // of the list before the run
}

//lockstep:kernel
func moveRecord(part, slot, stripe int, a *moveArgs) {
	a.withKey(slot, stripe, func(key *kernelabi.Key) {
		from := (stripe*a.Slots+slot)*a.From.Each + part
		to := (a.Length+int(a.Ranks.Data()[a.ownerOf(key)]+key.Call))*a.From.Each + part
		switch {
		case a.From.Quads.Len() > 0:
			a.To.Quads.Data()[to] = a.From.Quads.Data()[from]
		case a.From.Words.Len() > 0:
			a.To.Words.Data()[to] = a.From.Words.Data()[from]
		default:
			a.To.Bytes.Data()[to] = a.From.Bytes.Data()[from]
		}
	})
}
