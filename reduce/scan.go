package reduce

import (
	"context"
	_ "embed"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/memory/memview"
)

// ScanInto sets dst[i] to the sum of src[:i], and returns the sum of all. Sums
// wrap, as T's do. dst must be as long as src, and either be src or not overlap it.
func ScanInto[T Integer](ctx context.Context, dst, src backend.Buffer[T]) (T, error) {
	switch {
	case dst.Len() != src.Len():
		return 0, inputerr.Errorf("count: the source has %d elements, but the destination holds %d", src.Len(), dst.Len())
	case dst != src && dst.Overlaps(src):
		return 0, inputerr.Errorf("the destination overlaps the source, and is not the same elements")
	}
	kernel, job := scanKernel, scanJob(src.Device(), src.Len())
	if memview.Size[T]() == 8 {
		kernel, job.rows, job.linksPerTile = scan64Kernel, scan64Rows, 2 // a link holds only 62 bits
	}
	total, err := job.run(ctx, func(ctx context.Context, tiles tiling) error {
		return kernel.Run(ctx, job.dev, job.n, scanArgs{Dst: dst.Bytes(), Src: numbersOf(src), Tiles: tiles})
	})
	return T(total), err
}

// scanJob is for numbers of at most 4 bytes.
func scanJob(dev backend.Device, n int) tileJob {
	return tileJob{dev: dev, n: n, rows: scanRows, linksPerTile: 1}
}

// scanInPlace is ScanInto for a queue: it gives no total, and takes room for its chain.
func scanInPlace(ctx context.Context, x backend.Buffer[uint32], room backend.Buffer[uint64]) error {
	job := scanJob(x.Device(), x.Len())
	chain, err := cleared(ctx, room, job.chainWords())
	if err != nil {
		return err
	}
	return job.runWith(ctx, chain, func(ctx context.Context, tiles tiling) error {
		return scanKernel.Run(ctx, job.dev, job.n, scanArgs{Dst: x.Bytes(), Src: numbersOf(x), Tiles: tiles})
	})
}

type scanArgs struct {
	Dst   backend.Buffer[byte]
	Src   numbers
	Tiles tiling
}

// A tile takes about 34 KiB of a GPU's shared memory.
const scanRows, scan64Rows = 33, 17

//go:embed scan.ptx
var scanPTX string

var (
	scanKernel   = backend.NewKernel("reduce_scan", scanPTX, scanTwin, backend.ItemsPerThread(scanRows), backend.Grain(cpuGrain), backend.QuickItems())
	scan64Kernel = backend.NewKernel("reduce_scan64", scanPTX, scanTiles[uint64], backend.ItemsPerThread(scan64Rows), backend.Grain(cpuGrain), backend.QuickItems())
)

func scanTwin(r backend.Range, a *scanArgs) {
	switch a.Src.Size {
	case 1:
		scanTiles[uint8](r, a)
	case 2:
		scanTiles[uint16](r, a)
	default:
		scanTiles[uint32](r, a)
	}
}

func scanTiles[U unsigned](r backend.Range, a *scanArgs) {
	dst, src := memview.As[U](a.Dst.Data()), memview.As[U](a.Src.Bytes.Data())
	for t := range a.Tiles.tilesIn(r, len(src)) {
		if a.Tiles.TotalsOnly == 1 {
			a.Tiles.links()[t.number] = uint64(wrappingSum(src[t.lo:t.hi]))
		} else {
			scanFrom(U(a.Tiles.totalBefore(t.number)), dst[t.lo:t.hi], src[t.lo:t.hi])
		}
	}
}

func wrappingSum[U unsigned](x []U) (total U) {
	for ; len(x) >= 4; x = x[4:] {
		total += x[0] + x[1] + x[2] + x[3]
	}
	for _, value := range x {
		total += value
	}
	return total
}

func scanFrom[U unsigned](total U, dst, src []U) {
	for ; len(src) >= 4 && len(dst) >= 4; dst, src = dst[4:], src[4:] {
		a, b, c, d := src[0], src[1], src[2], src[3]
		dst[0], dst[1], dst[2], dst[3] = total, total+a, total+a+b, total+a+b+c
		total += a + b + c + d
	}
	for i, value := range src {
		dst[i] = total
		total += value
	}
}
