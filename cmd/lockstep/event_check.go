package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/cmd/lockstep/internal/record"
	"github.com/lockstep/lockstep/event"
)

// checkRecord is --check. A Count of 0 in opts means no photons.
func (c *eventCommand) checkRecord(dev backend.Device, e *event.Event, in *eventInputs, opts event.Options) error {
	progress := c.startProgress(opts.Count, "photons")
	r, err := record.Compare(c.cmd.Context(), in.folder.Record(), e, in.gensteps, opts, progress.add)
	progress.clear()
	if err != nil {
		return err
	}
	// A record may be cut short, and still hold all the photons that were asked for.
	lengthsDiffer := r.Compared < opts.Count || r.Recorded > e.IDs()
	table := c.table()
	switch path := in.folder.Record(); {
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
