package main

import (
	"cmp"
	"sync"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/files/inputfile"
)

// closer is an open input.
type closer interface{ Close() }

// openAll gives all the inputs, or else none.
func openAll[T closer](paths []string, open func(path string) (T, error)) ([]T, error) {
	if err := inputfile.CheckDistinct(paths); err != nil {
		return nil, err
	}
	// Together, since one program may be writing both pipes, in either order.
	inputs := make([]T, len(paths))
	errs := make([]error, len(paths))
	var opening sync.WaitGroup
	for i, path := range paths {
		opening.Go(func() { inputs[i], errs[i] = open(path) })
	}
	opening.Wait()
	err := cmp.Or(errs...)
	if err == nil {
		return inputs, nil
	}
	for i, input := range inputs {
		if errs[i] == nil {
			input.Close()
		}
	}
	return nil, err
}

func closeAll[T closer](inputs []T) {
	for _, input := range inputs {
		input.Close()
	}
}

// stepFlag is --step, of diff and plot.
type stepFlag struct {
	cmd  *cobra.Command
	step uint64
}

func (s *stepFlag) register(cmd *cobra.Command) {
	s.cmd = cmd
	countFlag(cmd, &s.step, "step", "", "the step to take, from 0, of a record.npy of shape (n, steps, 4, 4)")
}

// given is nil without the flag.
func (s *stepFlag) given() *uint64 {
	if !s.cmd.Flags().Changed("step") {
		return nil
	}
	return &s.step
}
