package backend

import (
	"cmp"
	"context"
	"slices"
	"unsafe"

	"github.com/lockstep/lockstep/backend/internal/generated"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/kernelabi"
	"github.com/lockstep/lockstep/internal/memory/memview"
)

// SetCollector is for package reduce. It makes a new buffer the first of a tally or a list.
func SetCollector[T any](b Buffer[T], c kernelabi.Collector) { b.span.res.collector = c }

// CollectorOf is for package reduce. It is nil for the zero Buffer.
func CollectorOf[T any](b Buffer[T]) kernelabi.Collector { return b.span.collector() }

// ViewAs is for package reduce. It gives a whole allocation as elements of another type, whose size divides that of T.
func ViewAs[U, T any](b Buffer[T]) Buffer[U] { return Buffer[U]{span: b.span.view(memview.Size[U]())} }

func (s span) collector() kernelabi.Collector {
	if s.res == nil {
		return nil
	}
	return s.res.collector
}

// collectors gives those of the tallies that a kernel adds to, of the lists that it appends to, and of the lists that it reads.
// Each kind is in the order of the arguments.
func (p *argPlan) collectors(args unsafe.Pointer, sharing *generated.Sharing) (all []kernelabi.Collector, err error) {
	for _, handle := range sharing.Tallies {
		if c := spanAt(args, p.handles[handle]).collector(); c != nil { // the zero Tally has no cell to add to
			all = append(all, c)
		}
	}
	for _, staged := range sharing.Lists {
		first := staged - kernelabi.ListStaged
		if err := p.checkAppendedList(args, first, sharing.ListsRead); err != nil {
			return nil, err
		}
		all = append(all, spanAt(args, p.handles[first]).collector())
	}
	for _, first := range sharing.ListsRead {
		if list, isSet := spanAt(args, p.handles[first]).collector().(kernelabi.ListCollector); isSet {
			all = append(all, list.Reader())
		}
	}
	return all, nil
}

// checkAppendedList takes the number of a list's first handle.
func (p *argPlan) checkAppendedList(args unsafe.Pointer, first int, listsRead []int) error {
	const advice = "append to one list and read another, and swap the two between runs"
	name, elements := p.handles[first].Path, spanAt(args, p.handles[first]).res
	if elements == nil {
		return inputerr.Errorf("the list %s is not set: make it with reduce.NewList", name)
	}
	if slices.Contains(listsRead, first) {
		return inputerr.Errorf("the kernel appends to the list %s, and also calls its Data: %s", name, advice)
	}
	for other, leaf := range p.handles {
		if other != first && spanAt(args, leaf).res == elements {
			return inputerr.Errorf("the kernel appends to the list %s, which %s also reaches: %s", name, leaf.Path, advice)
		}
	}
	return nil
}

// collect does a run of so many items, and tells the collectors of it. If one refuses the run, it does not start.
func (d *device) collect(ctx context.Context, collectors []kernelabi.Collector, items int, run func() error) error {
	if err := d.awaitTurn(ctx, collectors); err != nil {
		return err
	}
	failure := run()
	for _, c := range collectors {
		if failure == nil {
			failure = c.Finish(ctx, items)
		}
	}
	failure = cmp.Or(failure, ctx.Err())
	for _, c := range slices.Backward(collectors) { // a list may still fail here, which the tallies must hear of
		failure = cmp.Or(failure, c.End(failure))
	}
	return failure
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
			for _, begun := range collectors[:i] {
				begun.Withdraw()
			}
			return busy, err
		}
	}
	return nil, nil
}
