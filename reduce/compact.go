package reduce

import (
	"context"
	_ "embed"
	"fmt"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/memory/memview"
)

// ShortError is a destination with no room for all that was kept, or a List with none for all that was appended. It matches backend.ErrInvalid.
type ShortError struct {
	Needed int // the length, or the capacity, that would have done
	Len    int // the one that it has
}

func (e *ShortError) Error() string {
	return fmt.Sprintf("there is room for %d elements, and %d are needed", e.Len, e.Needed)
}

// Unwrap returns backend.ErrInvalid.
func (e *ShortError) Unwrap() error { return backend.ErrInvalid }

// CompactInto copies each src[i] whose keep[i] is not 0 to the start of dst, in
// order, and returns their number. The rest of dst is left as it was. dst must not
// overlap src or keep.
//
// If dst is too short, it gets the first that fit, their number is returned, and the error is a *ShortError.
func CompactInto[T any](ctx context.Context, dst, src backend.Buffer[T], keep backend.Buffer[uint32]) (int, error) {
	switch {
	case keep.Len() != src.Len():
		return 0, inputerr.Errorf("count: the source has %d elements, but keep has %d", src.Len(), keep.Len())
	case dst.Overlaps(src) || dst.Bytes().Overlaps(keep.Bytes()):
		return 0, inputerr.Errorf("the destination overlaps the source or keep: compact into another buffer")
	}
	// Large elements get smaller tiles and grains, so that a few of them still occupy the device.
	const bytesForThread, mostRows = 512, 32 // as in compact.cu
	size := max(memview.Size[T](), 1)
	job := tileJob{dev: src.Device(), n: src.Len(), rows: min(max(bytesForThread/size, 1), mostRows), linksPerTile: 1}
	grain := backend.Grain(max(cpuGrain*4/max(size, 4), 1))
	kept, err := job.run(ctx, func(ctx context.Context, tiles tiling) error {
		args := compactArgs{Dst: dst.Bytes(), Src: src.Bytes(), Keep: keep, Size: int64(size), Room: int64(dst.Len()), Tiles: tiles}
		return compactKernel.Run(ctx, job.dev, job.n, args, backend.ItemsPerThread(job.rows), grain)
	})
	switch {
	case err != nil:
		return 0, err
	case int(kept) > dst.Len():
		return dst.Len(), &ShortError{Needed: int(kept), Len: dst.Len()}
	}
	return int(kept), nil
}

type compactArgs struct {
	Dst, Src backend.Buffer[byte]
	Keep     backend.Buffer[uint32]
	Size     int64 // of an element
	Room     int64 // the elements of Dst
	Tiles    tiling
}

//go:embed compact.ptx
var compactPTX string

var compactKernel = backend.NewKernel("reduce_compact", compactPTX, compactTwin, backend.QuickItems())

func compactTwin(r backend.Range, a *compactArgs) {
	for t := range a.Tiles.tilesIn(r, a.Keep.Len()) {
		keep := a.Keep.Data()[t.lo:t.hi]
		if a.Tiles.TotalsOnly == 1 {
			a.Tiles.links()[t.number] = countKept(keep)
			continue
		}
		start := min(int64(a.Tiles.totalBefore(t.number)), a.Room)
		end := min(int64(a.Tiles.totalBefore(t.number+1)), a.Room)
		moveKept(a.Dst.Data()[start*a.Size:end*a.Size], a.Src.Data()[t.lo*int(a.Size):], keep, int(a.Size))
	}
}

// isKept is 1 or 0, without a branch that chance would defeat.
func isKept(flag uint32) uint64 { return -uint64(flag) >> 63 }

func countKept(keep []uint32) (kept uint64) {
	for ; len(keep) >= 4; keep = keep[4:] {
		kept += isKept(keep[0]) + isKept(keep[1]) + isKept(keep[2]) + isKept(keep[3])
	}
	for _, flag := range keep {
		kept += isKept(flag)
	}
	return kept
}

// moveKept fills dst, for which there are enough kept elements.
func moveKept(dst, src []byte, keep []uint32, size int) {
	switch size {
	case 1:
		moveSmall[[1]byte](dst, src, keep)
	case 2:
		moveSmall[[2]byte](dst, src, keep)
	case 4:
		moveSmall[[4]byte](dst, src, keep)
	case 8:
		moveSmall[[8]byte](dst, src, keep)
	default:
		moveLarge(dst, src, keep, size)
	}
}

// moveSmall stores every element, and moves on only past those that are kept. The last store is of a kept one.
func moveSmall[E any](dstBytes, srcBytes []byte, keep []uint32) {
	dst, src := memview.As[E](dstBytes), memview.As[E](srcBytes)[:len(keep)]
	var next uint64
	for i := 0; next < uint64(len(dst)); i++ {
		dst[next] = src[i]
		next += isKept(keep[i])
	}
}

// moveLarge copies each run of kept elements at once.
func moveLarge(dst, src []byte, keep []uint32, size int) {
	for i := 0; len(dst) > 0; i++ {
		start := i
		for i < len(keep) && keep[i] != 0 {
			i++
		}
		dst = dst[copy(dst, src[start*size:i*size]):]
	}
}
