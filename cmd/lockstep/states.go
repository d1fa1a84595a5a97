package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/cmd/lockstep/internal/shard"
	"github.com/lockstep/lockstep/internal/files/atomicfile"
	"github.com/lockstep/lockstep/internal/files/inputfile"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/xorwow/statefile"
)

type statesCommand struct {
	*app
	chunks, dir  string
	seed, offset uint64
	verify       bool
	shard        shard.Shard
}

func (a *app) states() *cobra.Command {
	c := &statesCommand{app: a}
	cmd := &cobra.Command{
		Use: "states --chunks 10x1M,9x10M --dir DIR", Short: "Write, check and repair Opticks' XORWOW state files", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			files, err := c.files(cmd.Flags().Changed("chunks"))
			if err != nil {
				return err
			}
			first, n := c.shard.Window(uint64(len(files)))
			files = files[first:][:n]
			if err := c.checkRoom(files); err != nil {
				return err
			}
			return c.withDevice(func(dev backend.Device) error { return c.run(cmd.Context(), dev, files) })
		},
	}
	cmd.Flags().StringVar(&c.chunks, "chunks", statefile.DefaultPlan, "the chunks, as groups of REPEATxSIZE")
	cmd.Flags().StringVar(&c.dir, "dir", "", "the folder (default $RNGDir, or ~/.opticks/rngcache/RNG)")
	cmd.Flags().BoolVar(&c.verify, "verify", false, "only check; without --chunks, every state file of this seed and offset")
	countFlag(cmd, &c.seed, "seed", "", "seed")
	countFlag(cmd, &c.offset, "offset", "", "offset")
	shardFlag(cmd, &c.shard)
	return cmd
}

func (c *statesCommand) files(planGiven bool) (files []statefile.File, err error) {
	if c.dir == "" {
		c.dir, err = statefile.DefaultDir()
		if err != nil {
			return nil, inputerr.Errorf("--dir is needed: %w", err)
		}
	}
	if c.verify && !planGiven {
		files, err = statefile.List(c.dir, c.seed, c.offset)
		if err == nil && len(files) == 0 {
			err = inputerr.Errorf("%s has no state files of seed %d and offset %d", c.dir, c.seed, c.offset)
		}
		return files, err
	}
	plan, err := statefile.Plan(c.chunks, c.seed, c.offset)
	if err != nil {
		return nil, fmt.Errorf("--%w", err)
	}
	for _, chunk := range plan {
		files = append(files, statefile.File{Path: filepath.Join(c.dir, chunk.Name()), Chunk: chunk})
	}
	return files, statefile.CheckPlan(c.dir, plan)
}

// checkRoom refuses a plan whose missing files cannot all fit on the disk.
func (c *statesCommand) checkRoom(files []statefile.File) error {
	if c.verify {
		return nil
	}
	var needed uint64
	for _, f := range files {
		if !inputfile.Exists(f.Path) {
			needed += min(f.Size(), math.MaxUint64-needed)
		}
	}
	return atomicfile.CheckRoom(c.dir+string(filepath.Separator), needed)
}

func (c *statesCommand) run(ctx context.Context, dev backend.Device, files []statefile.File) error {
	progress := c.startProgress(0, "states")
	faulty := false
	for _, f := range files {
		fault := statefile.Verify(ctx, dev, f.Path)
		missing := errors.Is(fault, fs.ErrNotExist)
		switch {
		case fault == nil:
			c.note("%s: good", f.Path)
		case !missing && !errors.Is(fault, statefile.ErrDamaged):
			return fault
		case c.verify && missing:
			fmt.Fprintf(c.stderr, "%s: missing\n", f.Path)
		case c.verify:
			fmt.Fprintln(c.stderr, fault)
		default:
			if err := statefile.Write(ctx, dev, c.dir, f.Chunk); err != nil {
				return err
			}
			if missing {
				c.note("%s: written", f.Path)
			} else {
				c.warn("%v: repaired", fault)
			}
		}
		faulty = faulty || c.verify && fault != nil
		progress.add(int(f.Count))
	}
	if faulty {
		return errDifferent
	}
	progress.finish(onDevice(dev.Info()))
	return nil
}
