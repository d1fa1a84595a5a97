package qcerenkov

import (
	"context"
	_ "embed"
	"errors"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/memory/hostmem"
	"github.com/lockstep/lockstep/internal/queued"
)

// Lookup samples a normalized texture at the centre of each texel, row by row,
// as Opticks' QCerenkov lookup kernel does with the address mode Wrap. The point
// filter gives the table back; the linear filter does not always.
func Lookup[T backend.Texel](ctx context.Context, table backend.Texture[T]) ([]T, error) {
	return viaBuffer(table.Device(), table.Width()*table.Height(), func(dst backend.Buffer[T]) error { return LookupInto(ctx, dst, table) })
}

// LookupInto is Lookup into a buffer of one element for each texel.
func LookupInto[T backend.Texel](ctx context.Context, dst backend.Buffer[T], table backend.Texture[T]) error {
	width, height := table.Width(), table.Height()
	switch {
	case !table.Options().Normalized:
		return inputerr.Errorf("table: the look-up needs a texture with normalized coordinates")
	case dst.Len() != width*height:
		return inputerr.Errorf("count: the table has %d texels, but the buffer holds %d", width*height, dst.Len())
	}
	kernel, isFloat := any(lookupFloat).(*backend.Kernel[lookupArgs[T]])
	if !isFloat {
		kernel = any(lookupFloat4).(*backend.Kernel[lookupArgs[T]])
	}
	return kernel.Run(queued.Waiting(ctx), table.Device(), strips(width, height), lookupArgs[T]{dst, table})
}

// Check is Opticks' check kernel: each item of a width by height launch
// reports its (i, j). Element j·width + i is {i, j}.
func Check(ctx context.Context, dev backend.Device, width, height int) ([][2]uint32, error) {
	if width < 1 || width > backend.MaxTextureWidth || height < 1 || height > backend.MaxTextureHeight {
		return nil, inputerr.Errorf("width, height: %d by %d is not the size of a texture", width, height)
	}
	return viaBuffer(dev, width*height, func(dst backend.Buffer[[2]uint32]) error { return CheckInto(ctx, dst, width) })
}

// CheckInto is Check into a buffer of whole rows.
func CheckInto(ctx context.Context, dst backend.Buffer[[2]uint32], width int) error {
	if width < 1 || width > backend.MaxTextureWidth || dst.Len()%width != 0 || dst.Len()/width > backend.MaxTextureHeight {
		return inputerr.Errorf("width: a buffer of %d is not the rows of a texture %d wide", dst.Len(), width)
	}
	return checkKernel.Run(queued.Waiting(ctx), dst.Device(), width, dst.Len()/width, checkArgs{dst, width})
}

func viaBuffer[T any](dev backend.Device, n int, fill func(backend.Buffer[T]) error) (values []T, err error) {
	dst, err := backend.Alloc[T](dev, "look-up result", n)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, dst.Close()) }()
	if err := fill(dst); err != nil {
		return nil, err
	}
	values, err = hostmem.Make[T](uint64(n))
	if err != nil {
		return nil, err
	}
	return values, dst.Download(values)
}

//go:generate go run github.com/lockstep/lockstep/cmd/lockstep-ptx lookup.cu

//go:embed lookup.ptx
var lookupPTX string

var (
	lookupFloat  = backend.NewKernel("lookup_float", lookupPTX, lookupTwin(lookUpOneTwin), backend.QuickItems())
	lookupFloat4 = backend.NewKernel("lookup_float4", lookupPTX, lookupTwin(lookUpFourTwin), backend.QuickItems())
)

type lookupArgs[T backend.Texel] struct {
	Out   backend.Buffer[T]
	Table backend.Texture[T]
}

type checkArgs struct {
	Out   backend.Buffer[[2]uint32]
	Width int
}

//lockstep:kernel
func check(i, j int, a *checkArgs) { a.Out.Data()[j*a.Width+i] = [2]uint32{uint32(i), uint32(j)} }

// An item is a strip one texel wide, since a GPU stores textures in tiles of several rows.
const stripRows = 8

func strips(width, height int) int { return width * ((height + stripRows - 1) / stripRows) }
