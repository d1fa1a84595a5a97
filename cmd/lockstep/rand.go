package main

import (
	"math"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/files/npy"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/philox"
	"github.com/lockstep/lockstep/variate"
	"github.com/lockstep/lockstep/xorwow"
)

type randCommand struct {
	*app
	cmd                    *cobra.Command
	generator, dist, order string
	opts                   variate.Options
	out                    output
}

func (a *app) rand() *cobra.Command {
	c := &randCommand{app: a}
	c.cmd = &cobra.Command{
		Use: "rand -n N -o out.npy", Short: "Make cuRAND's random numbers; uniforms lie in (0, 1]", Args: cobra.NoArgs,
		Example: "  lockstep rand --gen philox --dist normal -n 1M --seed 42 -o normals.npy",
		RunE: func(*cobra.Command, []string) error {
			switch c.dist {
			case "uint32":
				return runRand(c, variate.Uint32, npy.U4)
			case "uniform64":
				return runRand(c, variate.Uniform64, npy.F8)
			}
			return runRand(c, variate.Dist[float32](c.dist), npy.F4)
		},
	}
	choiceFlag(c.cmd, &c.generator, "gen", "the generator", "philox", "xorwow")
	choiceFlag(c.cmd, &c.dist, "dist", "the distribution", "uniform", "uint32", "uniform64", "normal")
	choiceFlag(c.cmd, &c.order, "order", "as cuRAND's device API, or as its host API", "device", "host")
	countFlag(c.cmd, &c.opts.Length, "length", "n", "number of values in each stream")
	countFlag(c.cmd, &c.opts.Streams, "streams", "", "number of streams M, for an array of shape (M, N)")
	countFlag(c.cmd, &c.opts.Seed, "seed", "", "seed")
	countFlag(c.cmd, &c.opts.Subsequence, "subsequence", "", "subsequence of the first stream")
	countFlag(c.cmd, &c.opts.Offset, "offset", "", "words to skip in each stream")
	c.out.register(c.cmd, true)
	shardFlag(c.cmd, &c.out.shard)
	return c.cmd
}

func runRand[T variate.Value](c *randCommand, dist variate.Dist[T], element npy.Type) error {
	opts, shape, perLine := c.opts, npy.Shape{c.opts.Length}, uint64(1)
	parameters := flagMeta(c.cmd, "gen", "dist", "order", "length", "seed", "subsequence", "offset")
	if c.cmd.Flags().Changed("streams") {
		shape, perLine = npy.Shape{opts.Streams, opts.Length}, opts.Length
		parameters = append(parameters, flagMeta(c.cmd, "streams")...)
	}
	if !c.cmd.Flags().Changed("length") {
		return inputerr.Errorf("-n is needed: the number of values")
	}
	if shape.Count() == math.MaxUint64 {
		return inputerr.Errorf("-n: %v is too many values to count in 64 bits", shape)
	}
	if err := c.out.check(); err != nil {
		return err
	}
	opts.First, shape[0] = c.out.shard.Window(shape[0])
	opts.First *= perLine
	opts.Count = shape.Count()
	opts.HostOrder = c.order == "host"

	batches := philox.Batches[T]
	if c.generator == "xorwow" {
		batches = xorwow.Batches[T]
	}
	return c.withDevice(func(dev backend.Device) error {
		return writeArray(c.cmd.Context(), c.app, c.out, array[T]{
			header: npy.Header{Type: element, Shape: shape}, noun: "values", maker: onDevice(dev.Info()), appendText: spellNumbers[T](perLine),
			batches: unlessEmpty(opts.Count, batches(c.cmd.Context(), dev, dist, opts)),
			meta:    func() npy.Meta { return runMeta(c.cmd, c.out.shard, dev.Info().String(), parameters) },
		})
	})
}
