package linalg

import (
	"context"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/cpu"
)

// BLAS gives gonum's own routines, but for a Dgemm that is several times as fast, and has the same bits on every machine. It is for blas64.Use.
//
// With the sum s of [MulInto], an element of c becomes α·s if β is 0, and else FMA(α, s, β·c). If α or k is 0, it
// becomes β·c, or +0 if β is 0. As gonum's does, Dgemm panics on bad arguments.
//
// A CPU device lends its path and its number of workers. A GPU gets the products that are worth the transfers. The CPU does the
// others, and any on which the GPU fails, so a device that is closed or nil does no harm.
func BLAS(dev backend.Device) blas.Float64 {
	paths := cpu.Paths()
	routines := &routines{path: paths[len(paths)-1], workers: runtime.GOMAXPROCS(0)}
	switch {
	case dev == nil:
	case dev.Info().HostMemory:
		routines.workers = max(dev.Info().Units, 1)
		if path, _ := strings.CutPrefix(dev.Info().Name, "cpu:"); slices.Contains(paths, backend.Path(path)) {
			routines.path = backend.Path(path)
		}
	default:
		routines.gpu = dev
	}
	return routines
}

type routines struct {
	gonum.Implementation
	path    backend.Path
	workers int
	gpu     backend.Device // or nil
}

// A direct product of no more terms is not worth cutting into blocks.
const mostTermsAlone = 1 << 16

// Dgemm is part of blas.Float64.
func (r *routines) Dgemm(tA, tB blas.Transpose, m, n, k int, alpha float64, a []float64, lda int, b []float64, ldb int, beta float64, c []float64, ldc int) {
	p := hostProduct[float64]{c: c, stride: ldc, alpha: alpha, beta: beta, panels: panelColumn64Twin}
	isValid := p.a.set(a, m, k, lda, tA != blas.NoTrans) && p.b.set(b, n, k, ldb, tB == blas.NoTrans)
	switch {
	case !isValid || !isTranspose(tA) || !isTranspose(tB) || m <= 0 || n <= 0 || k < 0 || ldc < n || len(c) < (m-1)*ldc+n:
		r.Implementation.Dgemm(tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc) // which panics in its own words, or has nothing to do
	case alpha == 0 || k == 0:
		p.scale()
	case isDirect(&p) && m*n <= mostTermsAlone/k:
		multiplyDirectly(&p, block{rows: m, cols: n}, r.path != backend.Portable)
	case r.gpu == nil || !r.isWorthTransfers(m, n, k) || multiplyByWayOf(r.gpu, p, r.path != backend.Portable) != nil:
		r.multiplyInBlocks(p)
	}
}

func isTranspose(t blas.Transpose) bool {
	return t == blas.NoTrans || t == blas.Trans || t == blas.ConjTrans
}

// set reports whether gonum would take the slice, as so many lines.
func (f *factor[T]) set(data []T, count, depth, stride int, linesAreColumns bool) bool {
	rows, cols := count, depth
	f.data, f.lines = data, lines{count, depth, stride, 1}
	if linesAreColumns {
		rows, cols, f.lines = depth, count, lines{count, depth, 1, stride}
	}
	return stride >= max(cols, 1) && len(data) >= (rows-1)*stride+cols
}

// scale is the product without its terms.
func (p *hostProduct[T]) scale() {
	for i := range p.a.Lines {
		row := p.c[i*p.stride:][:p.b.Lines]
		if p.beta == 0 {
			clear(row)
			continue
		}
		for j := range row {
			row[j] = withOneNaN(p.beta * row[j])
		}
	}
}

// multiplyInBlocks has goroutines of its own, since the slices are no device's buffers.
func (r *routines) multiplyInBlocks(p hostProduct[float64]) {
	cut := cutIntoBlocks[float64](p.a.Lines, p.b.Lines, p.a.Depth, r.workers)
	var taken atomic.Int64
	work := func() {
		for number := int(taken.Add(1)) - 1; number < cut.blocks(); number = int(taken.Add(1)) - 1 {
			p.doBlock(context.Background(), r.path, p.blockOf(cut, number))
		}
	}
	var helpers sync.WaitGroup
	for range min(r.workers, cut.blocks()) - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
}
