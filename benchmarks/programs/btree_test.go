// The inputs of btree, and the same job in plain Go.

package programs

import "context"

func setUpBtree(t *trial) {
	recordCount := t.size("recordCount", 4000, 1_000_000, 4_000_000)
	keyCount := t.size("keyCount", 300, 40_000, 8_000_000)
	rangeCount := t.size("rangeCount", 200, 20_000, 4_000_000)

	// The gaps between the keys make half of the point queries miss.
	var greatest int32
	storedKeys := values(recordCount, func() int32 {
		greatest += 1 + t.Int32N(3)
		return greatest
	})
	nodes, height := btreeBuild(t, storedKeys)
	t.size("height", height, height, height)
	records := values(recordCount, t.Int32)
	keys := values(keyCount, func() int32 { return t.Int32N(greatest + 10) })
	ranges := values(rangeCount, func() btreeRange {
		low := t.Int32N(greatest + 10)
		return btreeRange{Low: low, High: low + t.Int32N(3000)}
	})
	found := make([]int32, keyCount)
	firsts := make([]int32, rangeCount)
	counts := make([]int32, rangeCount)

	a := btreeArgs{
		Nodes:   in(t, "nodes", nodes),
		Records: in(t, "records", records),
		Height:  height,
		Keys:    in(t, "keys", keys),
		Values:  out(t, "values", found, 0),
		Ranges:  in(t, "ranges", ranges),
		Firsts:  out(t, "firsts", firsts, 0),
		Counts:  out(t, "counts", counts, 0),
	}
	t.run = func(ctx context.Context) error { return btreeAnswer(ctx, t.dev, a) }
	t.plain = func() {
		for i, key := range keys {
			leaf := btreeLeaf(nodes, height, key)
			found[i] = btreeMissing
			if slot := leaf.keysUpTo(key) - 1; slot >= 0 && leaf.Keys[slot] == key {
				found[i] = records[leaf.Links[slot]]
			}
		}
		for i, r := range ranges {
			firsts[i] = btreeRank(nodes, height, r.Low-1)
			counts[i] = btreeRank(nodes, height, r.High) - firsts[i]
		}
	}
}

// btreeBuild makes a tree of rising keys, level by level from the leaves. Nodes are from half full to full, as insertions leave them.
func btreeBuild(t *trial, keys []int32) (nodes []btreeNode, height int) {
	link := int32(0) // to the next record, and above the leaves to the next child
	for ; ; height++ {
		firstOfLevel := int32(len(nodes))
		var leastKeys []int32
		for len(keys) > 0 {
			count := min(btreeOrder-t.IntN(btreeOrder/2+1), len(keys))
			node := btreeNode{Count: int32(count)}
			for slot, key := range keys[:count] {
				node.Keys[slot] = key
				node.Links[slot] = link
				link++
			}
			nodes = append(nodes, node)
			leastKeys = append(leastKeys, keys[0])
			keys = keys[count:]
		}
		if len(leastKeys) == 1 {
			return nodes, height
		}
		keys, link = leastKeys, firstOfLevel
	}
}
