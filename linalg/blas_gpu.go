package linalg

import (
	"context"
	"errors"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/backstage"
	"github.com/lockstep/lockstep/internal/memory/hostmem"
)

// isWorthTransfers goes by rough speeds, and takes the GPU's own work to be free.
func (r *routines) isWorthTransfers(m, n, k int) bool {
	const termsOfCore, elementsOfBus, callSeconds = 15e9, 1e9, 100e-6 // the first two are in a second
	rows, cols, depth := float64(m), float64(n), float64(k)
	return callSeconds+(rows*depth+depth*cols+rows*cols)/elementsOfBus < rows*cols*depth/(termsOfCore*float64(r.workers))
}

// multiplyByWayOf has a GPU make the sums. If it fails, all of c that the product reads is as it was.
// It takes a copy of p, since a pointer would put the caller's on the heap, for the smallest product too.
func multiplyByWayOf(gpu backend.Device, p hostProduct[float64], hasFMA bool) error {
	rows, cols, depth := p.a.Lines, p.b.Lines, p.a.Depth
	ctx, elements := context.Background(), rows*depth+depth*cols+rows*cols
	return backstage.Workspace(ctx, gpu, "the matrices of Dgemm", 8*elements, func(room backend.Buffer[byte]) error {
		rest := backstage.ViewAs[float64](room)
		a, aErr := uploadInto(&rest, p.a)
		b, bErr := uploadInto(&rest, p.b)
		if err := errors.Join(aErr, bErr); err != nil {
			return err
		}
		if err := MulInto(ctx, Matrix[float64]{Rows: rows, Cols: cols, Stride: cols, Data: rest}, a, b.T()); err != nil {
			return err
		}
		if p.alpha == 1 && p.beta == 0 && p.stride == cols {
			return rest.Download(p.c[:rows*cols])
		}
		sums, err := hostmem.Make[float64](uint64(rows * cols))
		if err == nil {
			err = rest.Download(sums)
		}
		for i := 0; err == nil && i < rows; i++ {
			p.finish(p.c[i*p.stride:][:cols], sums[i*cols:], hasFMA)
		}
		return err
	})
}

// uploadInto takes the start of room for a factor, and gives the matrix whose rows are its lines.
func uploadInto(room *backend.Buffer[float64], f factor[float64]) (Matrix[float64], error) {
	m, stride := Matrix[float64]{Rows: f.Lines, Cols: f.Depth}, f.LineStep
	if f.DepthStep != 1 {
		m, stride = Matrix[float64]{Rows: f.Depth, Cols: f.Lines, Transposed: true}, f.DepthStep
	}
	count, elements := m.Rows*m.Cols, f.data
	var takeErr, restErr, err error
	m.Stride = m.Cols
	m.Data, takeErr = room.Slice(0, count)
	*room, restErr = room.Slice(count, room.Len())
	if stride != m.Cols {
		elements, err = hostmem.Make[float64](uint64(count))
		for i := 0; err == nil && i < m.Rows; i++ {
			copy(elements[i*m.Cols:], f.data[i*stride:][:m.Cols])
		}
	}
	if err := errors.Join(takeErr, restErr, err); err != nil {
		return m, err
	}
	return m, m.Data.Upload(elements[:count])
}
