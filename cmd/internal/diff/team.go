package diff

import (
	"math"
	"sync"

	"github.com/lockstep/lockstep/cmd/internal/dataset"
	"github.com/lockstep/lockstep/internal/files/npy"
)

// teamSize does not depend on the machine, so neither does the last digit of a report.
const teamSize = 4

// team compares copies of blocks on other cores, while the caller reads on. Its workers take the blocks in turn.
type team struct {
	*pair
	workers []*worker // each is started by its first block
	given   int
	running sync.WaitGroup
}

// worker has a report of its own.
type worker struct {
	*comparison
	spare, filled chan rows
	// firstBlock is the first row of the block that has the report's First.
	firstBlock uint64
}

// rows are the same ones of both files.
type rows struct {
	first uint64
	a, b  []byte
}

// give takes blocks that start at the row first.
func (t *team) give(first uint64, a, b []byte) {
	const waiting = 2
	if len(t.workers) < teamSize {
		w := &worker{comparison: t.newComparison(), spare: make(chan rows, waiting), filled: make(chan rows, waiting)}
		for range waiting {
			w.spare <- rows{}
		}
		t.workers = append(t.workers, w)
		t.running.Go(w.work)
	}
	w := t.workers[t.given%teamSize]
	t.given++
	room := <-w.spare
	w.filled <- rows{first, append(room.a[:0], a...), append(room.b[:0], b...)}
}

// stop waits for the workers.
func (t *team) stop() {
	for _, w := range t.workers {
		close(w.filled)
	}
	t.running.Wait()
}

func (w *worker) work() {
	for r := range w.filled {
		if w.First == nil {
			w.firstBlock = r.first
		}
		w.compareBlock(blockPair{r.a, r.b, func(row int) uint64 { return w.itemAt(r, row) }})
		w.spare <- r
	}
}

// itemAt is what the report calls a row.
func (w *worker) itemAt(r rows, row int) uint64 {
	switch {
	case w.isFortran:
		return uint64(npy.CIndex(w.shapes[0], int(r.first)+row))
	case !w.IDs:
		return r.first + uint64(row)
	case w.files[0].Text || dataset.IsEmpty(w.item(0, r.a, row)):
		return dataset.PhotonID(w.item(1, r.b, row))
	}
	return dataset.PhotonID(w.item(0, r.a, row))
}

// placeOfFirst orders the workers by their First.
func (w *worker) placeOfFirst() uint64 {
	switch {
	case w.First == nil:
		return math.MaxUint64
	case w.IDs: // which need not rise
		return w.firstBlock
	}
	return w.First.Item
}

// addTo merges the reports of a team that has stopped into an empty one.
func (t *team) addTo(c *comparison) {
	var earliest uint64 = math.MaxUint64
	for _, w := range t.workers {
		if place := w.placeOfFirst(); place < earliest {
			c.First, earliest = w.First, place
		}
		c.Failed += w.Failed
		c.Spread.add(w.Spread)
		for i := range c.Fields {
			c.Fields[i].add(&w.Fields[i])
		}
	}
}
