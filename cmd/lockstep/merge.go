package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/cmd/lockstep/internal/shard"
	"github.com/lockstep/lockstep/internal/files/npy"
)

func (a *app) merge() *cobra.Command {
	var out output
	cmd := &cobra.Command{
		Use: "merge (PART.npy | FOLDER)... -o FILE.npy", Short: "Join the shards of a run into the file that one run would have written", Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			parts, err := shard.List(args, out.path)
			if err != nil {
				return err
			}
			if err := out.check(withMeta(parts...)...); err != nil {
				return err
			}
			set, err := shard.Gather(parts)
			if err != nil {
				return err
			}
			for _, warning := range set.Warnings {
				a.warn("%s", warning)
			}
			return writeArray(cmd.Context(), a, out, array[byte]{
				header: set.Header, noun: "bytes", maker: fmt.Sprintf("from %d parts", len(parts)),
				batches: set.Data(), meta: func() npy.Meta { return set.Meta },
			})
		},
	}
	out.register(cmd, false)
	return cmd
}
