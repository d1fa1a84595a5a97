package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/cmd/lockstep/internal/record"
	"github.com/lockstep/lockstep/event"
)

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
		advice += c.likelyCause(in, r)
	}
	_, err = fmt.Fprintf(c.stdout, "\n%s\n", advice)
	return err
}

// likelyCause goes by which photons and fields differ.
func (c *eventCommand) likelyCause(in *eventInputs, r *record.Report) string {
	var ofCerenkov, cerenkov uint64
	for _, t := range r.Tallies() {
		if in.sourceOf(t.Example) == event.Cerenkov {
			ofCerenkov, cerenkov = ofCerenkov+t.Differ, cerenkov+t.Compared
		}
	}
	switch onlyCerenkov := ofCerenkov == r.Differ; {
	case r.Empty == r.Differ:
		return "Those photons are all zeros in the record: the run did not record them."
	case onlyCerenkov && c.index.path != "":
		return "Only Cerenkov photons differ, as they will with --rindex: give the run's own bnd.npy."
	case onlyCerenkov && cerenkov < r.Compared && r.Differ > cerenkov/10:
		return "Only Cerenkov photons differ: see that bnd.npy is the run's."
	case in.setup.Emission != nil && slices.Equal(r.Fields, []string{"Wavelength"}):
		return "Only wavelengths differ: see that the emission table and --hd-factor are the run's."
	case r.Differ > r.Compared/2:
		return "See that --seed and --offset are the run's QRng__SEED_OFFSET, and that the tables are its own."
	}
	return fmt.Sprintf("To see how the first is made, give --explain %d.", r.First.ID)
}

// fittingFlags is "" if nothing fits.
func (c *eventCommand) fittingFlags(dev backend.Device, e *event.Event, in *eventInputs, opts event.Options, r *record.Report) (flags string, err error) {
	number, fits, err := c.fittingEvent(e, opts, r)
	if err != nil || fits {
		return fmt.Sprint("--event ", number), err
	}
	setup := in.setup
	setup.Program = map[event.Program]event.Program{event.Simphony: event.Opticks, event.Opticks: event.Simphony}[setup.Program]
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
	for _, number := range numbers {
		opts.Event = number
		if _, err := opts.StreamOffset(); err != nil { // as for a number below 0
			continue
		}
		if fits, err := r.Fits(c.cmd.Context(), e, opts); err != nil || fits {
			return opts.Event, fits, err
		}
	}
	return 0, false, nil
}
