// Package fillkernel is the plain fill kernel that other kernels' speed is measured against.
package fillkernel

import (
	"context"
	_ "embed"

	"github.com/lockstep/lockstep/backend"
)

//go:generate go run github.com/lockstep/lockstep/cmd/lockstep-ptx fill.cu

//go:embed fill.ptx
var ptx string

type fillArgs struct {
	Out   backend.Buffer[uint32]
	Value uint32
}

var fill = backend.NewKernel("fill", ptx, func(r backend.Range, a *fillArgs) {
	out := a.Out.Data()[r.Lo:r.Hi]
	if step := 4 * r.Path.Lanes(); step > 0 && len(out) >= step {
		fillVectors(r.Path, a, &out[0], uint64(a.Value), len(out)/step)
		out = out[len(out)-len(out)%step:]
	}
	for i := range out {
		out[i] = a.Value
	}
}, backend.ItemsPerThread(4), backend.Grain(1<<16), backend.QuickItems())

// Fill sets every word of dst with the device's widest ordinary stores.
func Fill(ctx context.Context, dst backend.Buffer[uint32], value uint32) error {
	return fill.Run(ctx, dst.Device(), dst.Len(), fillArgs{dst, value})
}
