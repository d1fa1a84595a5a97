package diff

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"iter"
	"sync"

	"github.com/lockstep/lockstep/internal/dataset"
)

// byRow compares two files of one shape, in constant memory.
func (p *pair) byRow(ctx context.Context) (*comparison, error) {
	a, b, c := p.files[0], p.files[1], p.newComparison()
	nextA, stopA := iter.Pull2(p.blocks(ctx, 0))
	defer stopA()
	nextB, stopB := iter.Pull2(p.blocks(ctx, 1))
	defer stopB()
	compare, finish := c.alongside()
	defer finish()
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
			compare(items[0], x, y)
		}
		items[0] += uint64(inX)
		items[1] += uint64(inY)
	}
	finish()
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

// alongside gives a compareRows that works on copies, on another core, while the caller reads on. The report is whole after finish.
func (c *comparison) alongside() (compare func(first uint64, a, b []byte), finish func()) {
	type rows struct {
		first uint64
		a, b  []byte
	}
	const waiting = 8
	spare, filled := make(chan rows, waiting), make(chan rows, waiting)
	for range waiting {
		spare <- rows{}
	}
	var comparing sync.WaitGroup
	comparing.Go(func() {
		for r := range filled {
			c.compareRows(r.first, r.a, r.b)
			spare <- r
		}
	})
	compare = func(first uint64, a, b []byte) {
		r := <-spare
		filled <- rows{first, append(r.a[:0], a...), append(r.b[:0], b...)}
	}
	return compare, sync.OnceFunc(func() {
		close(filled)
		comparing.Wait()
	})
}

// compareRows takes blocks that start at the row first.
func (c *comparison) compareRows(first uint64, a, b []byte) {
	c.compareBlock(blockPair{a, b, func(row int) uint64 {
		switch {
		case !c.IDs:
			return first + uint64(row)
		case c.files[0].Text || dataset.IsEmpty(c.item(0, a, row)):
			return dataset.PhotonID(c.item(1, b, row))
		default:
			return dataset.PhotonID(c.item(0, a, row))
		}
	}})
}
