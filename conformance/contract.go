package conformance

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/cumath"
	"github.com/lockstep/lockstep/internal/fillkernel"
	"github.com/lockstep/lockstep/ranges"
	"github.com/lockstep/lockstep/texture"
)

// TestDevice checks that the devices which open returns keep the contract of
// backend.Device: memory, transfers, kernels, errors, cancellation, queues, sharing
// between goroutines, and Close. Like fstest.TestFS it returns every breach.
func TestDevice(ctx context.Context, open func() (backend.Device, error)) (err error) {
	for _, clause := range []struct {
		name  string
		check func(*contract)
	}{
		{"transfers", (*contract).transfers}, {"sizes", (*contract).sizes}, {"ownership", (*contract).ownership},
		{"textures", (*contract).textures}, {"batches", (*contract).batches}, {"cancellation", (*contract).cancellation},
		{"queues", (*contract).queues}, {"a failure in a queue", (*contract).failureInQueue}, {"endless queues", (*contract).endlessQueues},
		{"goroutines", (*contract).goroutines}, {"close", (*contract).closeDuringCalls},
	} {
		dev, openErr := open()
		if openErr != nil {
			return errors.Join(err, openErr)
		}
		c := &contract{ctx: ctx, dev: dev, open: open}
		clause.check(c)
		if usage, usageErr := dev.Usage(); usageErr == nil {
			c.require(usage.Allocated == 0, "%d bytes are still allocated", usage.Allocated)
		}
		c.want("Close", dev.Close(), nil)
		if c.err != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", clause.name, c.err))
		}
	}
	return err
}

type contract struct {
	ctx  context.Context
	dev  backend.Device
	open func() (backend.Device, error)
	err  error
}

func (c *contract) require(holds bool, format string, args ...any) {
	if !holds {
		c.err = errors.Join(c.err, fmt.Errorf(format, args...))
	}
}

func (c *contract) want(call string, got, want error) {
	c.require(errors.Is(got, want), "%s gave %v, want %v", call, got, want)
}

func second[T any](_ T, err error) error { return err }

func (c *contract) alloc(n int) backend.Buffer[uint32] {
	b, err := backend.Alloc[uint32](c.dev, "words", n)
	c.want("Alloc", err, nil)
	return b
}

func (c *contract) holds(b backend.Buffer[uint32], want ...uint32) {
	got := make([]uint32, b.Len())
	c.want("Download", b.Download(got), nil)
	c.require(slices.Equal(got, want), "a buffer holds %v, want %v", got, want)
}

func (c *contract) transfers() {
	dirty := c.alloc(6)
	c.want("Run", fillkernel.Fill(c.ctx, dirty, 9), nil)
	c.want("Close", dirty.Close(), nil)
	b := c.alloc(6)
	defer b.Close()
	c.holds(b, 0, 0, 0, 0, 0, 0)
	c.require(b.Data() == nil, "Data is not nil outside a twin")

	pinned, err := backend.AllocPinned[uint32](c.dev, "pinned", 6)
	c.want("AllocPinned", err, nil)
	defer pinned.Close()
	copy(pinned.Data(), []uint32{1, 2, 3, 4, 5, 6})
	c.want("Upload", b.Upload(pinned.Data()), nil)
	head, _ := b.Slice(0, 2)
	middle, _ := b.Slice(1, 3)
	tail, _ := b.Slice(4, 6)
	c.want("CopyFrom", tail.CopyFrom(head), nil)
	c.want("Run on a slice", fillkernel.Fill(c.ctx, middle, 7), nil)
	c.holds(b, 1, 7, 7, 4, 1, 2)
	c.holds(tail, 1, 2)
	c.want("an overlapping CopyFrom", middle.CopyFrom(head), backend.ErrInvalid)
	c.want("a short Upload", b.Upload([]uint32{1}), backend.ErrInvalid)
	c.want("a short Download", b.Download([]uint32{1}), backend.ErrInvalid)
	c.want("Slice past the end", second(b.Slice(0, 7)), backend.ErrInvalid)
}

func (c *contract) sizes() {
	c.want("a negative Alloc", second(backend.Alloc[uint32](c.dev, "negative", -1)), backend.ErrInvalid)
	c.want("an overflowing Alloc", second(backend.Alloc[uint64](c.dev, "overflow", math.MaxInt/4)), backend.ErrOverflow)
	c.want("a huge AllocPinned", second(backend.AllocPinned[byte](c.dev, "huge", 1<<60)), backend.ErrOutOfMemory)
	for _, bytes := range []int{c.dev.Info().Memory + 1<<30, math.MaxInt} {
		_, err := backend.Alloc[byte](c.dev, "too large", bytes)
		c.want("an Alloc larger than the device", err, backend.ErrOutOfMemory)
		detail, ok := errors.AsType[*backend.Error](err)
		c.require(ok && detail.Label == "too large" && detail.Bytes == bytes, "%v lacks the label or the size", err)
	}
	empty := c.alloc(0)
	c.want("Run on no items", fillkernel.Fill(c.ctx, empty, 1), nil)
	c.want("Close", empty.Close(), nil)
	c.want("the next run", c.counts(c.ctx, c.dev, 1000, 0), nil)
}

func (c *contract) ownership() {
	other, err := c.open()
	c.want("a second open", err, nil)
	if err != nil {
		return
	}
	b := c.alloc(4)
	foreign, _ := backend.Alloc[uint32](other, "foreign", 4)
	c.want("CopyFrom another device", b.CopyFrom(foreign), backend.ErrWrongDevice)
	c.want("Run with another device's buffer", ranges.SubrangeInto(c.ctx, b, foreign, 0, 4), backend.ErrWrongDevice)
	c.want("closing the other device", other.Close(), nil)
	c.want("Upload on a closed device", foreign.Upload(make([]uint32, 4)), backend.ErrClosed)
	c.want("Alloc on a closed device", second(backend.Alloc[uint32](other, "late", 1)), backend.ErrClosed)
	c.want("closing its buffer", foreign.Close(), nil)
	c.holds(b, 0, 0, 0, 0)

	part, _ := b.Slice(1, 2)
	c.want("Close", b.Close(), nil)
	c.want("a second Close", b.Close(), nil)
	c.want("Download after Close", part.Download(make([]uint32, 1)), backend.ErrClosed)
	c.want("Run after Close", fillkernel.Fill(c.ctx, b, 1), backend.ErrClosed)
}

func (c *contract) textures() {
	for _, size := range [][2]int{{0, 1}, {backend.MaxTextureWidth + 1, 1}, {1, backend.MaxTextureHeight + 1}} {
		_, err := backend.NewTexture(c.dev, "table", size[0], size[1], make([]float32, size[0]*size[1]), backend.TextureOptions{})
		c.want(fmt.Sprint("a texture of size ", size), err, backend.ErrInvalid)
	}
	texels := []float32{1, 3, 5, 7}
	table, err := backend.NewTexture(c.dev, "table", 2, 2, texels, backend.TextureOptions{Filter: cumath.Linear})
	c.want("NewTexture", err, nil)
	clear(texels)
	points := [][2]float32{{1, 0.5}, {1, 1}}
	got, err := texture.Sample(c.ctx, table, points)
	c.require(slices.Equal(got, []float32{2, 4}), "the samples are %v (error %v), want [2 4]", got, err)
	c.want("Close", table.Close(), nil)
	c.want("sampling after Close", second(texture.Sample(c.ctx, table, points)), backend.ErrClosed)
}

func counting(ctx context.Context, dst backend.Buffer[uint32], first uint64) error {
	return ranges.IotaInto(ctx, dst, uint32(first%(1<<31)))
}

// counts checks that n counting numbers arrive, in batches of size.
func (c *contract) counts(ctx context.Context, dev backend.Device, n uint64, size int) error {
	var next uint64
	for batch, err := range backend.Batches(ctx, dev, n, size, counting, backend.FillAhead()) {
		if err != nil {
			return err
		}
		for _, value := range batch {
			if value != uint32(next) {
				return fmt.Errorf("item %d is %d", next, value)
			}
			next++
		}
	}
	if next != n {
		return fmt.Errorf("%d items arrived, want %d", next, n)
	}
	return nil
}

func (c *contract) batches() {
	for _, size := range []int{0, 1, 333, 1000} {
		c.want(fmt.Sprint("Batches of ", size), c.counts(c.ctx, c.dev, 1000, size), nil)
	}
	for range backend.Batches(c.ctx, c.dev, 1000, 10, counting, backend.FillAhead()) {
		break // which must leave nothing allocated
	}
	failure := errors.New("the fill failed")
	c.want("Collect", second(backend.Collect(c.ctx, c.dev, 9, func(context.Context, backend.Buffer[uint32], uint64) error { return failure })), failure)
}

func (c *contract) cancellation() {
	ctx, cancel := context.WithCancel(c.ctx)
	defer cancel()
	var last error
	for _, last = range backend.Batches(ctx, c.dev, math.MaxUint64, 1<<20, counting, backend.FillAhead()) {
		cancel()
	}
	c.want("cancelled Batches", last, context.Canceled)
	b := c.alloc(2)
	defer b.Close()
	c.want("a cancelled Run", fillkernel.Fill(ctx, b, 1), context.Canceled)
	c.holds(b, 0, 0)
	c.want("the next run", c.counts(c.ctx, c.dev, 1<<20, 0), nil)
}

func (c *contract) goroutines() {
	var group errgroup.Group
	for i := range 32 {
		group.Go(func() error { return c.counts(c.ctx, c.dev, 20000, 3000+i) })
	}
	c.want("sharing the device", group.Wait(), nil)
}

func (c *contract) closeDuringCalls() {
	const callers = 8
	started, ended := make(chan error, callers), make(chan error, callers)
	for range callers {
		go func() {
			err := c.counts(c.ctx, c.dev, 1<<16, 0)
			started <- err
			for err == nil {
				err = c.counts(c.ctx, c.dev, 1<<22, 1<<18)
			}
			ended <- err
		}()
	}
	for range callers {
		c.want("a run before Close", <-started, nil)
	}
	c.want("Close", c.dev.Close(), nil)
	for range callers {
		c.want("a run during Close", <-ended, backend.ErrClosed)
	}
	next, err := c.open()
	c.want("opening again", err, nil)
	if err == nil {
		c.want("the next run", errors.Join(c.counts(c.ctx, next, 1<<20, 0), next.Close()), nil)
	}
}
