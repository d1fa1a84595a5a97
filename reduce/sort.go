package reduce

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/backstage"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/kernelabi"
	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/internal/queued"
)

// Sort puts the keys in rising order. That of floats is IEEE 754's total order: −0 comes before +0, and NaNs
// lie beyond the infinities, by their sign and then their payload. No bit of a key changes. It can be queued.
//
// It takes room for a copy of the keys, and for its counts: at most 4 MiB, and on a GPU a
// fifth of a byte for each key besides. If that cannot be had, the error matches
// backend.ErrOutOfMemory, and the keys are as they were. After a cancel, what they hold is unspecified.
func Sort[K WideNumber](ctx context.Context, keys backend.Buffer[K]) error {
	return sortNumbers(ctx, numbersOf(keys), backend.Buffer[byte]{}, 0)
}

// SortByKey is Sort, and moves each value with its key. It is stable: the values of equal keys
// keep their order. The two buffers must be of one length, and not overlap. It takes room for a copy of both.
func SortByKey[K WideNumber, V any](ctx context.Context, keys backend.Buffer[K], values backend.Buffer[V]) error {
	switch {
	case keys.Len() != values.Len():
		return inputerr.Errorf("count: there are %d keys, but %d values", keys.Len(), values.Len())
	case keys.Bytes().Overlaps(values.Bytes()):
		return inputerr.Errorf("the keys overlap the values")
	}
	return sortNumbers(ctx, numbersOf(keys), values.Bytes(), memview.Size[V]())
}

// The kernels are a radix sort from the lowest digit up, which a CPU takes only where it cannot take that of sort_host.go.
//
// The keys are cut into segments. For each digit one kernel
// counts its values in every segment, and the last moves the keys to their places in the other copy of the data.
//
// A twin moves a whole segment, but a GPU's block moves one tile. Neighbouring tiles are then written at the same time, and
// the cache joins the parts of a sector that they share. If a block wrote them in turn, memory would have to do so, at half the speed.
//
// The first count also finds in which digits the keys differ, and the kernels of the others do nothing. The host need
// not know which those are, and so never waits.
const (
	digitValueBits, digitValues = 8, 256
	// A segment starts from the counts of those before it. So that those are few, they are totalled in groups.
	groupSegments = 32
	// If there are more segments than this, a kernel between the two adds those counts up.
	fewSegments = 256
	// sortTile is the keys that a block takes at once.
	sortTile = 16 * kernelabi.BlockThreads
)

type sortArgs struct {
	// Keys and Values have the caller's buffers first, and then the copies.
	Keys, Values [2]backend.Buffer[byte]
	// Seen is the bits that are set in some key, and those that are clear in some.
	Seen backend.Buffer[uint64]
	// Counts has those of each value of the digit, by segment. Totals has them by group.
	Counts backend.Buffer[uint32]
	Totals backend.Buffer[uint64]
	// Starts is the place of each segment's first key with each value. It is empty if the segments are few.
	Starts backend.Buffer[int64]
	// Earlier has, for each tile, the counts of those before it in its segment. Only a GPU has it.
	Earlier backend.Buffer[uint16]
	Order   order
	// Count is that of the keys, and SegmentKeys that of all segments but the last.
	Count, SegmentKeys   int64
	KeyBytes, ValueBytes uint32
	Segments, Digit      uint32
}

//go:embed sort.ptx
var sortPTX string

// A group, a segment or a tile has as many items as a block has threads.
var (
	countDigitKernel = backend.NewKernel("reduce_sort_count", sortPTX, countDigitTwin, backend.Grain(kernelabi.BlockThreads), backend.QuickItems())
	startsKernel     = backend.NewKernel("reduce_sort_starts", sortPTX, startsTwin, backend.Grain(kernelabi.BlockThreads), backend.QuickItems())
	move32Kernel     = backend.NewKernel("reduce_sort_move32", sortPTX, moveTwin[uint32], backend.Grain(kernelabi.BlockThreads), backend.QuickItems())
	move64Kernel     = backend.NewKernel("reduce_sort_move64", sortPTX, moveTwin[uint64], backend.Grain(kernelabi.BlockThreads), backend.QuickItems())
	copyBackKernel   = backend.NewKernel("reduce_sort_copy_back", sortPTX, copyBackTwin, backend.Grain(kernelabi.BlockThreads), backend.QuickItems())
)

func sortNumbers(ctx context.Context, keys numbers, values backend.Buffer[byte], valueBytes int) error {
	dev := cmp.Or(keys.Bytes.Device(), values.Device())
	if dev == nil {
		return ctx.Err()
	}
	if err := cmp.Or(ctx.Err(), checkOpen(keys.Bytes), checkOpen(values)); err != nil {
		return fmt.Errorf("sort: %w", err)
	}
	if other := values.Device(); other != nil && other != dev {
		return fmt.Errorf("sort: the buffer of values %w (%s)", backend.ErrWrongDevice, other.Info().Name)
	}
	a := sortArgs{Order: orderOf(keys), Count: int64(keys.Bytes.Len()) / int64(keys.Size), KeyBytes: keys.Size, ValueBytes: uint32(valueBytes)}
	a.Keys[0], a.Values[0] = keys.Bytes, values
	tiles := a.cutIntoSegments(dev.Info())

	var layout workspaceLayout
	var starts stretch
	cleared, counts := layout.take(8*(2+int(keys.Size)*a.groups()*digitValues)), layout.take(4*int(a.Segments)*digitValues)
	if a.Segments > fewSegments {
		starts = layout.take(8 * int(a.Segments) * digitValues)
	}
	earlier, spareKeys, spareValues := layout.take(2*tiles*digitValues), layout.take(keys.Bytes.Len()), layout.take(values.Len())
	return backstage.Workspace(ctx, dev, "the copy for a sort", layout.bytes, func(room backend.Buffer[byte]) error {
		a.Counts, a.Starts, a.Earlier = partOf[uint32](room, counts), partOf[int64](room, starts), partOf[uint16](room, earlier)
		a.Keys[1], a.Values[1] = partOf[byte](room, spareKeys), partOf[byte](room, spareValues)
		ctx, onHost := queued.AsCall(ctx, &queued.Call{}), hostSortFor[uint32](a.ValueBytes)
		if a.KeyBytes == 8 {
			onHost = hostSortFor[uint64](a.ValueBytes)
		}
		if dev.Info().HostMemory && onHost != nil {
			return onHost(ctx, dev, &a)
		}
		return a.run(ctx, dev, partOf[uint64](room, cleared), max(tiles, int(a.Segments)))
	})
}

// cutIntoSegments gives the number of tiles, or 0 if twins do the work. A CPU has a few segments for each worker. They
// are long, so that it writes whole cache lines, and yet soon done. A GPU's are so short that Earlier needs only 16 bits.
func (a *sortArgs) cutIntoSegments(info backend.Info) int {
	const (
		wantedSegments, segmentsOfWorker  = 1024, 6
		leastTilesOnHost, mostTilesOnHost = 8, 1 << 12
		mostTilesOnGPU                    = 16
	)
	tiles := int((a.Count + sortTile - 1) / sortTile)
	inSegment, tilesToMove := min(tiles/wantedSegments+1, mostTilesOnGPU), tiles
	if info.HostMemory || info.Emulated {
		wanted := min(segmentsOfWorker*max(info.Units, 1), wantedSegments)
		inSegment, tilesToMove = min(max(tiles/wanted+1, leastTilesOnHost), mostTilesOnHost), 0
	}
	a.SegmentKeys, a.Segments = int64(inSegment)*sortTile, uint32((tiles+inSegment-1)/inSegment)
	return tilesToMove
}

func (a *sortArgs) groups() int { return (int(a.Segments) + groupSegments - 1) / groupSegments }

// run takes the words that must start as zeros, which are Seen and the Totals of each digit, and the number of tiles or segments to move.
func (a *sortArgs) run(ctx context.Context, dev backend.Device, words backend.Buffer[uint64], moves int) error {
	err := backend.FillInto(ctx, words, 0)
	launch := func(kernel *backend.Kernel[sortArgs], blocks int) {
		if err == nil {
			err = kernel.Run(ctx, dev, blocks*kernelabi.BlockThreads, *a)
		}
	}
	move, totalsOfDigit := move32Kernel, a.groups()*digitValues
	if a.KeyBytes == 8 {
		move = move64Kernel
	}
	a.Seen = partOf[uint64](words.Bytes(), stretch{0, 2 * 8})
	for a.Digit = 0; a.Digit < a.KeyBytes; a.Digit++ {
		a.Totals = partOf[uint64](words.Bytes(), stretch{8 * (2 + int(a.Digit)*totalsOfDigit), 8 * totalsOfDigit})
		launch(countDigitKernel, int(a.Segments))
		if a.Starts.Len() > 0 {
			launch(startsKernel, a.groups())
		}
		launch(move, moves)
	}
	launch(copyBackKernel, int(a.Segments))
	return err
}

// workspaceLayout shares out a workspace, in parts that start on cache lines.
type workspaceLayout struct{ bytes int }

type stretch struct{ start, bytes int }

func (l *workspaceLayout) take(bytes int) stretch {
	const alignment = 256
	taken := stretch{l.bytes, bytes}
	l.bytes += (bytes + alignment - 1) / alignment * alignment
	return taken
}

// partOf can fail only if the device has been closed, which the next run reports.
func partOf[T any](room backend.Buffer[byte], s stretch) backend.Buffer[T] {
	part, _ := room.Slice(s.start, s.start+s.bytes)
	return backstage.ViewAs[T](part)
}
