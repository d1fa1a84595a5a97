package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/cumath"
	"github.com/lockstep/lockstep/internal/files/inputfile"
	"github.com/lockstep/lockstep/internal/files/npy"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/qcerenkov"
)

func (a *app) lookup() *cobra.Command {
	var filter string
	var out output
	cmd := &cobra.Command{
		Use: "lookup TABLE.npy -o out.npy", Short: "Read a table back through the texture unit, at each texel's centre", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := out.check(withMeta(args...)...); err != nil {
				return err
			}
			table, err := readTexels(args[0])
			if err != nil {
				return err
			}
			if len(table.shape) == 3 && table.shape[2] == 4 {
				return runLookup[[4]float32](a, cmd, out, table, filter)
			}
			return runLookup[float32](a, cmd, out, table, filter)
		},
	}
	choiceFlag(cmd, &filter, "filter", "the texture filter", "point", "linear")
	out.register(cmd, false)
	return cmd
}

// texelTable is the input of a look-up.
type texelTable struct {
	name   string
	shape  npy.Shape
	values []float32
	meta   npy.Meta
}

func readTexels(path string) (*texelTable, error) {
	file, err := inputfile.OpenSummed(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	r, err := npy.NewReader(file.Name, file)
	if err != nil {
		return nil, err
	}
	s := r.Shape
	isTable := len(s) == 2 || len(s) == 3 && (s[2] == 1 || s[2] == 4)
	if !isTable {
		return nil, inputerr.Errorf("%s: shape: a table is (height, width) or (height, width, 4), not %v", file.Name, s)
	}
	values, err := npy.Floats[float32](r)
	if err != nil {
		return nil, err
	}
	meta, err := inputMeta("table", path, file)
	return &texelTable{file.Name, s, values, meta}, err
}

func runLookup[T backend.Texel](a *app, cmd *cobra.Command, out output, table *texelTable, filter string) error {
	opts := backend.TextureOptions{Address: cumath.Wrap, Normalized: true}
	if filter == "linear" {
		opts.Filter = cumath.Linear
	}
	height, width := int(table.shape[0]), int(table.shape[1])
	return a.withDevice(func(dev backend.Device) error {
		texture, err := backend.NewTexture(dev, "table", width, height, memview.As[T](table.values), opts)
		if err != nil {
			return fmt.Errorf("%s: %w", table.name, err)
		}
		defer texture.Close()
		return writeArray(cmd.Context(), a, out, array[T]{
			header: npy.Header{Type: npy.F4, Shape: table.shape}, noun: "texels", maker: onDevice(dev.Info()),
			batches: func(yield func([]T, error) bool) { yield(qcerenkov.Lookup(cmd.Context(), texture)) },
			meta: func() npy.Meta {
				return runMeta(cmd, out.shard, dev.Info().String(), flagMeta(cmd, "filter"), table.meta)
			},
		})
	})
}
