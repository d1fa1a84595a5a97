package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/dataset"
	"github.com/lockstep/lockstep/internal/diff"
	"github.com/lockstep/lockstep/internal/inputerr"
)

// The verdicts of diff. Only the last is a failure.
const (
	verdictEqual      = "equal"
	verdictTolerated  = "within tolerance"
	verdictCompatible = "compatible"
	verdictDifferent  = "different"
)

type diffCommand struct {
	*app
	opts         diff.Options
	step         stepFlag
	stat, asJSON bool
}

func (a *app) diff() *cobra.Command {
	c := &diffCommand{app: a}
	cmd := &cobra.Command{
		Use: "diff A B", Short: "Compare two .npy files or photon texts, bit for bit or as distributions", Args: cobra.ExactArgs(2),
		Example: "  lockstep diff photons.npy A000/record.npy --step 0\n  lockstep diff A000/hit.npy A000/photon.npy --by-index",
		RunE: func(cmd *cobra.Command, args []string) error {
			c.opts.Tolerant = cmd.Flags().Changed("ulp") || cmd.Flags().Changed("abs")
			verdict, err := c.run(cmd.Context(), args)
			if err == nil && verdict == verdictDifferent {
				return errDifferent
			}
			return err
		},
	}
	f := cmd.Flags()
	countFlag(cmd, &c.opts.ULP, "ulp", "", "let floats pass that are this many units in the last place apart")
	f.Float64Var(&c.opts.Abs, "abs", 0, "let floats pass that are this far apart")
	f.BoolVar(&c.stat, "stat", false, "compare distributions, by Kolmogorov-Smirnov and chi-square tests")
	f.BoolVar(&c.opts.Plain, "plain", false, "read an (n, 4, 4) array as plain numbers, not as photons")
	f.BoolVar(&c.opts.ByIndex, "by-index", false, "look for each photon of the shorter file in the longer one, by its index")
	f.BoolVar(&c.opts.IDs, "ids", false, "report a photon by its index, not by its row")
	f.StringSliceVar(&c.opts.Ignore, "ignore", nil, "fields to leave out, such as flag,flagmask or pos[2]")
	f.BoolVar(&c.asJSON, "json", false, "report as JSON")
	c.step.register(cmd)
	return cmd
}

func (c *diffCommand) run(ctx context.Context, paths []string) (verdict string, err error) {
	passes := 1
	switch {
	case !(c.opts.Abs >= 0):
		return "", inputerr.Errorf("--abs: %v is not a number from 0 up", c.opts.Abs)
	case c.stat && c.opts.Tolerant:
		return "", inputerr.Errorf("--stat takes no --ulp or --abs")
	case c.stat && (c.opts.ByIndex || c.opts.IDs):
		return "", inputerr.Errorf("--stat pairs no photons, so it takes no --by-index or --ids")
	case c.stat:
		passes = diff.StatPasses
	case c.opts.ByIndex:
		passes = diff.IndexPasses
	}
	files, err := openAll(paths, passes)
	if err != nil {
		return "", err
	}
	defer closeAll(files)
	if !c.opts.Plain || c.step.cmd.Flags().Changed("step") {
		if err := c.step.apply(c.app, files, c.stat || c.opts.ByIndex); err != nil {
			return "", err
		}
	}

	compare := c.compareValues
	if c.stat {
		compare = c.compareDistributions
	}
	verdict, err = compare(ctx, files)
	if shapes, ok := errors.AsType[*diff.ShapeError](err); ok {
		return verdictDifferent, c.reportShapes(files, shapes)
	}
	return verdict, err
}

func (c *diffCommand) reportShapes(files []*dataset.File, shapes *diff.ShapeError) error {
	if c.asJSON {
		return writeJSON(c.stdout, shapesJSON{newDiffJSON(verdictDifferent, files, nil, nil), shapes.Error()})
	}
	_, err := fmt.Fprintln(c.stdout, shapes)
	if !slices.ContainsFunc(files, func(f *dataset.File) bool { return f.Text || !f.HoldsPhotons() || len(f.Shape) > 3 }) {
		c.note("if one holds some of the other's photons, give --by-index")
	}
	return err
}

func (c *diffCommand) compareValues(ctx context.Context, files []*dataset.File) (verdict string, err error) {
	r, err := diff.Values(ctx, files[0], files[1], c.opts)
	if err != nil {
		return "", err
	}
	c.tell(r.Notes, r.Warnings)
	r.Fields = slices.DeleteFunc(r.Fields, func(f diff.FieldReport) bool { return f.Differ == 0 })
	switch {
	case r.Failed > 0:
		verdict = verdictDifferent
	case len(r.Fields) > 0:
		verdict = verdictTolerated
	default:
		verdict = verdictEqual
	}
	if c.asJSON {
		return verdict, writeJSON(c.stdout, newValuesJSON(verdict, files, r))
	}
	return verdict, c.printValues(verdict, r)
}

func (c *diffCommand) compareDistributions(ctx context.Context, files []*dataset.File) (verdict string, err error) {
	r, err := diff.Distributions(ctx, files[0], files[1], c.opts)
	if err != nil {
		return "", err
	}
	c.tell(r.Notes, r.Warnings)
	verdict = verdictCompatible
	if slices.ContainsFunc(r.Fields, func(f diff.FieldTest) bool { return f.Differs }) {
		verdict = verdictDifferent
	}
	if c.asJSON {
		return verdict, writeJSON(c.stdout, newStatJSON(verdict, files, r))
	}
	return verdict, c.printDistributions(verdict, r)
}

func (c *diffCommand) tell(notes, warnings []string) {
	for _, note := range notes {
		c.note("%s", note)
	}
	for _, warning := range warnings {
		c.warn("%s", warning)
	}
}
