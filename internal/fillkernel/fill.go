// Package fillkernel is the plain fill kernel that other kernels' speed is measured against.
package fillkernel

import (
	"context"
	_ "embed"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/memory/memview"
)

//go:generate go run github.com/lockstep/lockstep/cmd/lockstep-ptx fill.cu
//go:generate go tool lockstep-gen

//go:embed fill.ptx
var ptx string

type fillArgs struct {
	Out   backend.Buffer[uint32]
	Value uint32
}

var fill = backend.NewKernel("fill", ptx, fillTwin, backend.ItemsPerThread(4), backend.Grain(1<<16), backend.QuickItems())

// line is an item of the CPU's kernel, so that its loop is nearly all stores.
type line = [16]uint32

func fillTwin(r backend.Range, a *fillArgs) {
	out := a.Out.Data()[r.Lo:r.Hi]
	lines := memview.As[line](out)
	fillLineTwin.Do(backend.Range{Hi: len(lines), Path: r.Path}, &lineArgs{lines, a.Value})
	for i := len(lines) * len(line{}); i < len(out); i++ {
		out[i] = a.Value
	}
}

type lineArgs struct {
	Lines []line
	Value uint32
}

//lockstep:kernel cpu
func fillLine(i int, a *lineArgs) {
	for k := range len(line{}) {
		a.Lines[i][k] = a.Value
	}
}

// Fill sets every word of dst with the device's widest ordinary stores.
func Fill(ctx context.Context, dst backend.Buffer[uint32], value uint32) error {
	return fill.Run(ctx, dst.Device(), dst.Len(), fillArgs{dst, value})
}
