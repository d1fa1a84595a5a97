package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/reduce"
)

// box is a simulation on a device.
type box struct {
	state
	dev   backend.Device
	owned []io.Closer
	err   error // of its allocations
}

// newBox starts from atoms that have no forces yet, so that their first step is a free flight. Close it even if it gives an error.
func newBox(dev backend.Device, atoms sample, step float32) (*box, error) {
	b := &box{dev: dev}
	b.Side, b.Step, b.CellsAlong = atoms.side, step, int32(atoms.side/cutoff)
	if b.CellsAlong < 3 {
		return b, fmt.Errorf("a side of %v is less than three times the cutoff", atoms.side)
	}
	n := len(atoms.pos)
	b.Pos, b.Vel, b.Force = zeros[vec](b, "positions", n), zeros[vec](b, "velocities", n), zeros[vec](b, "forces", n)
	b.MovedPos, b.MovedVel = zeros[vec](b, "moved positions", n), zeros[vec](b, "moved velocities", n)
	b.Cell, b.Origin = zeros[int32](b, "cells", n), zeros[int32](b, "origins", n)
	b.Starts = zeros[int32](b, "starts", int(b.CellsAlong*b.CellsAlong*b.CellsAlong)+1)
	var err error
	b.Energy, err = reduce.NewTally[float32](dev, "energy", 2)
	b.owned = append(b.owned, b.Energy)
	if err := errors.Join(b.err, err); err != nil {
		return b, err
	}
	return b, errors.Join(b.Pos.Upload(atoms.pos), b.Vel.Upload(atoms.vel))
}

func zeros[T any](b *box, label string, n int) backend.Buffer[T] {
	buffer, err := backend.Alloc[T](b.dev, label, n)
	b.owned, b.err = append(b.owned, buffer), errors.Join(b.err, err)
	return buffer
}

func (b *box) close() (err error) {
	for _, resource := range b.owned {
		err = errors.Join(err, resource.Close())
	}
	return err
}

// advance queues all its steps: nothing comes back to the host between them.
func (b *box) advance(ctx context.Context, steps int) error {
	n := b.Pos.Len()
	return backend.Queue(ctx, b.dev, func(ctx context.Context) (err error) {
		for ; steps > 0 && err == nil; steps-- {
			err = errors.Join(
				moveKernel.Run(ctx, b.dev, n, b.state),
				reduce.SortByKey(ctx, b.Cell, b.Origin),
				settleKernel.Run(ctx, b.dev, n, b.state),
				pushKernel.Run(ctx, b.dev, n, b.state))
		}
		return err
	})
}

// energies are those of an atom, on average.
func (b *box) energies(ctx context.Context) (ofMotion, ofPosition float64, err error) {
	n := b.Pos.Len()
	if err := errors.Join(b.Energy.Clear(ctx), measureKernel.Run(ctx, b.dev, n, b.state)); err != nil {
		return 0, 0, err
	}
	sums, err := b.Energy.Sums(ctx)
	if err != nil {
		return 0, 0, err
	}
	return sums[kinetic] / float64(n), sums[potential] / float64(n), nil
}
