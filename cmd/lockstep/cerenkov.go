package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/npy"
	"github.com/lockstep/lockstep/qcerenkov"
	"github.com/lockstep/lockstep/sphoton"
)

type cerenkovCommand struct {
	*app
	photonFlags
	bnd, rindex, unit, lookup string
	skipOther                 bool
	track                     qcerenkov.Track
	band                      [2]float64

	genstepFile string
	gensteps    []qcerenkov.Genstep
	media       *qcerenkov.Media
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
				c.genstepFile = args[0]
			}
			return c.run()
		},
	}
	f := cmd.Flags()
	f.StringVar(&c.bnd, "bnd", "", "Opticks' boundary table")
	f.StringVar(&c.rindex, "rindex", "", "a text table of one material's refractive index")
	f.StringVar(&c.unit, "unit", "", "nm, um, eV or MeV, if that table's header does not say")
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
	case (c.bnd == "") == (c.rindex == ""):
		return inputerr.Errorf("give either --bnd or --rindex")
	case c.genstepFile != "" && misplaced >= 0:
		return inputerr.Errorf("--%s describes a track, so it cannot go with a genstep file", trackFlags[misplaced])
	case c.genstepFile == "" && (c.rindex == "" || !changed("beta") || !changed("length")):
		return inputerr.Errorf("name a genstep file, or give --rindex, --beta and --length for a track")
	case c.track.Charge == 0:
		return inputerr.Errorf("--charge: a neutral particle makes no Cerenkov light")
	case c.track.Dir == [3]float64{}:
		return inputerr.Errorf("--dir: 0,0,0 is not a direction")
	}
	return c.out.check(c.genstepFile, c.bnd, c.rindex)
}

func (c *cerenkovCommand) load() (err error) {
	if c.genstepFile != "" {
		if c.gensteps, err = qcerenkov.ReadGensteps(c.genstepFile); err != nil {
			return err
		}
	}
	if c.bnd != "" {
		c.media, err = qcerenkov.ReadMedia(c.bnd)
		return err
	}
	var material *qcerenkov.Material
	err = readInput(c.rindex, func(file *os.File) error {
		table, err := qcerenkov.ReadIndexTable(file, qcerenkov.Unit(c.unit))
		if errors.Is(err, qcerenkov.ErrUnit) {
			return fmt.Errorf("%w: give it with --unit", err)
		} else if err != nil {
			return err
		}
		if c.genstepFile != "" {
			c.bandOfGensteps(table)
		}
		material, err = qcerenkov.NewMaterial(table, c.band)
		return err
	})
	if err != nil {
		return err
	}
	if c.media = material.Media(); c.genstepFile == "" {
		c.gensteps, err = material.Gensteps(c.track)
	}
	return err
}

// bandOfGensteps has the material sampled wherever the gensteps make light.
func (c *cerenkovCommand) bandOfGensteps(table []qcerenkov.IndexSample) {
	low, high := float64(backend.MaxTextureWidth), 1.0
	for _, g := range c.gensteps {
		if g.NumPhoton > 0 && g.IsCerenkov() && g.Wavelength[0] > 0 && g.Wavelength[0] <= g.Wavelength[1] { // others are refused later
			low, high = min(low, float64(g.Wavelength[0])), max(high, float64(g.Wavelength[1]))
		}
	}
	if first, last := table[0].Wavelength, table[len(table)-1].Wavelength; low < first*0.999 || high > last*1.001 {
		c.warn("the gensteps span %.6g to %.6g nm but %s covers %.6g to %.6g nm: its end values are used beyond that", low, high, c.rindex, first, last)
	}
	c.band = [2]float64{max(min(low, high), 1), min(high, backend.MaxTextureWidth)}
}

func (c *cerenkovCommand) inputs() (npy.Meta, error) {
	meta := flagMeta(c.cmd, "lookup", "skip-other", "unit")
	if c.genstepFile == "" {
		meta = append(meta, flagMeta(c.cmd, trackFlags...)...)
	}
	domain := c.media.Domain()
	meta = meta.With("table_domain", fmt.Sprint(domain.Low, ",", domain.Step))
	for _, input := range []npy.Entry{{Key: "genstep", Value: c.genstepFile}, {Key: "bnd", Value: c.bnd}, {Key: "rindex", Value: c.rindex}} {
		if input.Value != "" {
			lines, err := inputMeta(input.Key, input.Value)
			if meta = append(meta, lines...); err != nil {
				return nil, err
			}
		}
	}
	return meta, nil
}

func (c *cerenkovCommand) run() error {
	if err := c.checkFlags(); err != nil {
		return err
	}
	if err := c.load(); err != nil {
		return err
	}
	opts := qcerenkov.EventOptions{SkipOther: c.skipOther}
	if c.lookup == "texture" {
		opts.Lookup = qcerenkov.TextureLookup
	}
	return c.withDevice(func(dev backend.Device) error {
		event, err := qcerenkov.NewEvent(dev, c.gensteps, c.media, opts)
		switch {
		case errors.Is(err, qcerenkov.ErrOtherGentype):
			return fmt.Errorf("%s: %w: give --skip-other to pass over them", c.genstepFile, err)
		case errors.Is(err, backend.ErrInvalid) && c.genstepFile != "":
			return fmt.Errorf("%s: %w", c.genstepFile, err)
		case err != nil:
			return err
		}
		return errors.Join(c.write(dev, event), event.Close())
	})
}

func (c *cerenkovCommand) write(dev backend.Device, event *qcerenkov.Event) error {
	opts, window, err := c.window(event.IDs())
	if err != nil {
		return err
	}
	inputs, err := c.inputs()
	if err != nil {
		return err
	}
	var photons, exhausted uint64
	if opts.Count > 0 {
		if photons, err = event.Count(opts); err != nil {
			return err
		}
	}
	batches := func(yield func([]sphoton.Photon, error) bool) {
		for r, err := range event.Batches(c.cmd.Context(), opts) {
			if exhausted += r.Exhausted; !yield(r.Photons, err) {
				return
			}
		}
	}
	err = writeArray(c.cmd.Context(), c.app, c.out, array[sphoton.Photon]{
		header: photonHeader(photons), noun: "photons", maker: onDevice(dev.Info()), appendText: spellPhotons, batches: unlessEmpty(photons, batches),
		meta: func() npy.Meta {
			return runMeta(c.cmd, c.out.shard, dev.Info().String(), inputs, window).With("exhausted", fmt.Sprint(exhausted))
		},
	})
	if err == nil && exhausted > 0 {
		c.warn("%d photons (%.2g%%) used up their 100 tries; as in Opticks they keep the last one, and may not be physical", exhausted, 100*float64(exhausted)/float64(photons))
	}
	return err
}
