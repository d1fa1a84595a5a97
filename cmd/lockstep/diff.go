package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/dataset"
	"github.com/lockstep/lockstep/internal/diff"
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

func (a *app) diff() *cobra.Command {
	var opts diff.Options
	var stat bool
	cmd := &cobra.Command{
		Use: "diff A B", Short: "Compare two .npy files or photon texts, bit for bit or as distributions", Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			opts.Tolerant = cmd.Flags().Changed("ulp") || cmd.Flags().Changed("abs")
			err := a.compare(cmd.Context(), args, stat, opts)
			if shapes, ok := errors.AsType[*diff.ShapeError](err); ok {
				fmt.Fprintln(a.stdout, shapes)
				return errDifferent
			}
			return err
		},
	}
	countFlag(cmd, &opts.ULP, "ulp", "", "let floats pass that are this many units in the last place apart")
	cmd.Flags().Float64Var(&opts.Abs, "abs", 0, "let floats pass that are this far apart")
	cmd.Flags().BoolVar(&stat, "stat", false, "compare distributions, by Kolmogorov-Smirnov and chi-square tests")
	cmd.Flags().BoolVar(&opts.Plain, "plain", false, "read an (n, 4, 4) array as plain numbers, not as photons")
	return cmd
}

func (a *app) compare(ctx context.Context, paths []string, stat bool, opts diff.Options) error {
	passes := 1
	switch {
	case !(opts.Abs >= 0):
		return inputerr.Errorf("--abs: %v is not a number from 0 up", opts.Abs)
	case stat && opts.Tolerant:
		return inputerr.Errorf("--stat takes no --ulp or --abs")
	case stat:
		passes = diff.StatPasses
	}
	files, err := openAll(paths, passes)
	if err != nil {
		return err
	}
	defer closeAll(files)
	if stat {
		return a.diffDistributions(ctx, files, opts.Plain)
	}
	return a.diffValues(ctx, files, opts)
}

func (a *app) diffValues(ctx context.Context, files []*dataset.File, opts diff.Options) error {
	r, err := diff.Values(ctx, files[0], files[1], opts)
	if err != nil {
		return err
	}
	for _, note := range r.Notes {
		a.note("%s", note)
	}
	noun := "values"
	if r.Photons {
		noun = "photons"
	}
	differing := slices.DeleteFunc(r.Fields, func(f diff.FieldReport) bool { return f.Differ == 0 })
	table := a.table()
	switch {
	case len(differing) == 0:
		fmt.Fprintf(table, "equal: %d %s\n", r.Items, noun)
		return table.Flush()
	case r.Failed == 0:
		fmt.Fprintf(table, "within tolerance: %d %s\n", r.Items, noun)
	default:
		fmt.Fprintf(table, "different: %d of %d %s\nfirst: %s\n", r.Failed, r.Items, noun, r.First)
	}
	fmt.Fprintln(table, "\nfield\tdiffer\tfail\tworst ULP\tat item\tworst absolute\tNaNs\tsigned zeros")
	for _, f := range differing {
		ulp, item := fmt.Sprint(f.WorstULP), fmt.Sprint(f.WorstItem)
		if f.WorstULP == 0 {
			item = "-"
		} else if !f.Kind.IsFloat() {
			ulp = "integer"
		}
		fmt.Fprintf(table, "%s\t%d\t%d\t%s\t%s\t%.6g\t%d\t%d\n", f.Name, f.Differ, f.Failed, ulp, item, f.WorstAbs, f.NaNs, f.SignedZeros)
	}
	if err := table.Flush(); err != nil || r.Failed == 0 {
		return err
	}
	return errDifferent
}

func (a *app) diffDistributions(ctx context.Context, files []*dataset.File, plain bool) error {
	r, err := diff.Distributions(ctx, files[0], files[1], plain)
	if err != nil {
		return err
	}
	for _, note := range r.Notes {
		a.note("%s", note)
	}
	for _, warning := range r.Warnings {
		a.warn("%s", warning)
	}
	differs := slices.ContainsFunc(r.Fields, func(f diff.FieldTest) bool { return f.Differs })
	table, outcome := a.table(), "compatible"
	if differs {
		outcome = "different"
	}
	fmt.Fprintf(table, "%s at the %g level: %d against %d items\n", outcome, diff.Alpha, r.Items[0], r.Items[1])
	fmt.Fprintln(table, "\nfield\tKS\tp\tchi-square/ndf\tp\tverdict")
	for _, f := range r.Fields {
		mark := "ok"
		if f.Differs {
			mark = "DIFFERS"
		}
		fmt.Fprintf(table, "%s\t%.3g\t%.3g\t%.1f/%d\t%.3g\t%s\n", f.Name, f.KS, f.KSP, f.ChiSquare, f.Freedom, f.ChiP, mark)
	}
	for _, f := range r.Fields {
		if f.NotFinite != [2]uint64{} {
			fmt.Fprintf(table, "%s: %d against %d values are NaN or infinite (p = %.3g)\n", f.Name, f.NotFinite[0], f.NotFinite[1], f.NotFiniteP)
		}
	}
	if err := table.Flush(); err != nil || !differs {
		return err
	}
	return errDifferent
}
