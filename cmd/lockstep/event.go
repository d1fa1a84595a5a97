package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/cmd/internal/saved"
	"github.com/lockstep/lockstep/event"
	"github.com/lockstep/lockstep/internal/files/inputfile"
	"github.com/lockstep/lockstep/internal/files/npy"
	"github.com/lockstep/lockstep/internal/inputerr"
)

type eventCommand struct {
	*app
	photonFlags
	program                   string
	geom, bnd, icdf, inphoton string
	index                     indexFlags
	hdFactor                  int
	check                     bool
	explain                   uint64
}

func (a *app) event() *cobra.Command {
	c := &eventCommand{app: a}
	cmd := &cobra.Command{
		Use:   "event (FOLDER | GENSTEP.npy) [--geom DIR] (-o photons.npy | --check | --explain ID)",
		Short: "Replay a whole event of Simphony or Opticks, bit for bit",
		Example: "  lockstep event A003 --geom GEOM -o photons.npy\n  lockstep event A003 --geom GEOM --program opticks --check\n" +
			"  lockstep event genstep.npy --bnd bnd.npy --icdf icdf.npy --explain 123456",
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error { return c.run(args[0]) },
	}
	f := cmd.Flags()
	choiceFlag(cmd, &c.program, "program", "the simulation whose bits are wanted", event.Simphony.String(), event.Opticks.String())
	f.StringVar(&c.geom, "geom", "", "a geometry folder, which has bnd.npy and icdf.npy")
	f.StringVar(&c.bnd, "bnd", "", "the boundary table, for Cerenkov light")
	f.StringVar(&c.icdf, "icdf", "", "the emission table, for scintillation light")
	f.StringVar(&c.inphoton, "inphoton", "", "the input photons (default: the folder's inphoton.npy)")
	f.IntVar(&c.hdFactor, "hd-factor", 0, "the emission table's magnification: 20, 10 or 0 (default: 20, as in both programs)")
	f.BoolVar(&c.check, "check", false, "compare with step 0 of the folder's record.npy")
	countFlag(cmd, &c.explain, "explain", "", "tell how the photon with this id is made")
	c.index.register(cmd)
	c.register(cmd)
	f.Lookup("event").Usage += " (default: the folder's, or 0)"
	return cmd
}

func (c *eventCommand) changed(flag string) bool { return c.cmd.Flags().Changed(flag) }

func (c *eventCommand) checkFlags(folder saved.Event) error {
	reports := c.check || c.changed("explain")
	switch {
	case c.out.path == "" && !reports:
		return inputerr.Errorf("give -o to write the photons, --check to compare them with a record.npy, or --explain ID")
	case c.out.path == stdoutPath && reports:
		return inputerr.Errorf("-o - cannot go with --check or --explain, whose report goes to standard output too")
	case c.check && folder == "":
		return inputerr.Errorf("--check compares with a folder's record.npy: name the event's folder, not its genstep file")
	case c.geom != "" && (c.bnd != "" || c.icdf != "" || c.index.path != ""):
		return inputerr.Errorf("--geom has both tables, so it cannot go with --bnd, --icdf or --rindex")
	case c.bnd != "" && c.index.path != "":
		return inputerr.Errorf("give either --bnd or --rindex")
	case c.index.path == "" && (c.index.material != "" || c.index.unit != ""):
		return inputerr.Errorf("--material and --unit go with --rindex")
	case c.hdFactor != 0 && c.hdFactor != 10 && c.hdFactor != 20:
		return inputerr.Errorf("--hd-factor: %d is not 20, 10 or 0", c.hdFactor)
	}
	return nil
}

func (c *eventCommand) run(path string) error {
	in := newEventInputs(c, path)
	defer in.close()
	if err := c.checkFlags(in.folder); err != nil {
		return err
	}
	if err := c.checkFiles(in); err != nil {
		return err
	}
	if err := in.load(); err != nil {
		return err
	}
	opts, window, err := c.window(in.contents.Photons())
	if err != nil {
		return err
	}
	return c.withDevice(func(dev backend.Device) error {
		e, err := event.New(dev, in.gensteps, in.setup)
		if err != nil {
			return fmt.Errorf("%s: %w", inputfile.Name(in.genstepPath), err)
		}
		c.warnOfAll(e.Warnings())
		return errors.Join(c.replay(dev, e, in, opts, window), e.Close())
	})
}

func (c *eventCommand) checkFiles(in *eventInputs) error {
	switch {
	case c.out.path == "":
		return inputfile.CheckDistinct(in.files())
	case in.folder != "" && isAmong(c.out.path, in.folder.Results()):
		return inputerr.Errorf("-o %s would replace photons that the run propagated, which cannot be made again here", c.out.path)
	}
	return c.out.check(in.files()...)
}

// replay does all that was asked, for this shard's options.
func (c *eventCommand) replay(dev backend.Device, e *event.Event, in *eventInputs, opts event.Options, window npy.Meta) error {
	if _, err := e.Count(c.opts); err != nil { // of the whole run, so that every shard refuses alike
		return err
	}
	if c.changed("explain") {
		story, err := e.Explain(c.explain, opts)
		if err != nil {
			return fmt.Errorf("--explain: %w", err)
		}
		if _, err := fmt.Fprint(c.stdout, story); err != nil {
			return err
		}
	}
	if c.out.path != "" {
		if err := c.writeCounted(c.app, dev, opts.Count, e.Batches(c.cmd.Context(), opts), in.meta, window); err != nil {
			return err
		}
	}
	if c.check {
		return c.checkRecord(dev, e, in, opts)
	}
	return nil
}
