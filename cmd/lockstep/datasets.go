package main

import (
	"cmp"
	"sync"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/dataset"
	"github.com/lockstep/lockstep/internal/inputerr"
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

// apply chooses the step in each file that has steps. With dropsEmpty, photons that ended before it are left out.
func (s *stepFlag) apply(a *app, files []*dataset.File, dropsEmpty bool) error {
	isGiven, isUsed := s.cmd.Flags().Changed("step"), false
	for _, f := range files {
		steps, has := f.Steps()
		switch {
		case has && isGiven:
			isUsed = true
			if err := f.ChooseStep(s.step, dropsEmpty); err != nil {
				return err
			}
		case has && steps > 1:
			a.warn("%s has %d steps for each photon, and each step counts as a photon, even one of zeros: choose one with --step, where 0 is the photon as it was made", f.Path, steps)
		}
	}
	if isGiven && !isUsed {
		return inputerr.Errorf("--step: no file here has steps, as a record.npy of shape (n, steps, 4, 4) does")
	}
	return nil
}
