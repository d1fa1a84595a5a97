package backend

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"unsafe"

	"github.com/lockstep/lockstep/backend/internal/generated"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/kernelabi"
	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/internal/queued"
)

func (s span) collector() kernelabi.Collector {
	if s.res == nil {
		return nil
	}
	return s.res.collector
}

// collection is the tallies and the lists of one run.
type collection struct {
	kernel *kernel
	// all has the tallies that it adds to, the lists that it appends to, and the readers of those that it reads.
	all     []kernelabi.Collector
	tallies int // the first so many
	lists   []appendedList

	// These spare a small run two allocations.
	room [2]kernelabi.Collector
	call queued.Call
}

type appendedList struct {
	kernelabi.ListCollector
	counts span
}

func (r *run) collection() (*collection, error) {
	c, sharing := &collection{kernel: r.kernel}, &r.kernel.generated.Sharing
	c.all = c.room[:0]
	at := func(handle int) *span { return spanAt(r.args, r.plan.handles[handle]) }
	for _, handle := range sharing.Tallies {
		if tally := at(handle).collector(); tally != nil { // the zero Tally has no cell to add to
			c.all = append(c.all, tally)
		}
	}
	c.tallies = len(c.all)
	for _, staged := range sharing.Lists {
		first := staged - kernelabi.ListStaged
		if err := r.plan.checkAppendedList(r.args, first, sharing); err != nil {
			return nil, err
		}
		list := at(first).collector().(kernelabi.ListCollector)
		c.all, c.lists = append(c.all, list), append(c.lists, appendedList{list, *at(first + kernelabi.ListCounts)})
	}
	for _, first := range sharing.ListsRead {
		if list, isSet := at(first).collector().(kernelabi.ListCollector); isSet {
			c.all = append(c.all, list.Reader())
		}
	}
	return c, nil
}

// checkAppendedList takes the number of a list's first handle.
func (p *argPlan) checkAppendedList(args unsafe.Pointer, first int, sharing *generated.Sharing) error {
	const advice = "append to one list and read another, and swap the two between runs"
	name, elements := p.handles[first].Path, spanAt(args, p.handles[first]).res
	if elements == nil {
		return inputerr.Errorf("the list %s is not set: make it with reduce.NewList", name)
	}
	if slices.Contains(sharing.ListsRead, first) {
		return inputerr.Errorf("the kernel appends to the list %s, and also calls its Data: %s", name, advice)
	}
	for other, leaf := range p.handles {
		if other != first && spanAt(args, leaf).res == elements {
			return inputerr.Errorf("the kernel appends to the list %s, which %s also reaches: %s", name, leaf.Path, advice)
		}
	}
	return nil
}

// collect is do for a kernel with tallies or lists. It checks them even if there are no items.
func (r *run) collect() error {
	c, err := r.collection()
	if err != nil {
		return r.kernel.describe(r.items, err)
	}
	if refusal := r.dev.awaitTurn(r.ctx, c.all); refusal != nil {
		if err := r.confirm(r.ctx, refusal); err != nil {
			return r.kernel.describe(r.items, err)
		}
		return r.do() // which is nothing, since the queue has failed
	}
	defer release(c.all)
	if isAlone := r.isQueued() && len(r.dev.openQueues()) == 1; !isAlone { // another may have queued a call before the turn came
		if err := r.dev.follow(r.ctx, r.place, r.used); err != nil {
			return err
		}
	}
	if r.isQueued() {
		return r.collectInQueue(c)
	}
	err = r.do()
	if err == nil && r.launch.Items > 0 {
		err = r.kernel.describe(r.items, c.endLists(r.ctx, r.launch.Items))
	}
	if err != nil {
		return c.abandon(err)
	}
	return nil
}

// collectInQueue makes one call of the run and those that end its lists.
func (r *run) collectInQueue(c *collection) error {
	c.call.Abandon, r.call = c.abandon, &c.call
	if err := r.do(); err != nil || len(c.lists) == 0 || r.launch.Items == 0 {
		return err
	}
	err := c.endLists(queued.AsCall(r.scope.ctx, r.call), r.launch.Items)
	if err == nil || errors.Is(err, r.scope.failed()) { // an emulated GPU waits for its scan, and so hears of a failure
		return nil
	}
	r.scope.landNow()
	r.scope.failCall(r.call, r.kernel.describe(r.items, err))
	return r.kernel.describe(r.items, r.interrupted())
}

// endLists lengthens no list until all are in order, since any may prove too short.
func (c *collection) endLists(ctx context.Context, items int) error {
	for _, list := range c.lists {
		if err := list.Order(ctx, items); err != nil {
			return err
		}
	}
	for _, list := range c.lists {
		if err := list.Lengthen(context.WithoutCancel(ctx)); err != nil {
			return err
		}
	}
	return nil
}

// abandon has the lists forget the run, and spoils the tallies. It gives the failure, in a list's words if one was too short.
func (c *collection) abandon(failure error) error {
	var ofList error
	for _, list := range c.lists {
		ofList = cmp.Or(ofList, list.forgetRun())
	}
	if ofList != nil {
		failure = &Error{Op: "run", Label: c.kernel.program.Name, Err: ofList}
	}
	for _, tally := range c.all[:c.tallies] {
		tally.Spoil(failure)
	}
	return failure
}

// forgetRun clears all counts but the length, and gives the list's error if it was too short.
// It goes straight to the driver, since a transfer would wait for the queue that may be calling it.
func (l appendedList) forgetRun() error {
	var counts [kernelabi.ListCountWords]int64
	driver := l.counts.res.dev.driver
	err := driver.Download(memview.Bytes(counts[:]), l.counts.address())
	needed := int(counts[kernelabi.ListNeeded])
	if err == nil {
		clear(counts[kernelabi.ListLength+1:])
		err = driver.Upload(l.counts.address(), memview.Bytes(counts[:]))
	}
	if err != nil {
		l.Spoil(err)
	}
	if needed > 0 {
		return l.ErrShort(needed)
	}
	return nil
}

// awaitTurn has none of the turns while it waits for one, and none if it fails.
func (d *device) awaitTurn(ctx context.Context, collectors []kernelabi.Collector) error {
	for ctx.Err() == nil {
		busy, err := beginAll(collectors)
		if busy == nil {
			return err
		}
		select {
		case <-busy:
		case <-ctx.Done():
		case <-d.open.Done():
			return d.errClosed()
		}
	}
	return ctx.Err()
}

// beginAll takes every collector's turn, or none.
func beginAll(collectors []kernelabi.Collector) (busy <-chan struct{}, err error) {
	for i, c := range collectors {
		if busy, err = c.Begin(); busy != nil || err != nil {
			release(collectors[:i])
			return busy, err
		}
	}
	return nil, nil
}

func release(collectors []kernelabi.Collector) {
	for _, c := range collectors {
		c.End()
	}
}
