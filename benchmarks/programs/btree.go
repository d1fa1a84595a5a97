// btree answers a batch of point queries and a batch of range queries in a B+ tree, whose nodes lie in one array.

package programs

import (
	"context"

	"github.com/lockstep/lockstep/backend"
)

const (
	btreeOrder   = 64 // the most keys in a node
	btreeMissing = -1 // the answer for a key that the tree lacks
)

// btreeNode has Count rising keys. In a leaf, each has a link to its record, and the records are in the order of their keys.
// In any other node, each is the least key under the child that it has a link to.
type btreeNode struct {
	Count int32
	Keys  [btreeOrder]int32
	Links [btreeOrder]int32
}

// btreeRange is the keys from Low to High, both included.
type btreeRange struct{ Low, High int32 }

type btreeArgs struct {
	Nodes   backend.Buffer[btreeNode] // with the root last
	Records backend.Buffer[int32]
	Height  int // the number of links from the root to a leaf

	Keys   backend.Buffer[int32] // the point queries
	Values backend.Buffer[int32] // the record of each

	Ranges         backend.Buffer[btreeRange]
	Firsts, Counts backend.Buffer[int32] // where the records of each range start, and how many they are
}

// keysUpTo counts the node's keys that are at most key, by bisection.
func (n *btreeNode) keysUpTo(key int32) int {
	low, high := 0, int(n.Count)
	for low < high {
		middle := (low + high) / 2
		if n.Keys[middle] <= key {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

// btreeLeaf goes down from the root to the leaf where key belongs.
func btreeLeaf(nodes []btreeNode, height int, key int32) *btreeNode {
	node := &nodes[len(nodes)-1]
	for range height {
		child := max(node.keysUpTo(key)-1, 0)
		node = &nodes[node.Links[child]]
	}
	return node
}

// btreeRank counts the whole tree's keys that are at most key.
func btreeRank(nodes []btreeNode, height int, key int32) int32 {
	leaf := btreeLeaf(nodes, height, key)
	return leaf.Links[0] + int32(leaf.keysUpTo(key))
}

// btreeFind answers one point query.
//
//lockstep:kernel
func btreeFind(i int, a *btreeArgs) {
	key := a.Keys.Data()[i]
	leaf := btreeLeaf(a.Nodes.Data(), a.Height, key)
	value := int32(btreeMissing)
	if slot := leaf.keysUpTo(key) - 1; slot >= 0 && leaf.Keys[slot] == key {
		value = a.Records.Data()[leaf.Links[slot]]
	}
	a.Values.Data()[i] = value
}

// btreeFindRange answers one range query.
//
//lockstep:kernel
func btreeFindRange(i int, a *btreeArgs) {
	keys := a.Ranges.Data()[i]
	first := btreeRank(a.Nodes.Data(), a.Height, keys.Low-1)
	end := btreeRank(a.Nodes.Data(), a.Height, keys.High)
	a.Firsts.Data()[i] = first
	a.Counts.Data()[i] = end - first
}

// btreeAnswer answers both batches.
func btreeAnswer(ctx context.Context, dev backend.Device, a btreeArgs) error {
	return backend.Queue(ctx, dev, func(ctx context.Context) error {
		if err := btreeFindKernel.Run(ctx, dev, a.Keys.Len(), a); err != nil {
			return err
		}
		return btreeFindRangeKernel.Run(ctx, dev, a.Ranges.Len(), a)
	})
}
