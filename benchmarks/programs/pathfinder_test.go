package programs

import (
	"context"
	"encoding/binary"

	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
)

func setUpPathfinder(t *trial) {
	width := t.size("width", 300, 100_000, 500_000)
	height := t.size("height", 12, 160, 360)

	// One draw makes eight costs, since the largest grid has 180 million.
	costs := make([]uint8, 0, width*height+8)
	for len(costs) < width*height {
		costs = binary.LittleEndian.AppendUint64(costs, t.Uint64())
	}
	costs = costs[:width*height]
	totals := make([]int32, width)

	a := pathfinderArgs{Costs: in(t, "costs", costs), Width: width}
	Must(0, a.allocate(t.dev))
	t.own(&a)
	totalsOnDevice := out(t, "totals", totals, 0)
	t.run = func(ctx context.Context) error { return pathfinderDescend(ctx, t.dev, totalsOnDevice, a) }
	t.plain = func() { pathfinderPlain(totals, costs) }
}

// pathfinderPlain works in place, and carries along the two old totals that it still needs.
func pathfinderPlain(totals []int32, costs []uint8) {
	clear(totals)
	width := len(totals)
	for y := range len(costs) / width {
		row := costs[y*width:][:width]
		left, middle := totals[0], totals[0]
		for x, right := range totals[1:] {
			totals[x] = int32(row[x]) + min(left, middle, right)
			left, middle = middle, right
		}
		totals[width-1] = int32(row[width-1]) + min(left, middle)
	}
}
