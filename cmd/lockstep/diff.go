package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/diff"
)

type diffCommand struct {
	*app
	opts   diff.Options
	step   stepFlag
	asJSON bool
}

func (a *app) diff() *cobra.Command {
	c := &diffCommand{app: a}
	cmd := &cobra.Command{
		Use: "diff A B", Short: "Compare two .npy files or photon texts, bit for bit or as distributions", Args: cobra.ExactArgs(2),
		Example: "  lockstep diff photons.npy A000/record.npy --step 0\n  lockstep diff A000/hit.npy A000/photon.npy --by-index",
		RunE: func(cmd *cobra.Command, args []string) error {
			c.opts.Tolerant = cmd.Flags().Changed("ulp") || cmd.Flags().Changed("abs")
			c.opts.Step = c.step.given()
			return c.run(cmd.Context(), args)
		},
	}
	f := cmd.Flags()
	countFlag(cmd, &c.opts.ULP, "ulp", "", "let floats pass that are this many units in the last place apart")
	f.Float64Var(&c.opts.Abs, "abs", 0, "let floats pass that are this far apart")
	f.BoolVar(&c.opts.Stat, "stat", false, "compare distributions, by Kolmogorov-Smirnov and chi-square tests")
	f.BoolVar(&c.opts.Plain, "plain", false, "read an (n, 4, 4) array as plain numbers, not as photons")
	f.BoolVar(&c.opts.ByIndex, "by-index", false, "look for each photon of the shorter file in the longer one, by its index")
	f.BoolVar(&c.opts.IDs, "ids", false, "report a photon by its index, not by its row")
	f.StringSliceVar(&c.opts.Ignore, "ignore", nil, "fields to leave out, such as flag,flagmask or pos[2]")
	f.BoolVar(&c.asJSON, "json", false, "report as JSON")
	c.step.register(cmd)
	return cmd
}

func (c *diffCommand) run(ctx context.Context, paths []string) error {
	if err := c.opts.Check(); err != nil {
		return err
	}
	files, err := openAll(paths, c.opts.Passes())
	if err != nil {
		return err
	}
	defer closeAll(files)
	outcome, err := diff.Compare(ctx, files[0], files[1], c.opts)
	if err != nil {
		return err
	}
	for _, note := range outcome.Notes {
		c.note("%s", note)
	}
	c.warnOfAll(outcome.Warnings)
	if c.asJSON {
		err = writeJSON(c.stdout, outcome)
	} else {
		_, err = fmt.Fprint(c.stdout, outcome)
	}
	if err == nil && outcome.Verdict == diff.Different {
		return errDifferent
	}
	return err
}
