package qcerenkov

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/cumath"
	"github.com/lockstep/lockstep/internal/inputerr"
)

// IndexLookup is how the refractive index is read between samples.
type IndexLookup int

// The look-ups.
const (
	ExactLookup   IndexLookup = iota // float32 interpolation, as Simphony does
	TextureLookup                    // the texture unit's linear filter, as Opticks does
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
	dev   backend.Device
	args  textureArgs
	ids   uint64
	first []uint64 // the first id of each step
	// starts holds the place of each step's first photon among the Cerenkov photons, and then their number.
	starts []uint64
}

// step is a genstep that has photons, as the kernel wants it: six 16-byte rows.
type step struct {
	Pos                [3]float32
	Time               float32
	Delta              [3]float32
	Length             float32
	Axis               [3]float32
	Row                uint32
	Wavelength         [2]float32
	BetaInverse        float32
	MaxSin2            float32
	MeanPhotons, Speed [2]float32
	Skipped            uint64 // photons of other gentypes before it
	_                  uint64
}

// NewEvent checks the gensteps and copies them to dev. An error names the
// genstep, counting from 0, and its field. Those with no photons are not examined.
func NewEvent(dev backend.Device, gensteps []Genstep, media *Media, opts EventOptions) (*Event, error) {
	switch {
	case media == nil || media.width == 0:
		return nil, inputerr.Errorf("media: none given")
	case opts.Lookup != ExactLookup && opts.Lookup != TextureLookup:
		return nil, inputerr.Errorf("lookup: %d is unknown", opts.Lookup)
	}
	if !opts.SkipOther {
		if err := describeOthers(gensteps); err != nil {
			return nil, err
		}
	}
	e := &Event{dev: dev, first: make([]uint64, 0, len(gensteps)), starts: make([]uint64, 1, len(gensteps)+1)}
	steps := make([]step, 0, len(gensteps))
	c := checker{media, opts.Lookup, map[int]extremaTree{}}
	for i := range gensteps {
		g := &gensteps[i]
		if g.NumPhoton > 0 && g.IsCerenkov() {
			row, err := c.check(g)
			if err != nil {
				return nil, inputerr.Errorf("genstep %d: %w", i, err)
			}
			start := e.starts[len(steps)]
			steps = append(steps, newStep(g, row, e.ids-start))
			e.first, e.starts = append(e.first, e.ids), append(e.starts, start+uint64(g.NumPhoton))
		}
		e.ids += uint64(g.NumPhoton)
	}
	if err := e.upload(steps, media, opts.Lookup); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

func describeOthers(gensteps []Genstep) error {
	type tally struct{ first, count int }
	others := map[uint32]tally{}
	for i := range gensteps {
		if g := &gensteps[i]; g.NumPhoton > 0 && !g.IsCerenkov() {
			t, ok := others[g.Gentype]
			if !ok {
				t.first = i
			}
			others[g.Gentype] = tally{t.first, t.count + 1}
		}
	}
	if len(others) == 0 {
		return nil
	}
	var list []string
	for _, gentype := range slices.Sorted(maps.Keys(others))[:min(len(others), 8)] {
		list = append(list, fmt.Sprintf("%d of gentype %d, from genstep %d", others[gentype].count, gentype, others[gentype].first))
	}
	return fmt.Errorf("gentype: some rows are %w: %s", ErrOtherGentype, strings.Join(list, "; "))
}

func newStep(g *Genstep, row int, skipped uint64) step {
	d := g.Delta
	scale := 1 / cumath.Sqrt(cumath.FMA(d[2], d[2], cumath.FMA(d[0], d[0], d[1]*d[1])))
	return step{
		Pos: g.Pos, Time: g.Time, Delta: d, Length: g.Length, Axis: [3]float32{d[0] * scale, d[1] * scale, d[2] * scale},
		Row: uint32(row), Wavelength: g.Wavelength, BetaInverse: g.BetaInverse, MaxSin2: g.MaxSin2,
		MeanPhotons: g.MeanPhotons, Speed: [2]float32{g.SpeedBefore, g.SpeedAfter}, Skipped: skipped,
	}
}

func (e *Event) upload(steps []step, m *Media, lookup IndexLookup) (err error) {
	a := &e.args.Run
	a.Low, a.Spacing, a.Width = m.domain.Low, m.domain.Step, uint32(m.width)
	if a.Steps, err = backend.AllocFrom(e.dev, "gensteps", steps); err != nil {
		return err
	}
	if a.Starts, err = backend.AllocFrom(e.dev, "genstep starts", e.starts); err != nil {
		return err
	}
	if lookup == TextureLookup {
		sampler := backend.TextureOptions{Filter: cumath.Linear, Address: cumath.Wrap, Normalized: true}
		e.args.Table, err = backend.NewTexture(e.dev, "refractive index", m.width, m.height(), m.index, sampler)
	} else {
		a.Index, err = backend.AllocFrom(e.dev, "refractive index", m.index)
	}
	return err
}

// Close frees the event's device memory.
func (e *Event) Close() error {
	a := &e.args.Run
	return errors.Join(a.Steps.Close(), a.Starts.Close(), a.Index.Close(), e.args.Table.Close())
}

// IDs is the number of photon ids in the event, those of skipped gensteps included.
func (e *Event) IDs() uint64 { return e.ids }

// place is the number of Cerenkov photons with a smaller id.
func (e *Event) place(id uint64) uint64 {
	i := sort.Search(len(e.first), func(i int) bool { return e.first[i] > id }) - 1
	if i < 0 {
		return 0
	}
	return min(e.starts[i]+(id-e.first[i]), e.starts[i+1])
}
