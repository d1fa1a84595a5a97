package reduce

import (
	"context"
	"iter"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/kernelabi"
	"github.com/lockstep/lockstep/internal/queued"
)

// tiling is for a kernel whose items need a total of all the items before them.
// The items are cut into tiles, one for each block of GPU threads.
//
// A GPU does it in one pass, in which a tile waits for those before it; see tiles.cuh.
// A twin gets its ranges in any order, and cannot wait. So twins are run twice: for the
// total of each tile, and again when the host has made running totals of those.
type tiling struct {
	// Chain is a ticket for the next tile, the grand total, and then the tiles' links.
	Chain      backend.Buffer[uint64]
	Rows       uint32 // the items of each GPU thread
	TotalsOnly uint32 // 1 in the twins' first pass
}

// The places in Chain.
const (
	grandTotalAt = 1
	linksAt      = 2
)

// tileJob says how to cut n items.
type tileJob struct {
	dev                   backend.Device
	n, rows, linksPerTile int
}

func (j tileJob) chainWords() int {
	return linksAt + tiling{Rows: uint32(j.rows)}.tilesBelow(j.n)*j.linksPerTile
}

// run calls pass once or twice, and gives the total of all the items.
func (j tileJob) run(ctx context.Context, pass func(context.Context, tiling) error) (total uint64, err error) {
	if j.dev == nil { // the zero Buffer
		return 0, ctx.Err()
	}
	err = scratchFor(j.dev, j.n, j.chainWords(), func(chain backend.Buffer[uint64]) error {
		if err := j.runWith(queued.Waiting(ctx), chain, pass); err != nil {
			return err
		}
		var head [linksAt]uint64
		start, err := chain.Slice(0, len(head))
		if err == nil {
			err = start.Download(head[:])
		}
		total = head[grandTotalAt]
		return err
	})
	return total, err
}

// runWith takes a chain of zeros, and leaves the total there. On a GPU it only runs a kernel, and so can be queued.
func (j tileJob) runWith(ctx context.Context, chain backend.Buffer[uint64], pass func(context.Context, tiling) error) error {
	t := tiling{Chain: chain, Rows: uint32(j.rows)}
	if info := j.dev.Info(); info.HostMemory || info.Emulated {
		if err := t.findRunningTotals(ctx, pass); err != nil {
			return err
		}
	}
	return pass(ctx, t)
}

// findRunningTotals leaves in each link the total of the tiles before it.
func (t tiling) findRunningTotals(ctx context.Context, pass func(context.Context, tiling) error) error {
	t.TotalsOnly = 1
	if err := pass(ctx, t); err != nil {
		return err
	}
	chain := make([]uint64, t.Chain.Len())
	if err := t.Chain.Download(chain); err != nil {
		return err
	}
	var total uint64
	for k := linksAt; k < len(chain); k++ {
		chain[k], total = total, total+chain[k]
	}
	chain[grandTotalAt] = total
	return t.Chain.Upload(chain)
}

func (t tiling) items() int { return int(t.Rows) * kernelabi.BlockThreads }

// tilesBelow counts the tiles that start below an item.
func (t tiling) tilesBelow(item int) int { return (item + t.items() - 1) / t.items() }

// tile is what a twin does at a time.
type tile struct {
	number, lo, hi int
}

// tilesIn yields the tiles of n items that start in r.
func (t tiling) tilesIn(r backend.Range, n int) iter.Seq[tile] {
	return func(yield func(tile) bool) {
		for number := t.tilesBelow(r.Lo); number < t.tilesBelow(r.Hi); number++ {
			lo := number * t.items()
			if !yield(tile{number, lo, min(lo+t.items(), n)}) {
				return
			}
		}
	}
}

// links has one for each tile. Where a GPU would take two, the surplus stays at the grand total.
func (t tiling) links() []uint64 { return t.Chain.Data()[linksAt:] }

// totalBefore is for the second pass. It also takes the number after the last tile's.
func (t tiling) totalBefore(number int) uint64 {
	if number == len(t.links()) {
		return t.Chain.Data()[grandTotalAt]
	}
	return t.links()[number]
}
