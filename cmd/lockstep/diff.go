package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/cmd/internal/dataset"
	"github.com/lockstep/lockstep/cmd/internal/diff"
	"github.com/lockstep/lockstep/internal/files/npy"
	"github.com/lockstep/lockstep/internal/inputerr"
)

type diffCommand struct {
	*app
	opts   diff.Options
	raw    dataset.Raw
	step   stepFlag
	asJSON bool
}

func (a *app) diff() *cobra.Command {
	c := &diffCommand{app: a, raw: dataset.Raw{Option: "--dtype"}}
	cmd := &cobra.Command{
		Use: "diff A B", Short: "Compare two arrays or sets of arrays: bit for bit, within a tolerance, or as distributions", Args: cobra.ExactArgs(2),
		Long: "Compare two arrays or sets of arrays: bit for bit, within a tolerance, or as distributions.\n" +
			"An array is a .npy, photon text or a raw dump. A set is an .npz, a .safetensors or a folder of .npy.",
		Example: "  lockstep diff gpu.safetensors cpu.npz --rel 1e-5 --abs 1e-6\n" +
			"  lockstep diff gpu.bin cpu.npy --dtype float32\n" +
			"  lockstep diff photons.npy A000/record.npy --step 0\n" +
			"  lockstep diff A000/hit.npy A000/photon.npy --by-index",
		RunE: func(cmd *cobra.Command, args []string) error {
			c.opts.HasRel = cmd.Flags().Changed("rel")
			c.opts.Tolerant = cmd.Flags().Changed("ulp") || cmd.Flags().Changed("abs") || c.opts.HasRel
			c.opts.Step = c.step.given()
			return c.run(cmd.Context(), args)
		},
	}
	f := cmd.Flags()
	countFlag(cmd, &c.opts.ULP, "ulp", "", "let floats pass that are this many units in the last place apart")
	f.Float64Var(&c.opts.Abs, "abs", 0, "let floats pass that are this far apart")
	f.Float64Var(&c.opts.Rel, "rel", 0, "let floats pass if |a - b| <= abs + rel * |b|, as numpy.isclose does")
	f.BoolVar(&c.opts.Stat, "stat", false, "compare distributions, by Kolmogorov-Smirnov and chi-square tests")
	f.BoolVar(&c.opts.AnyCount, "any-count", false, "with --stat, let the numbers of photons differ")
	f.BoolVar(&c.opts.Plain, "plain", false, "read photons as plain numbers")
	f.BoolVar(&c.opts.ByIndex, "by-index", false, "look for each photon of the shorter file in the longer one, by its index")
	f.BoolVar(&c.opts.IDs, "ids", false, "report a photon by its index, not by its row")
	f.StringSliceVar(&c.opts.Ignore, "ignore", nil, "arrays or fields to leave out, such as '*.bias' or flag,pos[2]")
	f.Func("dtype", "the `type` of a raw dump's elements, as numpy names it, such as float32, bfloat16 or '>i2'", func(text string) (err error) {
		c.raw.Type, err = npy.ParseDType(text)
		return err
	})
	f.Func("shape", "the `lengths` of a raw dump's axes, such as 8,-1,64 (default: as in the other file)", func(text string) (err error) {
		c.raw.Shape, err = dataset.ParseShape(text)
		return err
	})
	f.BoolVar(&c.asJSON, "json", false, "report as JSON")
	c.step.register(cmd)
	return cmd
}

func (c *diffCommand) compare(ctx context.Context, paths []string) (*diff.Outcome, error) {
	if err := c.opts.Check(); err != nil {
		return nil, err
	}
	if c.raw.Shape != nil && c.raw.Type == nil {
		return nil, inputerr.Errorf("--shape is for a raw dump, which needs --dtype too")
	}
	sets, err := openAll(paths, func(path string) (*dataset.Set, error) { return dataset.OpenSet(path, c.opts.Passes(), c.raw) })
	if err != nil {
		return nil, err
	}
	defer closeAll(sets)
	if c.raw.Type != nil && !sets[0].IsRaw() && !sets[1].IsRaw() {
		return nil, inputerr.Errorf("--dtype is for a raw dump, but %s and %s each say what they hold", sets[0].Path, sets[1].Path)
	}
	return diff.Compare(ctx, sets[0], sets[1], c.opts)
}

func (c *diffCommand) run(ctx context.Context, paths []string) error {
	outcome, err := c.compare(ctx, paths)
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
	if err == nil && !outcome.Verdict.Passes() {
		return errDifferent
	}
	return err
}
