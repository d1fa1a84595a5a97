package main

import (
	"cmp"
	"sync"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/dataset"
	"github.com/lockstep/lockstep/internal/inputfile"
)

// openAll opens files that will be read so many times.
func openAll(paths []string, passes int) (files []*dataset.File, err error) {
	if err := inputfile.CheckDistinct(paths); err != nil {
		return nil, err
	}
	// Together, since one program may be writing both pipes, in either order.
	files = make([]*dataset.File, len(paths))
	errs := make([]error, len(paths))
	var opening sync.WaitGroup
	for i, path := range paths {
		opening.Go(func() { files[i], errs[i] = dataset.Open(path, passes) })
	}
	opening.Wait()
	if err := cmp.Or(errs...); err != nil {
		closeAll(files)
		return nil, err
	}
	return files, nil
}

func closeAll(files []*dataset.File) {
	for _, f := range files {
		if f != nil {
			f.Close()
		}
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
