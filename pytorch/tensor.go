package pytorch

import (
	"context"
	"iter"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/queued"
)

// Tensor is the result of one call, in memory order. It holds no values: it makes
// them on any device, as often as it is asked, for any number of goroutines.
type Tensor[T Value] struct {
	n, threads  int
	seed, block uint64
	formula     formula
	// neighbours is above 1 only in a dropout's mask, of which a thread makes so many elements side by side.
	neighbours int
}

// Len is the number of elements.
func (t Tensor[T]) Len() int { return t.n }

// Generate returns the elements.
func (t Tensor[T]) Generate(ctx context.Context, dev backend.Device) ([]T, error) {
	return backend.Collect(ctx, dev, uint64(t.n), t.GenerateInto)
}

// Batches yields them in constant memory, size at a time, as backend.Batches does. 0 picks a good size.
func (t Tensor[T]) Batches(ctx context.Context, dev backend.Device, size int) iter.Seq2[[]T, error] {
	return backend.Batches(ctx, dev, uint64(t.n), size, t.GenerateInto, backend.FillAhead())
}

// GenerateInto fills dst, on its device, with the elements from first on. It is a backend.Fill.
func (t Tensor[T]) GenerateInto(ctx context.Context, dst backend.Buffer[T], first uint64) error {
	if first > uint64(t.n) || dst.Len() > t.n-int(first) {
		return inputerr.Errorf("count: %d elements from %d run past the tensor's %d", dst.Len(), first, t.n)
	}
	ctx = queued.AsCall(ctx, &queued.Call{})
	if mask, isBytes := any(dst).(backend.Buffer[uint8]); isBytes && t.neighbours > 1 && dst.Len() > 0 {
		return fillNeighbours(ctx, Tensor[uint8](t), mask, int(first))
	}
	for done := 0; done < dst.Len(); {
		start := int(first) + done
		row, thread := start/t.threads, start%t.threads
		rows, width := t.nextRun(dst.Device(), row, thread, dst.Len()-done)
		part, err := dst.Slice(done, done+rows*width)
		if err != nil {
			return err
		}
		perBlock := t.formula.Kind.valuesInBlock()
		args := fillArgs[T]{
			Out: part, Seed: t.seed, Block: t.block + uint64(row/perBlock), Blocks: uint32(divideUp(row%perBlock+rows, perBlock)),
			FirstThread: uint32(thread), Pitch: t.threads, Skipped: row % perBlock * t.threads, Formula: t.formula,
		}
		if err := dtypeOf[T]().kernel.Run(ctx, dst.Device(), width, args, backend.QuickItems()); err != nil {
			return err
		}
		done += part.Len()
	}
	return ctx.Err()
}

// The elements of a run. A core is slowed by writing to many distant rows at once.
const deviceRunElements, hostRunElements = 1 << 28, 1 << 21

// nextRun takes a part of one row, or else whole rows that end with a block of Philox.
func (t Tensor[T]) nextRun(dev backend.Device, row, thread, left int) (rows, width int) {
	if thread > 0 || left < t.threads {
		return 1, min(t.threads-thread, left)
	}
	elements := deviceRunElements
	if dev.Info().HostMemory {
		elements = hostRunElements
	}
	mostRows := blockWords*divideUp(elements, blockWords*t.threads) - row%blockWords
	return min(left/t.threads, mostRows), t.threads
}
