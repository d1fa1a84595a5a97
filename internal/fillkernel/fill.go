// Package fillkernel is the plain fill kernel that other kernels' speed is measured against.
package fillkernel

import (
	"context"

	"github.com/lockstep/lockstep/backend"
)

//go:generate go tool lockstep-gen

type fillArgs struct {
	Out   backend.Buffer[uint32]
	Value uint32
}

//lockstep:kernel
func fill(i int, a *fillArgs) { a.Out.Data()[i] = a.Value }

// Fill sets every word of dst with ordinary stores.
func Fill(ctx context.Context, dst backend.Buffer[uint32], value uint32) error {
	return fillKernel.Run(ctx, dst.Device(), dst.Len(), fillArgs{dst, value})
}
