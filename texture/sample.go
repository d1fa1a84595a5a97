// Package texture samples a backend.Texture at given points, with the same bits on every device.
package texture

import (
	"context"
	"errors"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/queued"
)

// Sample reads a texture at each (x, y).
func Sample[T backend.Texel](ctx context.Context, table backend.Texture[T], points [][2]float32) (values []T, err error) {
	if len(points) == 0 { // Collect would not look at the table
		return []T{}, SampleInto(ctx, backend.Buffer[T]{}, table, backend.Buffer[[2]float32]{})
	}
	all, err := backend.AllocFrom(table.Device(), "sample points", points)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, all.Close()) }()
	fill := func(ctx context.Context, dst backend.Buffer[T], first uint64) error {
		some, err := all.Slice(int(first), int(first)+dst.Len())
		if err != nil {
			return err
		}
		return SampleInto(ctx, dst, table, some)
	}
	return backend.Collect(ctx, table.Device(), uint64(len(points)), fill)
}

// SampleInto is Sample on buffers of one length.
func SampleInto[T backend.Texel](ctx context.Context, dst backend.Buffer[T], table backend.Texture[T], points backend.Buffer[[2]float32]) error {
	if dst.Len() != points.Len() {
		return inputerr.Errorf("count: there are %d points, but the buffer holds %d", points.Len(), dst.Len())
	}
	kernel, isFloat := any(sampleFloatKernel).(*backend.Kernel[sampleArgs[T]])
	if !isFloat {
		kernel = any(sampleFloat4Kernel).(*backend.Kernel[sampleArgs[T]])
	}
	return kernel.Run(queued.Waiting(ctx), table.Device(), dst.Len(), sampleArgs[T]{dst, points, table})
}

//go:generate go tool lockstep-gen

type sampleArgs[T backend.Texel] struct {
	Out    backend.Buffer[T]
	Points backend.Buffer[[2]float32]
	Table  backend.Texture[T]
}

func (a *sampleArgs[T]) sample(i int) {
	point := a.Points.Data()[i]
	a.Out.Data()[i] = a.Table.At(point[0], point[1])
}

//lockstep:kernel
func sampleFloat(i int, a *sampleArgs[float32]) { a.sample(i) }

//lockstep:kernel
func sampleFloat4(i int, a *sampleArgs[[4]float32]) { a.sample(i) }
