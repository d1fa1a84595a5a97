package philox

import (
	"context"
	_ "embed"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/random/randbulk"
	"github.com/lockstep/lockstep/internal/random/randconv"
)

//go:generate go run github.com/lockstep/lockstep/cmd/lockstep-ptx philox.cu

//go:embed philox.ptx
var ptx string

// An item of either kernel is a value.
var (
	dealing    = []backend.Option{backend.ItemsPerThread(64), backend.Grain(1 << 14), backend.QuickItems()}
	rowsKernel = backend.NewKernel("philox_rows", ptx, rowsTwin, dealing...)
	hostKernel = backend.NewKernel("philox_host", ptx, hostTwin, dealing...)
)

// rowsArgs is rows of Length values, each starting at word Lane of Block.
type rowsArgs struct {
	Out                      backend.Buffer[uint32]
	Seed, Subsequence, Block uint64
	Length                   int64
	Lane                     uint32
	Form                     randconv.Form
}

// hostArgs is cuRAND's host order. Start is Offset plus the index of the first value.
type hostArgs struct {
	Out                 backend.Buffer[uint32]
	Seed, Offset, Start uint64
	Form                randconv.Form
}

func launch(ctx context.Context, p randbulk.Patch) error {
	if p.HostOrder {
		return hostKernel.Run(ctx, p.Out.Device(), p.Length, hostArgs{p.Out, p.Seed, p.Offset, p.Offset + p.Column, p.Form})
	}
	if p.Form == randconv.Uniforms64 {
		p.Form = randconv.Uniforms64OfOneWord
	}
	// The offset and the column are added in parts, since their sum may not fit in 64 bits.
	lanes := p.Offset%blockWords + p.Column%blockWords
	args := rowsArgs{
		Out:         p.Out,
		Seed:        p.Seed,
		Subsequence: p.Subsequence,
		Block:       p.Offset/blockWords + p.Column/blockWords + lanes/blockWords,
		Length:      int64(p.Length),
		Lane:        uint32(lanes % blockWords),
		Form:        p.Form,
	}
	return rowsKernel.Run(ctx, p.Out.Device(), p.Rows*p.Length, args)
}
