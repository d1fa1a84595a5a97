package diff

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/lockstep/lockstep/internal/dataset"
	"github.com/lockstep/lockstep/internal/inputerr"
)

// ShapeError means that two files cannot be compared value by value.
type ShapeError struct{ text string }

func (e *ShapeError) Error() string { return "the shapes differ: " + e.text }

// Values compares two files of one shape, in constant memory, or else matches their photons by index.
func Values(ctx context.Context, a, b *dataset.File, opts Options) (*Report, error) {
	p, err := newPair(a, b, opts)
	if err == nil {
		err = p.checkIndices()
	}
	switch text := a.Text || b.Text; {
	case err != nil:
		return nil, err
	case opts.ByIndex:
		return p.byIndex(ctx)
	case text && !p.photons || !text && !slices.Equal(a.Shape, b.Shape):
		return nil, &ShapeError{fmt.Sprintf("%s is %s and %s is %s", a.Path, describe(a), b.Path, describe(b))}
	}
	return p.byRow(ctx)
}

// checkIndices refuses the options that need photons' indices, if the files have none.
func (p *pair) checkIndices() error {
	flag := p.opts.spell("--ids")
	if p.opts.ByIndex {
		flag = p.opts.spell("--by-index")
	}
	switch {
	case !p.opts.IDs:
		return nil
	case !p.photons:
		return inputerr.Errorf("%s: only photons have an index, and %s", flag, p.whyNotPhotons())
	}
	for side, f := range p.files {
		switch {
		case f.Text && (p.opts.ByIndex || p.files[1-side].Text):
			return inputerr.Errorf("%s: %s is photon text, which has no index", flag, f.Path)
		case len(f.Shape) > 3:
			return p.opts.errorf("%s: %s is %v, so it has each index many times: choose a --step", flag, f.Path, f.Shape)
		}
	}
	return nil
}

func (p *pair) byRow(ctx context.Context) (*Report, error) {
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
		if items[0] == items[1] && len(x) == len(y) && !bytes.Equal(x, y) {
			compare(items[0], x, y)
		}
		items[0] += uint64(len(x) / p.itemBytes())
		items[1] += uint64(len(y) / p.itemBytes())
	}
	finish()
	c.Items = items[0]
	if items[0] != items[1] {
		return nil, &ShapeError{fmt.Sprintf("%s has %d photons and %s has %d", a.Path, items[0], b.Path, items[1])}
	}
	return c.Report, nil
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
	size := c.itemBytes()
	c.compareBlock(blockPair{a, b, func(row int) uint64 {
		switch ofA, ofB := a[row*size:][:size], b[row*size:][:size]; {
		case !c.opts.IDs:
			return first + uint64(row)
		case c.files[0].Text || dataset.IsEmpty(ofA):
			return dataset.PhotonID(ofB)
		default:
			return dataset.PhotonID(ofA)
		}
	}})
}
