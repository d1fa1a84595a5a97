package xorwow

import (
	"context"
	_ "embed"
	"math/bits"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/queued"
	"github.com/lockstep/lockstep/internal/random/randbulk"
	"github.com/lockstep/lockstep/internal/random/randconv"
	"github.com/lockstep/lockstep/variate"
)

//go:generate go run github.com/lockstep/lockstep/cmd/lockstep-ptx xorwow.cu

//go:embed xorwow.ptx
var ptx string

var (
	rowsKernel = backend.NewKernel("xorwow_rows", ptx, rowsTwin, backend.QuickItems())
	hostKernel = backend.NewKernel("xorwow_host", ptx, hostTwin, backend.Grain(hostStreams), backend.QuickItems())
)

// rowsArgs is rows of RowWords words of output. An item is a piece of a row,
// which is reached by skipping ahead.
type rowsArgs struct {
	Out, Jumps backend.Buffer[uint32]
	// Row i starts Skip words after States[i] or, if there are none, i subsequences after Base.
	States           backend.Buffer[State]
	Base             State
	Skip             uint64
	RowWords, Pieces int64
	PieceWords       uint32
	Form             randconv.Form
}

// In host order the values come from this many subsequences in turn.
const hostStreams = 4096

// hostArgs is cuRAND's host order, seen as rounds of hostStreams cells, where
// a cell is a word, or two for normals and float64s. An item is one column of
// a band of Rounds rounds.
type hostArgs struct {
	Out, Jumps backend.Buffer[uint32]
	Base       State // subsequence 0, offset 0
	// First is the index of the first cell.
	Offset, First uint64
	Rounds        uint32
	Form          randconv.Form
}

// pieceWords is long enough to pay for the skip, and short enough to keep a GPU full
// and the places that its threads write to close together.
func pieceWords(out backend.Buffer[uint32], form randconv.Form) int {
	const piecesToFillAGPU, shortest = 1 << 19, 256
	longest := 1024
	switch {
	case out.Device().Info().HostMemory:
		longest = 4096
	case form.IsNormal(): // whose arithmetic leaves less time for skips
		longest = 2048
	}
	nextPowerOfTwo := 1 << bits.Len(uint(out.Len()/piecesToFillAGPU))
	return min(max(nextPowerOfTwo, shortest), longest)
}

func launch(ctx context.Context, p randbulk.Patch) error {
	if p.HostOrder {
		return launchHost(ctx, p)
	}
	base := New(p.Seed, p.Subsequence, p.Offset)
	for range p.Form.Width() { // the product may not fit in 64 bits
		base.Skip(p.Column)
	}
	return launchRows(ctx, rowsArgs{Out: p.Out, Base: *base, Form: p.Form}, p.Rows)
}

func launchRows(ctx context.Context, args rowsArgs, rows int) (err error) {
	args.Jumps, err = jumps.On(args.Out.Device())
	if err != nil {
		return err
	}
	words, piece := args.Out.Len()/rows, pieceWords(args.Out, args.Form)
	pieces := (words-1)/piece + 1
	args.RowWords, args.Pieces, args.PieceWords = int64(words), int64(pieces), uint32(piece)
	// A worker takes enough for each vector lane to have a row or a long run.
	const grainWords, maxGrain = 1 << 18, 1 << 14
	grain := grainWords / min(words, piece)
	grain -= grain % maxLanes
	return rowsKernel.Run(ctx, args.Out.Device(), rows*pieces, args, backend.Grain(min(grain, maxGrain)))
}

func launchHost(ctx context.Context, p randbulk.Patch) (err error) {
	cell := p.Form.CellWords()
	rounds := pieceWords(p.Out, p.Form) / cell
	args := hostArgs{Out: p.Out, Base: *New(p.Seed, 0, 0), Offset: p.Offset, First: p.Column, Rounds: uint32(rounds), Form: p.Form}
	if p.Form.IsNormal() {
		args.First /= 2
	}
	args.Jumps, err = jumps.On(p.Out.Device())
	if err != nil {
		return err
	}
	bands := (p.Out.Len()-1)/(hostStreams*rounds*cell) + 1
	return hostKernel.Run(ctx, p.Out.Device(), bands*hostStreams, args)
}

// DrawInto fills dst with a row of values for each state: its draws after
// skipping skip words. Opticks skips 100000 for each event. The states are left
// as they are, and a normal that one has kept from an earlier pair is not used.
func DrawInto[T variate.Value](ctx context.Context, dst backend.Buffer[T], dist variate.Dist[T], states backend.Buffer[State], skip uint64) error {
	form, err := randbulk.FormOf(dist)
	switch {
	case err != nil || dst.Len() == 0:
		return err
	case states.Len() == 0 || dst.Len()%states.Len() != 0:
		return inputerr.Errorf("states: a buffer of %d values is not a whole row for each of %d states", dst.Len(), states.Len())
	}
	out, _ := dst.Words() // every Value is whole words
	return launchRows(queued.Waiting(ctx), rowsArgs{Out: out, States: states, Skip: skip, Form: form}, states.Len())
}
