package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/reduce"
)

// iterationsInRound is how many are queued between two looks at the residual. Each look waits for the device.
const iterationsInRound = 20

// solver is a system of equations on a device.
type solver struct {
	state
	dev   backend.Device
	owned []io.Closer
	err   error // of its allocations
}

// newSolver starts from x = 0. Close it even if it gives an error.
func newSolver(dev backend.Device, a matrix, b []float64) (*solver, error) {
	s := &solver{dev: dev}
	s.Starts, s.Columns, s.Values = upload(s, "starts", a.starts), upload(s, "columns", a.columns), upload(s, "values", a.values)
	zeros := make([]float64, len(b))
	s.X, s.R, s.P, s.AP = upload(s, "x", zeros), upload(s, "r", b), upload(s, "p", b), upload(s, "Ap", zeros)
	var squares float64
	for _, x := range b {
		squares += float64(x * x) // the conversion keeps Go from fusing the product with the sum
	}
	s.RR, s.NextRR, s.PAP = upload(s, "r·r", []float64{squares}), upload(s, "next r·r", []float64{0}), upload(s, "p·Ap", []float64{0})
	var err error
	s.Dot, err = reduce.NewTally[float64](dev, "dot product", 1)
	s.owned = append(s.owned, s.Dot)
	return s, errors.Join(s.err, err)
}

func upload[T any](s *solver, label string, values []T) backend.Buffer[T] {
	b, err := backend.AllocFrom(s.dev, label, values)
	s.owned, s.err = append(s.owned, b), errors.Join(s.err, err)
	return b
}

func (s *solver) close() (err error) {
	for _, resource := range s.owned {
		err = errors.Join(err, resource.Close())
	}
	return err
}

// iterate only queues work: no number comes back to the host.
func (s *solver) iterate(ctx context.Context) error {
	n := s.X.Len()
	err := errors.Join(
		multiplyKernel.Run(ctx, s.dev, n, s.state),
		s.Dot.DrainInto(ctx, s.PAP),
		advanceKernel.Run(ctx, s.dev, n, s.state),
		s.Dot.DrainInto(ctx, s.NextRR),
		turnKernel.Run(ctx, s.dev, n, s.state))
	s.RR, s.NextRR = s.NextRR, s.RR
	return err
}

// round does some iterations, and then waits for the length of the residual.
func (s *solver) round(ctx context.Context) (residual float64, err error) {
	for range iterationsInRound {
		if err := s.iterate(ctx); err != nil {
			return 0, err
		}
	}
	var squares [1]float64
	err = s.RR.Download(squares[:])
	return math.Sqrt(squares[0]), err
}

// solve finds the x for which Ax = b, to within a residual of that length. A is symmetric and positive definite.
func solve(ctx context.Context, dev backend.Device, a matrix, b []float64, tolerance float64) (x []float64, iterations int, err error) {
	s, err := newSolver(dev, a, b)
	defer func() { err = errors.Join(err, s.close()) }()
	if err != nil {
		return nil, 0, err
	}
	err = backend.Queue(ctx, dev, func(ctx context.Context) error {
		for iterations < 10*len(b) {
			residual, err := s.round(ctx)
			if iterations += iterationsInRound; err != nil || residual <= tolerance {
				return err
			}
		}
		return fmt.Errorf("the residual is above %v after %d iterations", tolerance, iterations)
	})
	if err != nil {
		return nil, iterations, err
	}
	x = make([]float64, len(b))
	return x, iterations, s.X.Download(x)
}
