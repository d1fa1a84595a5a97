package qcerenkov

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/photons/gensteps"
	"github.com/lockstep/lockstep/sphoton"
)

// blockGensteps is how many go to the device at a time.
const blockGensteps = 1 << 13

// builder makes an Event from blocks of gensteps. The device gets each step, and
// in Starts the place of each step's first photon and then the number of photons.
type builder struct {
	*Event
	checker       *Checker
	negativeCount gensteps.Warning
	skipOther     bool

	seen, uploaded int // gensteps, and steps
	steps          []step
	ends           []uint64 // the places at which those steps end
	others         map[uint32]tally
	fault          error // of the first genstep that is refused
}

// tally counts some gensteps.
type tally struct{ first, count int }

func (t *tally) add(genstep int) {
	if t.count == 0 {
		t.first = genstep
	}
	t.count++
}

// newBuilder makes room for up to maxSteps gensteps that have Cerenkov photons.
func newBuilder(dev backend.Device, maxSteps int, media *Media, opts EventOptions) (*builder, error) {
	checker, err := NewChecker(sphoton.Plain, media, opts.Lookup)
	if err != nil {
		return nil, err
	}
	b := &builder{
		Event:     &Event{dev: dev, kernel: cerenkov_exactKernel, isQuick: true},
		checker:   checker,
		skipOther: opts.SkipOther,
		others:    map[uint32]tally{},
	}
	if opts.Lookup == TextureLookup {
		b.kernel = cerenkov_textureKernel
	}
	if err := b.allocate(maxSteps, media, opts.Lookup); err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return b, nil
}

func (b *builder) allocate(maxSteps int, m *Media, lookup IndexLookup) (err error) {
	a := &b.args
	a.Steps, err = backend.Alloc[step](b.dev, "gensteps", maxSteps)
	if err != nil {
		return err
	}
	a.Starts, err = backend.Alloc[uint64](b.dev, "genstep starts", maxSteps+1)
	if err != nil {
		return err
	}
	a.Media, err = m.On(b.dev, lookup)
	return err
}

// add fails only if the device does. What is wrong with the gensteps waits for
// finish, so that its error can count all those of other gentypes.
func (b *builder) add(block []Genstep) error {
	b.steps, b.ends = b.steps[:0], b.ends[:0]
	for i := range block {
		g := &block[i]
		switch {
		case g.makesLight() && b.fault == nil:
			b.fault = b.addStep(g)
		case g.NumPhoton > 0 && !g.IsCerenkov() && !b.skipOther:
			b.noteOther(g.Gentype)
		}
		b.negativeCount.NoteIfNegative(b.seen, g.NumPhoton)
		b.ids += uint64(g.NumPhoton)
		b.seen++
	}
	a := &b.args
	err := errors.Join(gensteps.UploadAt(a.Steps, b.uploaded, b.steps), gensteps.UploadAt(a.Starts, b.uploaded+1, b.ends))
	b.uploaded += len(b.steps)
	return err
}

func (b *builder) addStep(g *Genstep) error {
	emitter, err := b.checker.Emitter(b.seen, *g)
	if err != nil {
		return inputerr.Errorf("genstep %d: %w", b.seen, err)
	}
	s := step{Emitter: emitter, Skipped: b.ids - b.photons}
	b.isQuick = b.isQuick && emitter.IsQuick()
	last := len(b.runs) - 1
	if last < 0 || b.runs[last].id-b.runs[last].place != s.Skipped {
		b.runs = append(b.runs, idRun{b.ids, b.photons})
	}
	b.photons += uint64(g.NumPhoton)
	b.steps = append(b.steps, s)
	b.ends = append(b.ends, b.photons)
	return nil
}

func (b *builder) noteOther(gentype uint32) {
	const mostGentypes = 64 // a file of something else has as many as rows
	t, known := b.others[gentype]
	if known || len(b.others) < mostGentypes {
		t.add(b.seen)
		b.others[gentype] = t
	}
}

func (b *builder) describeOthers() error {
	const shown = 8
	var list []string
	gentypes := slices.Sorted(maps.Keys(b.others))
	for _, gentype := range gentypes[:min(len(gentypes), shown)] {
		t := b.others[gentype]
		list = append(list, fmt.Sprintf("%d of gentype %d, from genstep %d", t.count, gentype, t.first))
	}
	return fmt.Errorf("gentype: some rows are %w: %s", ErrOtherGentype, strings.Join(list, "; "))
}

// finish returns the event, or closes it.
func (b *builder) finish() (*Event, error) {
	if len(b.others) > 0 {
		b.fault = b.describeOthers()
	}
	a := &b.args
	steps, stepsErr := a.Steps.Slice(0, b.uploaded)
	starts, startsErr := a.Starts.Slice(0, b.uploaded+1)
	if err := errors.Join(b.fault, stepsErr, startsErr); err != nil {
		return nil, errors.Join(err, b.Close())
	}
	a.Steps, a.Starts = steps, starts
	b.warnings = append(gensteps.Lines(b.negativeCount), b.checker.Warnings()...)
	return b.Event, nil
}
