package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/saved"
	"github.com/lockstep/lockstep/event"
	"github.com/lockstep/lockstep/internal/files/inputfile"
	"github.com/lockstep/lockstep/internal/files/npy"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/qscint"
)

// eventInputs is what the arguments of lockstep event name.
type eventInputs struct {
	c      *eventCommand
	folder saved.Event
	// A path is "" if nothing names it.
	genstepPath, bndPath, icdfPath, inphotonPath string

	// load sets the rest.
	gensteps []event.Genstep
	contents event.Contents
	setup    event.Setup
	meta     npy.Meta // of all that went into the event
	inphoton *inputfile.File
}

func newEventInputs(c *eventCommand, path string) *eventInputs {
	in := &eventInputs{c: c, genstepPath: path, bndPath: c.bnd, icdfPath: c.icdf, inphotonPath: c.inphoton}
	if path != inputfile.Stdin && saved.IsFolder(path) {
		in.folder = saved.Event(path)
		in.genstepPath, in.inphotonPath = in.folder.Gensteps(), cmp.Or(c.inphoton, in.folder.InputPhotons())
	}
	if c.geom != "" {
		in.bndPath, in.icdfPath = saved.GeometryTable(c.geom, "bnd.npy"), saved.GeometryTable(c.geom, "icdf.npy")
	}
	return in
}

// files are those that an output must not replace.
func (in *eventInputs) files() []string {
	files := append(withMeta(in.genstepPath, in.bndPath, in.icdfPath, in.inphotonPath), in.c.index.files()...)
	if in.folder == "" {
		return files
	}
	return append(files, withMeta(in.folder.Record(), in.folder.Fold())...)
}

func (in *eventInputs) close() {
	if in.inphoton != nil {
		in.inphoton.Close()
	}
}

// load reads the gensteps, and then only the tables that they use.
func (in *eventInputs) load() error {
	if in.folder != "" {
		if err := in.folder.Check(); err != nil {
			return err
		}
	}
	if in.c.check && !inputfile.Exists(in.folder.Record()) {
		return inputerr.Errorf("--check: %s is missing: the run saves it with OPTICKS_EVENT_MODE=DebugLite or DebugHeavy", in.folder.Record())
	}
	if err := in.loadGensteps(); err != nil {
		return err
	}
	for _, table := range []struct {
		source event.Source
		load   func() error
	}{{event.Cerenkov, in.loadMedia}, {event.Scintillation, in.loadEmission}, {event.Input, in.loadInputPhotons}} {
		if in.contents.Of(table.source).Gensteps == 0 {
			continue
		}
		if err := table.load(); err != nil {
			return err
		}
	}
	origin, err := in.settleEventNumber()
	if err == nil {
		in.summarize(origin)
	}
	return err
}

func (in *eventInputs) loadGensteps() (err error) {
	in.setup.Program, err = event.ParseProgram(in.c.program)
	if err != nil {
		return err
	}
	gensteps, meta, err := readInput("genstep", in.genstepPath, func(file *inputfile.File) ([]event.Genstep, error) {
		return event.ReadGenstepsFrom(file.Name, file)
	})
	if err != nil {
		return err
	}
	in.gensteps, in.meta = gensteps, slices.Concat(flagMeta(in.c.cmd, "program"), meta)
	in.contents, err = event.Survey(gensteps, in.setup.Program)
	if err == nil {
		return nil
	}
	if _, asOpticks := event.Survey(gensteps, event.Opticks); asOpticks == nil {
		err = fmt.Errorf("%w: give --program opticks", err)
	}
	return fmt.Errorf("%s: %w", inputfile.Name(in.genstepPath), err)
}

// lacking is the error for a table that the gensteps of a source need.
func (in *eventInputs) lacking(source event.Source, advice string) error {
	return inputerr.Errorf("%s: genstep %d: its %v photons need %s", inputfile.Name(in.genstepPath), in.contents.Of(source).First, source, advice)
}

func (in *eventInputs) loadMedia() (err error) {
	var meta npy.Meta
	switch index := &in.c.index; {
	case index.path != "":
		in.setup.Media, meta, err = index.mediaFor(in.c.app, event.Band(in.gensteps))
		meta = slices.Concat(meta, flagMeta(in.c.cmd, "unit", "material"))
	case in.bndPath == "":
		return in.lacking(event.Cerenkov, "refractive indices: give --geom, --bnd or --rindex")
	case in.c.geom != "" && !inputfile.Exists(in.bndPath):
		return in.lacking(event.Cerenkov, in.bndPath+", which is missing")
	default:
		in.setup.Media, meta, err = readInput("bnd", in.bndPath, readBoundaries)
	}
	if err == nil {
		in.meta = slices.Concat(in.meta, meta, domainMeta(in.setup.Media))
	}
	return err
}

func (in *eventInputs) loadEmission() error {
	switch {
	case in.icdfPath == "":
		return in.lacking(event.Scintillation, "an emission table: give --geom or --icdf")
	case in.c.geom != "" && !inputfile.Exists(in.icdfPath):
		return in.lacking(event.Scintillation, in.icdfPath+", which is missing")
	}
	hdFactor := qscint.OwnHDFactor
	if in.c.changed("hd-factor") {
		hdFactor = in.c.hdFactor
	}
	table, meta, err := readInput("icdf", in.icdfPath, func(file *inputfile.File) (*qscint.Table, error) {
		return qscint.ReadTableFrom(file.Name, file, hdFactor)
	})
	if err != nil {
		return err
	}
	in.setup.Emission = table
	in.meta = slices.Concat(in.meta, meta).With("hd-factor", fmt.Sprint(table.HDFactor()))
	return nil
}

// loadInputPhotons leaves them in their file, which it reads through only for the checksum of an output.
func (in *eventInputs) loadInputPhotons() (err error) {
	switch {
	case in.inphotonPath == "":
		return in.lacking(event.Input, "their file: give --inphoton")
	case in.c.inphoton == "" && !inputfile.Exists(in.inphotonPath):
		return in.lacking(event.Input, in.inphotonPath+", which is missing: give --inphoton")
	}
	in.inphoton, err = inputfile.OpenSummed(in.inphotonPath)
	if err != nil {
		return err
	}
	if err := in.inphoton.Spool(); err != nil {
		return err
	}
	in.setup.Input, err = event.OpenInput(in.inphoton.Name, in.inphoton, in.inphoton.Size())
	if err != nil || in.c.out.metaPath == "" {
		return err
	}
	meta, err := inputMeta("inphoton", in.inphotonPath, in.inphoton)
	in.meta = slices.Concat(in.meta, meta)
	return err
}

// settleEventNumber takes the folder's, unless --event gives one, and says where that stands.
func (in *eventInputs) settleEventNumber() (origin string, err error) {
	c := in.c
	switch {
	case c.changed("event"):
		return "", nil
	case in.folder == "":
		in.warnOfNumberBeside()
		return "", nil
	}
	c.opts.Event, origin, err = in.folder.Number()
	if err != nil {
		return "", fmt.Errorf("%w: give --event", err)
	}
	if origin == "" {
		c.warn("%s has no index in an NPFold_meta.txt, and is not named like A003, so it is taken as event 0: give --event", in.folder)
	}
	return origin, nil
}

// warnOfNumberBeside is for one who has named an event's genstep.npy, and not its folder.
func (in *eventInputs) warnOfNumberBeside() {
	if _, number := saved.EventAround(in.genstepPath); number != 0 {
		in.c.warn("%s is taken as event 0, but its folder is that of event %d: name the folder, or give --event", in.genstepPath, number)
	}
}

// summarize says what will be replayed.
func (in *eventInputs) summarize(originOfNumber string) {
	run := fmt.Sprintf("%v, event %d", in.setup.Program, in.c.opts.Event)
	if originOfNumber != "" {
		run += " (from " + originOfNumber + ")"
	}
	if in.setup.Emission != nil {
		run += fmt.Sprint(", hd_factor ", in.setup.Emission.HDFactor())
	}
	counts := []string{fmt.Sprintf("%d photons in %d gensteps", in.contents.Photons(), in.contents.Len())}
	for source := event.Torch; source <= event.Input; source++ {
		if tally := in.contents.Of(source); tally.Photons > 0 {
			counts = append(counts, fmt.Sprint(tally.Photons, " ", source))
		}
	}
	in.c.note("%s: %s", run, strings.Join(counts, ", "))
}
