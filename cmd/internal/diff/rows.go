package diff

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"iter"
	"sync"
)

// byRow compares two files of one shape, in constant memory.
func (p *pair) byRow(ctx context.Context) (*comparison, error) {
	a, b, c := p.files[0], p.files[1], p.newComparison()
	nextA, stopA := iter.Pull2(p.blocks(ctx, 0))
	defer stopA()
	nextB, stopB := iter.Pull2(p.blocks(ctx, 1))
	defer stopB()
	workers := &team{pair: p}
	stop := sync.OnceFunc(workers.stop)
	defer stop()
	var items [2]uint64
	for {
		x, y, err := readBoth(nextA, nextB, a.Text && b.Text)
		if err != nil {
			return nil, err
		} else if len(x) == 0 && len(y) == 0 {
			break
		}
		inX, inY := len(x)/p.types[0].Size, len(y)/p.types[1].Size
		if items[0] == items[1] && inX == inY && (!c.isAlike || !bytes.Equal(x, y)) {
			workers.give(items[0], x, y)
		}
		items[0] += uint64(inX)
		items[1] += uint64(inY)
	}
	stop()
	workers.addTo(c)
	c.Items = items[0]
	if items[0] != items[1] {
		return nil, &mismatch{detail: fmt.Sprintf("%s has %d photons and %s has %d", a.Path, items[0], b.Path, items[1])}
	}
	return c, nil
}

// readBoth gives each file's next block, which is empty at its end. Only text is
// slow enough to gain from being read in parallel.
func readBoth(nextA, nextB func() ([]byte, error, bool), parallel bool) (x, y []byte, err error) {
	var errA error
	var reading sync.WaitGroup
	readA := func() { x, errA, _ = nextA() }
	if parallel {
		reading.Go(readA)
	} else {
		readA()
	}
	y, err, _ = nextB()
	reading.Wait()
	return x, y, cmp.Or(errA, err)
}
