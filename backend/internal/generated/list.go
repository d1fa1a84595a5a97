package generated

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/lockstep/lockstep/internal/kernelabi"
	"github.com/lockstep/lockstep/internal/memory/memview"
)

// On a CPU each slab of items gives a piece of a list, which its worker puts in order. After the run the pieces are joined.

// collectedList is what the workers of a run append to one list.
type collectedList struct {
	staged      int // its handle
	recordBytes int
	room        []byte // the elements past the list's length
	counts      *[kernelabi.ListCountWords]int64

	appended atomic.Int64
	mu       sync.Mutex
	pieces   []piece
}

type piece struct {
	firstItem int
	records   []byte
}

func newCollectedList(handles []Handle, staged int) *collectedList {
	buffers := handles[staged-kernelabi.ListStaged:]
	elements, counts := &buffers[kernelabi.ListElements], (*[kernelabi.ListCountWords]int64)(buffers[kernelabi.ListCounts].Data)
	all := unsafe.Slice((*byte)(elements.Data), elements.Bytes)
	return &collectedList{staged: staged, recordBytes: elements.ElementBytes, room: all[int(counts[kernelabi.ListLength])*elements.ElementBytes:], counts: counts}
}

// fits reports whether the list has room for so many more records.
func (l *collectedList) fits(appended int64) bool {
	return appended <= int64(len(l.room)/l.recordBytes)
}

// join leaves the records after the list's old ones, and their number in its counts.
func (l *collectedList) join() {
	const bytesWorthAGoroutine = 256 << 10
	if l.counts[kernelabi.ListAppended] += l.appended.Load(); !l.fits(l.appended.Load()) {
		return
	}
	slices.SortFunc(l.pieces, func(a, b piece) int { return a.firstItem - b.firstItem })
	var copying sync.WaitGroup
	rest := l.room
	for _, p := range l.pieces {
		if to := rest; len(p.records) >= bytesWorthAGoroutine {
			copying.Go(func() { copy(to, p.records) })
		} else {
			copy(to, p.records)
		}
		rest = rest[len(p.records):]
	}
	copying.Wait()
}

// stager is one worker's side of a list.
type stager struct {
	*collectedList
	// The kernel writes these, of which so many are in use.
	stagedRecords []byte
	keys          []kernelabi.Key
	reserved      int

	// These are the slab's so far, in the order in which they came.
	records []byte
	items   []int
}

// newStager also puts its memory in the worker's handles.
func newStager(list *collectedList, handles []Handle) *stager {
	n := kernelabi.StagedOnHost(list.recordBytes)
	aligned := make([]uint64, (n*list.recordBytes+7)/8)
	s := &stager{collectedList: list, stagedRecords: memview.Bytes(aligned), keys: make([]kernelabi.Key, n)}
	buffers := handles[list.staged-kernelabi.ListStaged:]
	buffers[kernelabi.ListStaged].Data, buffers[kernelabi.ListKeys].Data = unsafe.Pointer(&aligned[0]), unsafe.Pointer(&s.keys[0])
	return s
}

// Reserve gives the next slot among a list's staged records, for code that does one item at a time.
func (w *Worker) Reserve(staged int) uint64 {
	s := w.targets[staged].list
	if s.reserved == len(s.keys) {
		w.MakeRoom(staged, s.reserved)
	}
	s.reserved++
	return uint64(s.reserved - 1)
}

// MakeRoom takes the first so many of a list's staged records, whose slots are then free. Once the list is too short it only counts.
func (w *Worker) MakeRoom(staged, reserved int) { w.targets[staged].list.take(reserved) }

func (s *stager) take(reserved int) {
	if s.reserved = 0; reserved == 0 || !s.fits(s.appended.Add(int64(reserved))) {
		return
	}
	s.records = append(s.records, s.stagedRecords[:reserved*s.recordBytes]...)
	for _, key := range s.keys[:reserved] {
		s.items = append(s.items, int(key.Item))
	}
}

func (s *stager) endSlab(lo, hi int) {
	if s.take(s.reserved); len(s.items) == 0 {
		return
	}
	done := piece{lo, s.sortedRecords(lo, hi)}
	s.records, s.items = s.records[:0], s.items[:0]
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pieces = append(s.pieces, done)
}

// sortedRecords is stable, since each item's records have come in the order of its calls.
func (s *stager) sortedRecords(lo, hi int) []byte {
	if slices.IsSorted(s.items) {
		return slices.Clone(s.records)
	}
	sorted, size := make([]byte, len(s.records)), s.recordBytes
	for from, to := range ranks(s.items, lo, hi) {
		copy(sorted[to*size:], s.records[from*size:][:size])
	}
	return sorted
}

// ranks gives the place of each item in a stable sort. They are from lo to hi-1. A counting sort serves unless few of those are there.
func ranks(items []int, lo, hi int) []int {
	const mostItemsForEach = 16
	places := make([]int, len(items))
	if hi-lo > mostItemsForEach*len(items) {
		order := make([]int, len(items))
		for k := range order {
			order[k] = k
		}
		slices.SortFunc(order, func(a, b int) int { return cmp.Or(items[a]-items[b], a-b) })
		for place, k := range order {
			places[k] = place
		}
		return places
	}
	next := make([]int, hi-lo+1)
	for _, item := range items {
		next[item-lo+1]++
	}
	for k := range hi - lo {
		next[k+1] += next[k]
	}
	for k, item := range items {
		places[k] = next[item-lo]
		next[item-lo]++
	}
	return places
}
