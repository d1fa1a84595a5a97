package harness

import (
	"context"
	"errors"
	"io"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/kernelrt"
	"github.com/lockstep/lockstep/internal/kernelabi"
	"github.com/lockstep/lockstep/internal/kernelabi/layout"
	"github.com/lockstep/lockstep/reduce"
)

// TermLimit is that of the tallies which have a quantum.
const TermLimit = 1 << 30

// Collected is what a program's items add and append to.
type Collected struct {
	Sums32  reduce.Tally[float32]
	Sums64  reduce.Tally[float64]
	Numbers reduce.List[uint32]
	Found   reduce.List[Record]

	// The first half of each of these takes AtomicMin, and the second AtomicMax.
	Extremes32 backend.Buffer[int32]
	Extremes64 backend.Buffer[uint64]
	Bounds32   backend.Buffer[float32]
	Bounds64   backend.Buffer[float64]
}

func (m *maker) collected(s Source, items int) Collected {
	// A GPU keeps its private copies in another way at each of these sizes.
	cells := []int{2, 8, 40, 700, 5000}[s.IntN(5)]
	capacity := items * []int{1, 200, 200, 200}[s.IntN(4)]
	return Collected{
		Sums32: tally[float32](m, s, cells), Sums64: tally[float64](m, s, cells),
		Numbers: list[uint32](m, capacity), Found: list[Record](m, capacity),
		Extremes32: buffer(m, cells, func() int32 { return int32(s.Word()) }), Extremes64: buffer(m, cells, s.Word),
		Bounds32: buffer(m, cells, s.float32), Bounds64: buffer(m, cells, s.float64),
	}
}

func tally[T reduce.Float](m *maker, s Source, cells int) reduce.Tally[T] {
	var opts []reduce.TallyOption
	if s.IntN(4) == 0 {
		opts = append(opts, reduce.Quantum(0x1p-12, TermLimit))
	}
	t, err := reduce.NewTally[T](m.dev, "sums", cells, opts...)
	m.owned, m.err = append(m.owned, t), errors.Join(m.err, err)
	return t
}

func list[T any](m *maker, capacity int) reduce.List[T] {
	l, err := reduce.NewList[T](m.dev, "found", capacity)
	m.owned, m.err = append(m.owned, l), errors.Join(m.err, err)
	return l
}

// downloadSums is for after a run that has succeeded.
func (c *Collected) downloadSums(m *maker, to io.Writer) {
	m.err = errors.Join(m.err, c.Sums32.Save(context.Background(), to), c.Sums64.Save(context.Background(), to))
	download(m, to, c.Extremes32, c.Extremes32.Len())
	download(m, to, c.Extremes64, c.Extremes64.Len())
	download(m, to, c.Bounds32, c.Bounds32.Len())
	download(m, to, c.Bounds64, c.Bounds64.Len())
}

func downloadList[T any](m *maker, to io.Writer, l reduce.List[T]) {
	elements, err := l.Buffer(context.Background())
	m.err = errors.Join(m.err, err)
	download(m, to, elements, elements.Len())
}

// allCollections is the sharing of a kernel that may add to every tally, and append to every list.
func allCollections() (sharing kernelrt.Sharing) {
	handle := 0
	for _, leaf := range layout.Of[Args]().Leaves() {
		switch {
		case !leaf.Type.IsHandle():
			continue
		case leaf.IsPartOfList(kernelabi.ListStaged):
			sharing.Lists = append(sharing.Lists, handle)
		case leaf.Collection != nil && leaf.Part == 0 && !leaf.IsPartOfList(0):
			sharing.Tallies = append(sharing.Tallies, handle)
		}
		handle++
	}
	return sharing
}
