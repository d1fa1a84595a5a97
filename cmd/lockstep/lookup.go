package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/cumath"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/memview"
	"github.com/lockstep/lockstep/internal/npy"
	"github.com/lockstep/lockstep/qcerenkov"
)

func (a *app) lookup() *cobra.Command {
	var filter string
	var out output
	cmd := &cobra.Command{
		Use: "lookup TABLE.npy -o out.npy", Short: "Read a table back through the texture unit, at each texel's centre", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := out.check(args...); err != nil {
				return err
			}
			table, err := npy.Open(args[0])
			if err != nil {
				return err
			}
			defer table.Close()
			switch s := table.Shape; {
			case len(s) < 2 || len(s) > 3 || len(s) == 3 && s[2] != 1 && s[2] != 4:
				return inputerr.Errorf("%s: shape: a table is (height, width) or (height, width, 4), not %v", table.Path, s)
			case len(s) == 3 && s[2] == 4:
				return runLookup[[4]float32](a, cmd, out, table, filter)
			}
			return runLookup[float32](a, cmd, out, table, filter)
		},
	}
	choiceFlag(cmd, &filter, "filter", "the texture filter", "point", "linear")
	out.register(cmd, false)
	return cmd
}

func runLookup[T backend.Texel](a *app, cmd *cobra.Command, out output, table *npy.Reader, filter string) error {
	opts := backend.TextureOptions{Address: cumath.Wrap, Normalized: true}
	if filter == "linear" {
		opts.Filter = cumath.Linear
	}
	texels, err := table.Floats()
	if err != nil {
		return err
	}
	input, err := inputMeta("table", table.Path)
	if err != nil {
		return err
	}
	return a.withDevice(func(dev backend.Device) error {
		texture, err := backend.NewTexture(dev, "table", int(table.Shape[1]), int(table.Shape[0]), memview.As[T](texels), opts)
		if err != nil {
			return fmt.Errorf("%s: %w", table.Path, err)
		}
		defer texture.Close()
		return writeArray(cmd.Context(), a, out, array[T]{
			header: npy.Header{Type: npy.F4, Shape: table.Shape}, noun: "texels", maker: onDevice(dev.Info()),
			batches: func(yield func([]T, error) bool) { yield(qcerenkov.Lookup(cmd.Context(), texture)) },
			meta:    func() npy.Meta { return runMeta(cmd, out.shard, dev.Info().String(), flagMeta(cmd, "filter"), input) },
		})
	})
}
