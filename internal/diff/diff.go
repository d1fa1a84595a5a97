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
	var items [2]uint64
	for {
		x, y, err := readBoth(nextA, nextB, a.Text && b.Text)
		if err != nil {
			return nil, err
		} else if len(x) == 0 && len(y) == 0 {
			break
		}
		if items[0] == items[1] && len(x) == len(y) && !bytes.Equal(x, y) {
			c.compareBlock(items[0], x, y)
		}
		items[0] += uint64(len(x) / p.itemBytes())
		items[1] += uint64(len(y) / p.itemBytes())
	}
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

func (c *comparison) compareBlock(row uint64, a, b []byte) {
	size := c.itemBytes()
	for ; len(a) > 0; row, a, b = row+1, a[size:], b[size:] {
		item := row
		switch {
		case c.opts.IDs && (c.files[0].Text || dataset.IsEmpty(a[:size])):
			item = dataset.PhotonID(b[:size])
		case c.opts.IDs:
			item = dataset.PhotonID(a[:size])
		}
		c.compareItem(item, a[:size], b[:size])
	}
}
