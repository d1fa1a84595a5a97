package reduce

import (
	"context"
	"math"
	"math/bits"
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
	keys             backend.Buffer[kernelabi.Key]
	masks, ranks     backend.Buffer[uint32] // each has a word for every record, at least
	staged, elements parts
}

// leastSorterWords gives the tree's top level half a million bits.
const leastSorterWords = 1 << 14

// A mask has a bit for each of so many children.
const childBits, children = 5, 32

// parts is a buffer of records as words, or as bytes if a record is no whole number of words.
type parts struct {
	Words backend.Buffer[uint32]
	Bytes backend.Buffer[byte]
	Each  int // in a record
}

func partsOf[T any](records backend.Buffer[T]) parts {
	if words, err := records.Words(); err == nil {
		return parts{Words: words, Each: memview.Size[T]() / 4}
	}
	return parts{Bytes: records.Bytes(), Each: memview.Size[T]()}
}

// place puts the records of a run of so many items after those that the list has.
func (s *sorter) place(ctx context.Context, items, records, length int) error {
	a, owners := keyArgs{Keys: s.keys, ItemMask: math.MaxUint64}, items
	var err error
	if items > s.masks.Len() {
		if owners, err = s.numberOwners(ctx, items, records); err != nil {
			return err
		}
		a.ItemMask = 0
	}
	if a.Ranks, err = s.zeros(ctx, s.ranks, owners); err != nil {
		return err
	}
	dev := s.keys.Device()
	if err := countRecordKernel.Run(ctx, dev, records, a); err != nil {
		return err
	}
	if _, err := ScanInto(ctx, a.Ranks, a.Ranks); err != nil {
		return err
	}
	return moveRecordKernel.Run(ctx, dev, s.staged.Each, records, moveArgs{a, s.staged, s.elements, length})
}

// numberOwners leaves in each key's Node the number of its item among those that have records, and gives how many they are.
func (s *sorter) numberOwners(ctx context.Context, items, records int) (nodes int, err error) {
	a, last := keyArgs{Keys: s.keys, ItemMask: math.MaxUint64}, uint64(items-1)
	for last>>a.Shift/children >= uint64(s.masks.Len()) {
		a.Shift += childBits
	}
	nodes = int(last>>a.Shift/children) + 1
	for {
		if nodes, err = s.descend(ctx, a, nodes, records); err != nil || a.Shift == 0 {
			return nodes, err
		}
		a.Shift, a.ItemMask = a.Shift-childBits, children-1
	}
}

// descend moves each key from its node to that node's child, and gives the number of children.
func (s *sorter) descend(ctx context.Context, a keyArgs, nodes, records int) (int, error) {
	var err error
	if a.Masks, err = s.zeros(ctx, s.masks, nodes); err != nil {
		return 0, err
	}
	if a.Ranks, err = s.ranks.Slice(0, nodes); err != nil {
		return 0, err
	}
	dev := s.keys.Device()
	if err := markChildKernel.Run(ctx, dev, records, a); err != nil {
		return 0, err
	}
	if err := countChildrenKernel.Run(ctx, dev, nodes, a); err != nil {
		return 0, err
	}
	total, err := ScanInto(ctx, a.Ranks, a.Ranks)
	if err != nil {
		return 0, err
	}
	return int(total), enterChildKernel.Run(ctx, dev, records, a)
}

func (*sorter) zeros(ctx context.Context, room backend.Buffer[uint32], n int) (backend.Buffer[uint32], error) {
	start, err := room.Slice(0, n)
	if err != nil {
		return start, err
	}
	return start, setToZero(ctx, start)
}

type keyArgs struct {
	Keys         backend.Buffer[kernelabi.Key]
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
func markChild(i int, a *keyArgs) {
	if key := &a.Keys.Data()[i]; key.Call == 0 {
		word, bit := a.childOf(key)
		atomic.OrUint32(&a.Masks.Data()[word], bit)
	}
}

//lockstep:kernel
func countChildren(i int, a *keyArgs) {
	a.Ranks.Data()[i] = uint32(bits.OnesCount32(a.Masks.Data()[i]))
}

//lockstep:kernel
func enterChild(i int, a *keyArgs) {
	key := &a.Keys.Data()[i]
	word, bit := a.childOf(key)
	key.Node = a.Ranks.Data()[word] + uint32(bits.OnesCount32(a.Masks.Data()[word]&(bit-1)))
}

//lockstep:kernel
func countRecord(i int, a *keyArgs) {
	atomic.AddUint32(&a.Ranks.Data()[a.ownerOf(&a.Keys.Data()[i])], 1)
}

type moveArgs struct {
	keyArgs
	From, To parts
	Length   int // of the list before the run
}

//lockstep:kernel
func moveRecord(part, record int, a *moveArgs) {
	key := &a.Keys.Data()[record]
	place := a.Length + int(a.Ranks.Data()[a.ownerOf(key)]+key.Call)
	from, to := record*a.From.Each+part, place*a.From.Each+part
	if a.From.Words.Len() > 0 {
		a.To.Words.Data()[to] = a.From.Words.Data()[from]
	} else {
		a.To.Bytes.Data()[to] = a.From.Bytes.Data()[from]
	}
}
