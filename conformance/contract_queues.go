package conformance

import (
	"context"
	"errors"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/conformance/internal/stepkernel"
)

// queues has a loop whose result depends on the order of all its calls, and on the arguments of each.
func (c *contract) queues() {
	from, to := c.alloc(2), c.alloc(2)
	defer from.Close()
	defer to.Close()
	want := uint32(1)
	c.want("Queue", backend.Queue(c.ctx, c.dev, func(ctx context.Context) error {
		err := backend.FillInto(ctx, from, want)
		for k := uint32(0); k < 500 && err == nil; k++ {
			err = errors.Join(stepkernel.Step(ctx, from, 2, k), backend.CopyInto(ctx, to, from))
			from, to, want = to, from, 3*want+k
			if k%100 == 0 {
				c.holds(from, want, want)
			}
		}
		return err
	}), nil)
	c.holds(from, want, want)
}

func (c *contract) failureInQueue() {
	failing, later := c.alloc(2), c.alloc(2)
	defer failing.Close()
	defer later.Close()
	err := backend.Queue(c.ctx, c.dev, func(ctx context.Context) error {
		c.want("FillInto", backend.FillInto(ctx, later, 7), nil)
		c.want("a queued run that fails", stepkernel.Step(ctx, failing, 5, 0), nil)
		c.want("a run after a failure", stepkernel.Step(ctx, later, 3, 1), nil)
		c.want("FillInto after a failure", backend.FillInto(ctx, later, 8), nil)
		c.want("CopyInto after a failure", backend.CopyInto(ctx, later, failing), nil)
		c.want("a run with a bad argument", stepkernel.Step(ctx, later, -1, 0), backend.ErrInvalid)
		c.want("Upload after a failure", later.Upload([]uint32{9, 9}), backend.ErrKernel)
		return nil
	})
	call, namesCall := errors.AsType[*backend.QueueError](err)
	item, namesItem := errors.AsType[*backend.ItemError](err)
	c.require(namesCall && namesItem && call.Call == 2 && item.Item == 2, "Queue gave %v, want item 2 of call 2 to fail", err)
	c.holds(later, 7, 7)
}

func (c *contract) endlessQueues() {
	b := c.alloc(2)
	endless := func(ctx context.Context, end func()) error {
		return backend.Queue(ctx, c.dev, func(ctx context.Context) (err error) {
			for k := 0; err == nil; k++ {
				if k == 200 {
					go end()
				}
				err = errors.Join(stepkernel.Step(ctx, b, 2, 1), backend.FillInto(ctx, b, 1))
			}
			return err
		})
	}
	ctx, cancel := context.WithCancel(c.ctx)
	defer cancel()
	c.want("a cancelled Queue", endless(ctx, cancel), context.Canceled)
	c.want("the next Queue", backend.Queue(c.ctx, c.dev, func(ctx context.Context) error { return backend.FillInto(ctx, b, 5) }), nil)
	c.holds(b, 5, 5)
	c.want("a Queue during Close", endless(c.ctx, func() { _ = c.dev.Close() }), backend.ErrClosed)
}
