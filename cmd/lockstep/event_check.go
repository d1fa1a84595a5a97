package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/cmd/lockstep/internal/record"
	"github.com/lockstep/lockstep/event"
)

// checkRecord is --check. A Count of 0 in opts means no photons.
func (c *eventCommand) checkRecord(dev backend.Device, e *event.Event, in *eventInputs, opts event.Options) error {
	progress := c.startProgress(opts.Count, "photons")
	r, err := record.Compare(c.cmd.Context(), in.folder.record(), e, in.gensteps, opts, progress.add)
	progress.clear()
	if err != nil {
		return err
	}
	// A record may be cut short, and still hold all the photons that were asked for.
	lengthsDiffer := r.Compared < opts.Count || r.Recorded > e.IDs()
	table := c.table()
	switch path := in.folder.record(); {
	case r.Differ > 0:
		fmt.Fprintf(table, "different: %d of %d photons are not as in step 0 of %s\n", r.Differ, r.Compared, path)
		printFirstDifference(table, r, in)
	case lengthsDiffer:
		fmt.Fprintf(table, "different in length, though %d photons are as in step 0 of %s\n", r.Compared, path)
	default:
		fmt.Fprintf(table, "equal: %d photons are as in step 0 of %s\n", r.Compared, path)
	}
	if lengthsDiffer {
		fmt.Fprintf(table, "the gensteps make %d photons, but the record has %d\n", e.IDs(), r.Recorded)
	}
	printTallies(table, r, in)
	if err := table.Flush(); err != nil {
		return err
	}

	switch {
	case r.Differ > 0:
		if err := c.advise(dev, e, in, opts, r); err != nil {
			return err
		}
		return errDifferent
	case lengthsDiffer:
		return errDifferent
	}
	return nil
}

// sourceOf takes a genstep that has photons, whose gentype has been checked.
func (in *eventInputs) sourceOf(genstep int) event.Source {
	source, _ := in.gensteps[genstep].Source(in.setup.Program)
	return source
}

func printFirstDifference(w io.Writer, r *record.Report, in *eventInputs) {
	d := r.First
	kind, ours, theirs := d.Field.Kind, uint64(d.Replayed), uint64(d.Recorded)
	fmt.Fprintf(w, "first: photon id %d, genstep %d (%v), field %s: %s replayed, %s recorded (%s)\n",
		d.ID, d.Genstep, in.sourceOf(d.Genstep), d.Field.Name, kind.Format(ours), kind.Format(theirs), kind.Describe(ours, theirs))
	fmt.Fprintf(w, "fields that differ in any photon: %s\n", strings.Join(r.Fields, ", "))
}

func printTallies(w io.Writer, r *record.Report, in *eventInputs) {
	if r.Compared > 0 {
		fmt.Fprintln(w, "\ngentype\tsource\tphotons\tdiffer")
	}
	for _, t := range r.Tallies() {
		fmt.Fprintf(w, "%d\t%v\t%d\t%d\n", t.Gentype, in.sourceOf(t.Example), t.Compared, t.Differ)
	}
}

// neighbourhood is how far on each side other event numbers are tried.
const neighbourhood = 2

// advise says which other settings fit a sample of the record, or else where to look next.
func (c *eventCommand) advise(dev backend.Device, e *event.Event, in *eventInputs, opts event.Options, r *record.Report) error {
	flags, err := c.fittingFlags(dev, e, in, opts, r)
	if err != nil {
		return err
	}
	advice := fmt.Sprintf("A sample of the record fits %s: check again with that.", flags)
	if flags == "" {
		advice = fmt.Sprintf("Neither the other program nor an event number within %d of %d fits a sample of the record.\n", neighbourhood, opts.Event)
		switch {
		case in.setup.Emission != nil && slices.Equal(r.Fields, []string{"Wavelength"}):
			advice += "Only wavelengths differ: see that the emission table and --hd-factor are the run's."
		case r.Differ > r.Compared/2:
			advice += "See that --seed and --offset are the run's QRng__SEED_OFFSET, and that the tables are its own."
		default:
			advice += fmt.Sprintf("To see how the first is made, give --explain %d.", r.First.ID)
		}
	}
	_, err = fmt.Fprintf(c.stdout, "\n%s\n", advice)
	return err
}

// fittingFlags is "" if nothing fits.
func (c *eventCommand) fittingFlags(dev backend.Device, e *event.Event, in *eventInputs, opts event.Options, r *record.Report) (flags string, err error) {
	number, fits, err := c.fittingEvent(e, opts, r)
	if err != nil || fits {
		return fmt.Sprint("--event ", number), err
	}
	setup := in.setup
	setup.Program = event.Simphony + event.Opticks - setup.Program
	other, err := event.New(dev, in.gensteps, setup)
	if errors.Is(err, backend.ErrInvalid) { // so that program did not make these photons
		return "", nil
	} else if err != nil {
		return "", err
	}
	number, fits, err = c.fittingEvent(other, opts, r)
	switch {
	case fits && number == opts.Event:
		flags = fmt.Sprint("--program ", setup.Program)
	case fits:
		flags = fmt.Sprint("--program ", setup.Program, " --event ", number)
	}
	return flags, errors.Join(err, other.Close())
}

// fittingEvent tries the given number, and then its neighbours.
func (c *eventCommand) fittingEvent(e *event.Event, opts event.Options, r *record.Report) (number uint64, fits bool, err error) {
	numbers := []uint64{opts.Event}
	for distance := uint64(1); distance <= neighbourhood; distance++ {
		numbers = append(numbers, opts.Event-distance, opts.Event+distance)
	}
	for _, opts.Event = range numbers {
		if _, err := opts.StreamOffset(); err != nil { // as for a number below 0
			continue
		}
		if fits, err := r.Fits(c.cmd.Context(), e, opts); err != nil || fits {
			return opts.Event, fits, err
		}
	}
	return 0, false, nil
}
