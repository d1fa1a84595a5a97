package linalg

import (
	"context"
	"sync"
	"unsafe"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/backstage"
	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/kmath"
)

// The product on a CPU. c is cut into blocks, and a worker does a whole block by itself: it packs the
// block's lines a slab of the depth at a time, and keeps the sums apart until they are complete.
const (
	// A block's slab of a stays in a core's second cache, and a panel of b in its first.
	mostBlockRows, mostBlockCols, hostSlabDepth = 258, 1024, 192
	// So many columns of b are packed at once, so that its rows are read in long runs.
	packedCols = 128
	// A block of fewer terms is not worth another worker.
	leastBlockTerms = 1 << 19
)

// factor is an operand in the host's memory.
type factor[T Float] struct {
	data []T
	lines
}

// hostProduct makes each element of c from its sum s: that is α·s if β is 0, and else FMA(α, s, β·c).
type hostProduct[T Float] struct {
	a, b        factor[T]
	c           []T
	stride      int
	alpha, beta T
	panels      *backend.Twin[panelArgs[T]]
}

// onHost is for a twin.
func (p *product[T]) onHost(panels *backend.Twin[panelArgs[T]]) hostProduct[T] {
	return hostProduct[T]{
		a: factor[T]{p.A.Data.Data(), p.A.lines}, b: factor[T]{p.B.Data.Data(), p.B.lines},
		c: p.C.Data(), stride: p.Stride, alpha: 1, panels: panels,
	}
}

func multiplyOnHost[T Float](ctx context.Context, dev backend.Device, p product[T], panels *backend.Twin[panelArgs[T]]) error {
	cut := cutIntoBlocks[T](p.A.Lines, p.B.Lines, p.A.Depth, dev.Info().Units)
	return backstage.RunOnHost(ctx, dev, "matrix product", cut.blocks(), p, func(r backend.Range, p *product[T]) {
		onHost := p.onHost(panels)
		for number := r.Lo; number < r.Hi; number++ {
			onHost.doBlock(ctx, r.Path, onHost.blockOf(cut, number))
		}
	}, backend.Grain(1), backend.QuickItems())
}

// blocking says how c is cut.
type blocking struct{ down, across, rows, cols int }

func (b blocking) blocks() int { return b.down * b.across }

// cutIntoBlocks takes blocks as large as it can, since each packs its own lines, but so many that the workers end together.
func cutIntoBlocks[T Float](rows, cols, depth, workers int) blocking {
	if rows == 0 || cols == 0 {
		return blocking{}
	}
	down, across := tilesIn(rows, mostBlockRows), tilesIn(cols, mostBlockCols)
	for {
		cut := blocking{rows: roundUp(tilesIn(rows, down), panelRows), cols: roundUp(tilesIn(cols, across), panelCols[T]())}
		cut.down, cut.across = tilesIn(rows, cut.rows), tilesIn(cols, cut.cols)
		idle := roundUp(cut.blocks(), workers) - cut.blocks() // workers, during the last blocks
		isBalanced, isSmall := 8*idle <= cut.blocks(), depth < 2*leastBlockTerms/cut.rows/cut.cols
		canCutRows, canCutCols := cut.rows > panelRows, cut.cols > panelCols[T]()
		switch {
		case isBalanced || isSmall || !canCutRows && !canCutCols:
			return cut
		case canCutCols && (cut.cols > cut.rows || !canCutRows):
			across++
		default:
			down++
		}
	}
}

func roundUp(n, unit int) int { return tilesIn(n, unit) * unit }

// block is a part of c.
type block struct{ firstRow, firstCol, rows, cols int }

func (p *hostProduct[T]) blockOf(cut blocking, number int) block {
	return p.blockAt(number/cut.across*cut.rows, number%cut.across*cut.cols, cut.rows, cut.cols)
}

func (p *hostProduct[T]) blockAt(firstRow, firstCol, rows, cols int) block {
	return block{firstRow, firstCol, min(rows, p.a.Lines-firstRow), min(cols, p.b.Lines-firstCol)}
}

// doBlock leaves c as it is if ctx ends.
func (p *hostProduct[T]) doBlock(ctx context.Context, path backend.Path, at block) {
	hasFMA := path != backend.Portable
	if wide, isWide := any(p).(*hostProduct[float64]); isWide && p.a.Depth > 0 && isDirect(wide) {
		multiplyDirectly(wide, at, hasFMA)
		return
	}
	width := panelCols[T]()
	rows, cols, mostDepth := roundUp(at.rows, panelRows), roundUp(at.cols, width), roundUp(min(p.a.Depth, hostSlabDepth), steps)
	mostPacked := min(cols, packedCols)
	room := idleRooms.Get().(*[]byte)
	defer idleRooms.Put(room)
	memory := alignedIn[T](room, rows*cols+mostDepth*(mostPacked+rows))
	sums, ofB, ofA := memory[:rows*cols], memory[rows*cols:][:mostDepth*mostPacked], memory[rows*cols+mostDepth*mostPacked:]
	clear(sums)
	args := panelArgs[T]{A: memview.As[[panelRows][steps]T](ofA), Panels: rows / panelRows}
	for from := 0; from < p.a.Depth; from += hostSlabDepth {
		if ctx.Err() != nil {
			return
		}
		depth := min(hostSlabDepth, p.a.Depth-from)
		args.Depth = tilesIn(depth, steps)
		p.a.packRows(args.A, at.firstRow, at.rows, from, depth)
		for col := 0; col < at.cols; col += width {
			if col%packedCols == 0 {
				p.b.packColumns(ofB, at.firstCol+col, min(packedCols, at.cols-col), from, depth)
			}
			args.B = memview.As[[panelItems]T](ofB[col%packedCols*args.Depth*steps:])
			args.Sums = memview.As[[panelItems]T](sums[col*rows:][:width*rows])
			p.panels.Do(backend.Range{Hi: panelItems, Path: path}, &args)
		}
	}
	for row := range at.rows {
		for col := 0; col < at.cols; col += width {
			p.finish(p.c[(at.firstRow+row)*p.stride+at.firstCol+col:][:min(width, at.cols-col)], sums[col*rows+row*width:], hasFMA)
		}
	}
}

// idleRooms has the memory of blocks that are done, 3 MiB at most for each.
var idleRooms = sync.Pool{New: func() any { return new([]byte) }}

// alignedIn gives n elements that start on a cache line.
func alignedIn[T Float](room *[]byte, n int) []T {
	const lineBytes = 64
	bytes := n * memview.Size[T]()
	if len(*room) < bytes+lineBytes {
		*room = make([]byte, bytes+lineBytes)
	}
	return memview.As[T]((*room)[-uintptr(unsafe.Pointer(&(*room)[0]))%lineBytes:][:bytes])
}

// finish sets a part of a row of c from its sums. Only Dgemm has other factors than 1 and 0, and its type is float64.
func (p *hostProduct[T]) finish(c, sums []T, hasFMA bool) {
	if p.alpha == 1 && p.beta == 0 {
		copy(c, sums)
		return
	}
	combineRow(memview.As[float64](c), memview.As[float64](sums), float64(p.alpha), float64(p.beta), hasFMA)
}

// withOneNaN gives a NaN the bits that it has in a kernel.
func withOneNaN[T Float](x T) T {
	if x != x {
		return kmath.FMA(x, 1, 0)
	}
	return x
}
