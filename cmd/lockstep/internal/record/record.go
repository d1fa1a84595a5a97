// Package record compares a replayed event with the record.npy that its simulation saved.
package record

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/dataset"
	"github.com/lockstep/lockstep/event"
	"github.com/lockstep/lockstep/internal/bitdiff"
	"github.com/lockstep/lockstep/internal/files/npy"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/sphoton"
)

// Report is the outcome of Compare.
type Report struct {
	// Recorded is the number of photons in the whole file.
	Recorded         uint64
	Compared, Differ uint64
	Empty            uint64      // of those that differ, the ones that were recorded as zeros
	First            *Difference // nil if no photon differs
	// Fields names those in which any photon differs.
	Fields []string

	byGentype map[uint32]*Tally
	differing [dataset.PhotonWords]bool
	// odd are some recorded photons that differ, and usual some of any kind.
	odd, usual []sample
}

// Difference is the first field of a photon that is not as recorded.
type Difference struct {
	ID                 uint64
	Genstep            int
	Field              npy.Field
	Replayed, Recorded uint32
}

// Tally counts the photons of one gentype.
type Tally struct {
	Gentype          uint32
	Example          int // a genstep that has it
	Compared, Differ uint64
}

// Tallies are in the order of their gentypes.
func (r *Report) Tallies() []*Tally {
	return slices.SortedFunc(maps.Values(r.byGentype), func(a, b *Tally) int { return cmp.Compare(a.Gentype, b.Gentype) })
}

// Compare takes step 0 of the file, for as many of opts.Count photons as it has. It needs constant memory.
// The gensteps are those of e, and progress is told of each lot that is done.
func Compare(ctx context.Context, path string, e *event.Event, gensteps []event.Genstep, opts event.Options, progress func(photons int)) (*Report, error) {
	file, err := open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	r := &Report{Recorded: file.Shape[0], byGentype: map[uint32]*Tally{}}
	opts.Count = min(opts.Count, r.Recorded-min(opts.First, r.Recorded))
	if opts.Count == 0 {
		return r, nil
	}
	file.StartAt(opts.First)
	next, stop := iter.Pull2(file.Photons(ctx))
	defer stop()

	w := walker{Report: r, event: e, gensteps: gensteps, id: opts.First}
	var recorded []sphoton.Photon
	for batch, err := range e.Batches(ctx, opts) {
		for replayed := batch.Photons; err == nil && len(replayed) > 0; {
			if len(recorded) == 0 {
				recorded, err, _ = next()
			}
			n := w.compare(replayed, recorded)
			replayed, recorded = replayed[n:], recorded[n:]
		}
		if err != nil {
			return nil, err
		}
		progress(len(batch.Photons))
	}
	for i, field := range dataset.PhotonType(bitdiff.Float32).Fields {
		if r.differing[i] {
			r.Fields = append(r.Fields, field.Name)
		}
	}
	return r, nil
}

func open(path string) (*dataset.File, error) {
	file, err := dataset.Open(path, 1)
	if err != nil {
		return nil, err
	}
	switch _, hasSteps := file.Steps(); {
	case hasSteps:
		err = file.ChooseStep(0, false)
	case !file.HasPhotonShape() || len(file.Shape) != 3:
		err = inputerr.Errorf("%s: shape: records are (n, steps, 4, 4) of f4, not %v of %s", path, file.Shape, file.Type)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// walker knows the next photon's id.
type walker struct {
	*Report
	event    *event.Event
	gensteps []event.Genstep
	id       uint64
}

// compare takes as many photons as both lists have, within one genstep, and says how many.
func (w *walker) compare(replayed, recorded []sphoton.Photon) int {
	place, _ := w.event.Locate(w.id) // the event has just made that photon
	n := int(min(uint64(min(len(replayed), len(recorded))), place.First+place.Count-w.id))
	gentype := w.gensteps[place.Genstep].Gentype()
	if w.byGentype[gentype] == nil {
		w.byGentype[gentype] = &Tally{Gentype: gentype, Example: place.Genstep}
	}
	tally := w.byGentype[gentype]
	if n > 0 {
		w.usual = withSample(w.usual, w.id, &recorded[0])
	}
	for i := range n {
		if !sameBits(&replayed[i], &recorded[i]) {
			tally.Differ++
			w.noteDifference(w.id+uint64(i), place.Genstep, &replayed[i], &recorded[i])
		}
	}
	tally.Compared += uint64(n)
	w.Compared += uint64(n)
	w.id += uint64(n)
	return n
}

func (w *walker) noteDifference(id uint64, genstep int, replayed, recorded *sphoton.Photon) {
	w.Differ++
	if sameBits(recorded, &sphoton.Photon{}) {
		w.Empty++
	}
	w.odd = withSample(w.odd, id, recorded)
	ours, theirs := words(replayed), words(recorded)
	for i := range ours {
		if ours[i] == theirs[i] {
			continue
		}
		w.differing[i] = true
		if w.First == nil {
			w.First = &Difference{id, genstep, dataset.PhotonType(bitdiff.Float32).Fields[i], ours[i], theirs[i]}
		}
	}
}

func words(p *sphoton.Photon) *[dataset.PhotonWords]uint32 {
	return memview.View[[dataset.PhotonWords]uint32](p)
}

func sameBits(a, b *sphoton.Photon) bool { return *words(a) == *words(b) }
