package reduce

import (
	"context"
	"math"
	"math/bits"
	"sync/atomic"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/backstage"
	"github.com/lockstep/lockstep/internal/kernelabi"
	"github.com/lockstep/lockstep/internal/memory/memview"
)

// sorter puts in order the records that a GPU's items have staged. It is a counting sort: it counts each item's records,
// scans the counts, and moves each record to its item's start plus the number of its call.
//
// There may be far more items than room for counts. Those that have appended are then first numbered from 0, by going down a radix
// tree of the items' numbers. At each level a node has a mask of its children that have records, and a child's number is its rank among all set bits.
//
// The host does not know how many records there are. So it sizes each step for the most that there can be.
type sorter struct {
	stripes
	masks, ranks     backend.Buffer[uint32] // each has a word for every record, at least
	chain            backend.Buffer[uint64] // for a scan of all the ranks
	staged, elements parts
}

// newSorter is for a list whose other parts have been allocated.
func newSorter[T any](s *listState, l List[T], err *error) *sorter {
	dev, words := l.elements.Device(), max(s.Capacity, leastSorterWords)
	return &sorter{
		stripes:  stripes{listCounts: s.listCounts, Keys: l.keys, Lanes: min(s.Slots, mostLanes)},
		masks:    allocFor[uint32](s, dev, words, err),
		ranks:    allocFor[uint32](s, dev, words, err),
		chain:    allocFor[uint64](s, dev, scanJob(dev, words).chainWords(), err),
		staged:   partsOf(l.staged),
		elements: partsOf(l.elements),
	}
}

// leastSorterWords gives the tree's top level half a million bits.
const leastSorterWords = 1 << 14

// A mask has a bit for each of so many children.
const childBits, children = 5, 32

// stripes are the keys of the staged records.
type stripes struct {
	listCounts
	Keys backend.Buffer[kernelabi.Key]
	// Lanes is how many items share out the slots of a stripe.
	Lanes int
}

// mostLanes fill a GPU, and yet soon find that a large list has few records.
const mostLanes = 1 << 15

// eachKey visits those of a lane, with the number of their slots.
func (s *stripes) eachKey(lane, stripe int, visit func(key *kernelabi.Key, slot int)) {
	first := stripe * s.Slots
	for slot, end := first+lane, first+s.filled(stripe); slot < end; slot += s.Lanes {
		visit(&s.Keys.Data()[slot], slot)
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
		return parts{Quads: backstage.ViewAs[[4]uint32](records), Each: size / 16}
	case size%4 == 0:
		return parts{Words: backstage.ViewAs[uint32](records), Each: size / 4}
	default:
		return parts{Bytes: records.Bytes(), Each: size}
	}
}

// place puts the records of a run of so many items after those that the list has.
func (s *sorter) place(ctx context.Context, items int) error {
	a, owners := keyArgs{stripes: s.stripes, ItemMask: math.MaxUint64}, items
	var err error
	if items > s.masks.Len() {
		if owners, err = s.numberOwners(ctx, items); err != nil {
			return err
		}
		a.ItemMask = 0
	}
	if a.Ranks, err = cleared(ctx, s.ranks, owners); err != nil {
		return err
	}
	dev := s.Keys.Device()
	if err := countRecordKernel.Run(ctx, dev, s.Lanes, kernelabi.Stripes, a, backend.QuickItems()); err != nil {
		return err
	}
	if err := scanInPlace(ctx, a.Ranks, s.chain); err != nil {
		return err
	}
	return moveRecordKernel.Run(ctx, dev, s.staged.Each, s.Lanes, kernelabi.Stripes, moveArgs{a, s.staged, s.elements}, backend.QuickItems())
}

// numberOwners leaves in each key's Node the number of its item among those that have records. It gives a bound on those numbers.
func (s *sorter) numberOwners(ctx context.Context, items int) (nodes int, err error) {
	a, last := keyArgs{stripes: s.stripes, ItemMask: math.MaxUint64}, uint64(items-1)
	for last>>a.Shift/children >= uint64(s.masks.Len()) {
		a.Shift += childBits
	}
	nodes = int(last>>a.Shift/children) + 1
	for {
		if err := s.descend(ctx, a, nodes); err != nil {
			return 0, err
		}
		nodes = min(nodes*children, s.Capacity)
		if a.Shift == 0 {
			return nodes, nil
		}
		a.Shift, a.ItemMask = a.Shift-childBits, children-1
	}
}

// descend moves each key from its node, of at most so many, to that node's child.
func (s *sorter) descend(ctx context.Context, a keyArgs, nodes int) (err error) {
	if a.Masks, err = cleared(ctx, s.masks, nodes); err != nil {
		return err
	}
	if a.Ranks, err = s.ranks.Slice(0, nodes); err != nil {
		return err
	}
	dev := s.Keys.Device()
	if err := markChildKernel.Run(ctx, dev, s.Lanes, kernelabi.Stripes, a, backend.QuickItems()); err != nil {
		return err
	}
	if err := countChildrenKernel.Run(ctx, dev, nodes, a); err != nil {
		return err
	}
	if err := scanInPlace(ctx, a.Ranks, s.chain); err != nil {
		return err
	}
	return enterChildKernel.Run(ctx, dev, s.Lanes, kernelabi.Stripes, a, backend.QuickItems())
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

//lockstep:kernel portable
func markChild(lane, stripe int, a *keyArgs) {
	a.eachKey(lane, stripe, func(key *kernelabi.Key, _ int) {
		word, bit := a.childOf(key)
		atomic.OrUint32(&a.Masks.Data()[word], bit)
	})
}

//lockstep:kernel portable
func countChildren(i int, a *keyArgs) {
	a.Ranks.Data()[i] = uint32(bits.OnesCount32(a.Masks.Data()[i]))
}

//lockstep:kernel portable
func enterChild(lane, stripe int, a *keyArgs) {
	a.eachKey(lane, stripe, func(key *kernelabi.Key, _ int) {
		word, bit := a.childOf(key)
		key.Node = a.Ranks.Data()[word] + uint32(bits.OnesCount32(a.Masks.Data()[word]&(bit-1)))
	})
}

//lockstep:kernel portable
func countRecord(lane, stripe int, a *keyArgs) {
	a.eachKey(lane, stripe, func(key *kernelabi.Key, _ int) { atomic.AddUint32(&a.Ranks.Data()[a.ownerOf(key)], 1) })
}

type moveArgs struct {
	keyArgs
	From, To parts
}

//lockstep:kernel portable
func moveRecord(part, lane, stripe int, a *moveArgs) {
	length := int(*a.length())
	a.eachKey(lane, stripe, func(key *kernelabi.Key, slot int) {
		from := slot*a.From.Each + part
		to := (length+int(a.Ranks.Data()[a.ownerOf(key)]+key.Call))*a.From.Each + part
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
