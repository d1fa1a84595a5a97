package main

import (
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/cmd/internal/dataset"
	"github.com/lockstep/lockstep/cmd/lockstep/internal/sheet"
	"github.com/lockstep/lockstep/internal/inputerr"
)

func (a *app) plot() *cobra.Command {
	var path string
	var step stepFlag
	cmd := &cobra.Command{
		Use: "plot FILE [SECOND] -o sheet.png", Short: "Draw a photon file's positions, directions, wavelengths and times", Args: cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := checkOutputPath(path, args); err != nil {
				return err
			}
			extension := strings.ToLower(filepath.Ext(path))
			if extension != ".png" && extension != ".svg" && path != stdoutPath {
				return inputerr.Errorf("-o %s: name it .png or .svg", path)
			}
			files, err := openAll(args, func(path string) (*dataset.File, error) { return dataset.Open(path, sheet.Passes) })
			if err != nil {
				return err
			}
			defer closeAll(files)
			if err := chooseSteps(files, step.given()); err != nil {
				return err
			}
			return a.writeTo(path, func(w io.Writer) error {
				outside, err := sheet.Draw(cmd.Context(), w, extension == ".svg", files...)
				for i, n := range outside {
					if n > 0 {
						a.note("%d photons of %s lie outside the range of some panel", n, files[i].Label())
					}
				}
				return err
			})
		},
	}
	cmd.Flags().StringVarP(&path, "output", "o", "", "a .png or .svg file, or - for a PNG on standard output")
	step.register(cmd)
	return cmd
}

// chooseSteps takes a step of each file that has steps, and leaves out the photons that have ended. The step is nil if none was given.
func chooseSteps(files []*dataset.File, step *uint64) error {
	anyHasSteps := false
	for _, f := range files {
		var err error
		switch steps, hasSteps := f.Steps(); {
		case hasSteps && step != nil:
			anyHasSteps = true
			err = f.ChooseStep(*step, true)
		case steps > 1:
			err = f.NeedStep("--step")
		}
		if err != nil {
			return err
		}
	}
	if step != nil && !anyHasSteps {
		return dataset.NoSteps("--step")
	}
	return nil
}
