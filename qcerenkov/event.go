package qcerenkov

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sort"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/inputerr"
)

// EventOptions say how gensteps are read.
type EventOptions struct {
	Lookup IndexLookup
	// SkipOther passes over gensteps of other gentypes, which are otherwise an
	// error. The Cerenkov photons keep the ids that they have in the whole event.
	SkipOther bool
}

// ErrOtherGentype matches the error for gensteps that SkipOther would pass over.
var ErrOtherGentype = inputerr.Errorf("not Cerenkov gensteps (15 or 18)")

// Event is checked gensteps and their media on a device. Many goroutines may
// generate from it at once.
type Event struct {
	dev      backend.Device
	kernel   *backend.Kernel[cerenkovArgs]
	args     cerenkovArgs
	isQuick  bool // as every Emitter is
	ids      uint64
	photons  uint64 // the ids that are not skipped
	runs     []idRun
	warnings []string
}

// idRun is where some Cerenkov photons start whose ids no skipped genstep
// breaks. A photon's place is the number of Cerenkov photons before it.
type idRun struct{ id, place uint64 }

// NewEvent checks the gensteps and copies them to dev. An error names the
// genstep, counting from 0, and its field. Those with no photons are not examined.
func NewEvent(dev backend.Device, gensteps []Genstep, media *Media, opts EventOptions) (*Event, error) {
	withLight := 0
	for i := range gensteps {
		if gensteps[i].makesLight() {
			withLight++
		}
	}
	b, err := newBuilder(dev, withLight, media, opts)
	if err != nil {
		return nil, err
	}
	for block := range slices.Chunk(gensteps, blockGensteps) {
		if err := b.add(block); err != nil {
			return nil, errors.Join(err, b.Close())
		}
	}
	return b.finish()
}

// ReadEvent is NewEvent for the content of a genstep.npy, which errors call name.
// It reads r once, and holds little more than the device's copy of the gensteps.
func ReadEvent(dev backend.Device, name string, r io.Reader, media *Media, opts EventOptions) (*Event, error) {
	file, err := openGensteps(name, r)
	if err != nil {
		return nil, err
	}
	b, err := newBuilder(dev, file.count, media, opts)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	for block, err := range file.blocks() {
		if err == nil {
			err = b.add(block)
		}
		if err != nil {
			return nil, errors.Join(err, b.Close())
		}
	}
	event, err := b.finish()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return event, nil
}

// Close frees the event's device memory.
func (e *Event) Close() error {
	a := &e.args
	return errors.Join(a.Steps.Close(), a.Starts.Close(), a.Media.Close())
}

// IDs is the number of photon ids in the event, those of skipped gensteps included.
func (e *Event) IDs() uint64 { return e.ids }

// Warnings lists what is likely to surprise in the event's photons, whose bits are still those of Opticks.
func (e *Event) Warnings() []string { return slices.Clone(e.warnings) }

// place is the number of Cerenkov photons with a smaller id.
func (e *Event) place(id uint64) uint64 {
	next := sort.Search(len(e.runs), func(i int) bool { return e.runs[i].id > id })
	if next == 0 {
		return 0
	}
	end := e.photons
	if next < len(e.runs) {
		end = e.runs[next].place
	}
	run := e.runs[next-1]
	return min(run.place+(id-run.id), end)
}
