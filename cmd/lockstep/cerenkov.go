package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/qcerenkov"
)

type cerenkovCommand struct {
	*app
	photonFlags
	genstepPath, bnd, lookup string
	index                    indexFlags
	skipOther                bool
	track                    qcerenkov.Track
	band                     [2]float64
}

var trackFlags = []string{"beta", "length", "charge", "pos", "dir", "time", "band"}

func (a *app) cerenkov() *cobra.Command {
	c := &cerenkovCommand{app: a, track: qcerenkov.Track{Dir: [3]float64{0, 0, 1}}}
	cmd := &cobra.Command{
		Use: "cerenkov [GENSTEP.npy] (--bnd bnd.npy | --rindex TABLE) -o photons.npy", Short: "Make Cerenkov photons from gensteps, or for a straight track",
		Example: "  lockstep cerenkov genstep.npy --bnd bnd.npy -o photons.npy\n  lockstep cerenkov --rindex water.csv --beta 0.99 --length 1000 -o photons.npy",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				c.genstepPath = args[0]
			}
			return c.run()
		},
	}
	f := cmd.Flags()
	f.StringVar(&c.bnd, "bnd", "", "Opticks' boundary table")
	c.index.register(cmd)
	f.BoolVar(&c.skipOther, "skip-other", false, "pass over gensteps of other gentypes, keeping the photon ids")
	choiceFlag(cmd, &c.lookup, "lookup", "read the index as Simphony does, or as Opticks does", "exact", "texture")
	f.Float64Var(&c.track.Beta, "beta", 0, "a track's speed over c")
	f.Float64Var(&c.track.Length, "length", 0, "a track's length in mm")
	f.Float64Var(&c.track.Charge, "charge", 1, "a track's charge in units of e")
	f.Float64Var(&c.track.Time, "time", 0, "a track's start in ns")
	f.Var(vectorValue(c.track.Pos[:]), "pos", "a track's start x,y,z in mm")
	f.Var(vectorValue(c.track.Dir[:]), "dir", "a track's direction x,y,z")
	f.Var(vectorValue(c.band[:]), "band", "a track's shortest,longest wavelength in nm; 0,0 is the table within 60 to 820")
	c.register(cmd)
	return cmd
}

func (c *cerenkovCommand) checkFlags() error {
	changed := c.cmd.Flags().Changed
	switch misplaced := slices.IndexFunc(trackFlags, changed); {
	case (c.bnd == "") == (c.index.path == ""):
		return inputerr.Errorf("give either --bnd or --rindex")
	case c.genstepPath != "" && misplaced >= 0:
		return inputerr.Errorf("--%s describes a track, so it cannot go with a genstep file", trackFlags[misplaced])
	case c.genstepPath == "" && (c.index.path == "" || !changed("beta") || !changed("length")):
		return inputerr.Errorf("name a genstep file, or give --rindex, --beta and --length for a track")
	case c.bnd != "" && c.index.material != "":
		return inputerr.Errorf("--material goes with --rindex: with --bnd, each genstep names its own")
	case c.track.Charge == 0:
		return inputerr.Errorf("--charge: a neutral particle makes no Cerenkov light")
	case c.track.Dir == [3]float64{}:
		return inputerr.Errorf("--dir: 0,0,0 is not a direction")
	}
	return c.out.check(append(withMeta(c.genstepPath, c.bnd), c.index.files()...)...)
}

func (c *cerenkovCommand) run() error {
	if err := c.checkFlags(); err != nil {
		return err
	}
	in := &cerenkovInputs{cerenkovCommand: c}
	defer in.close()
	if err := in.load(); err != nil {
		return err
	}
	return c.withDevice(func(dev backend.Device) error {
		event, err := in.newEvent(dev)
		if err != nil {
			return err
		}
		c.warnOfAll(event.Warnings())
		return errors.Join(c.write(dev, event, in), event.Close())
	})
}

func (c *cerenkovCommand) write(dev backend.Device, event *qcerenkov.Event, in *cerenkovInputs) error {
	opts, window, err := c.window(event.IDs())
	if err != nil {
		return err
	}
	inputs, err := in.meta()
	if err != nil {
		return err
	}
	photons, err := countPhotons(event, opts)
	if err != nil {
		return err
	}
	c.warnOfSkippedIDs(event)

	return c.writeCounted(c.app, dev, photons, event.Batches(c.cmd.Context(), opts), inputs, window)
}

// countPhotons takes a Count of 0 to mean none.
func countPhotons(event *qcerenkov.Event, opts qcerenkov.Options) (uint64, error) {
	if opts.Count == 0 {
		return 0, nil
	}
	return event.Count(opts)
}

// warnOfSkippedIDs looks at the ids of the whole run, since a shard may well have no photons.
func (c *cerenkovCommand) warnOfSkippedIDs(event *qcerenkov.Event) {
	first, count := c.opts.First, c.opts.Count
	photons, err := countPhotons(event, c.opts)
	if err != nil || count == 0 {
		return
	}
	atFirst, _ := event.Count(qcerenkov.Options{First: first, Count: 1})
	switch {
	case photons == 0:
		c.warn("ids %d to %d all belong to gensteps that --skip-other passes over, so there are no photons", first, first+count-1)
	case atFirst == 0 && c.cmd.Flags().Changed("first"):
		c.warn("--first: id %d belongs to a genstep that --skip-other passes over, so the photons start at a later id", first)
	}
}
