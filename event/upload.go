package event

import (
	"cmp"
	"errors"
	"sync"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/cumath"
	"github.com/lockstep/lockstep/internal/photons/gensteps"
	"github.com/lockstep/lockstep/storch"
)

// blockGensteps is how many go to the device at a time.
const blockGensteps = 1 << 13

var (
	planckTable   = sync.OnceValue(storch.PlanckTable)
	planckSampler = cumath.Sampler{Filter: cumath.Linear, Address: cumath.Wrap, Normalized: true}
)

// upload checks the gensteps, and puts them and their tables on the device.
func (e *Event) upload() error {
	c, err := newChecker(e.setup)
	if err != nil {
		return err
	}
	if err := e.allocate(); err != nil {
		return err
	}
	u := uploader{checker: c, args: &e.args}
	e.ends = make([]uint64, len(e.gensteps))
	for number := range e.gensteps {
		if err := u.add(number, &e.gensteps[number]); err != nil {
			return err
		}
		e.ends[number] = u.photons
	}
	e.isQuick, e.warnings = c.isQuick, c.warnings()
	return u.flush()
}

func (e *Event) allocate() error {
	a, c := &e.args, &e.contents
	var mediaErr, emissionErr, planckErr error
	a.Media, mediaErr = e.setup.Media.On(e.dev, e.setup.Program.Lookup())
	a.Emission, emissionErr = e.setup.Emission.On(e.dev)
	planck := []float32{0} // a kernel must be given every texture, but only a torch samples this one
	if c.Of(Torch).Gensteps > 0 {
		planck = planckTable()
	}
	a.Planck, planckErr = backend.NewTexture(e.dev, "Planck table", len(planck), 1, planck, planckSampler)
	return cmp.Or(mediaErr, emissionErr, planckErr,
		allocate(&a.Starts, e.dev, "genstep starts", c.gensteps()+1),
		allocate(&a.Slots, e.dev, "genstep slots", c.gensteps()),
		allocate(&a.Torch, e.dev, "torch gensteps", c.Of(Torch).Gensteps),
		allocate(&a.Cerenkov, e.dev, "Cerenkov gensteps", c.Of(Cerenkov).Gensteps),
		allocate(&a.Scintillation, e.dev, "scintillation gensteps", c.Of(Scintillation).Gensteps),
		allocate(&a.Carrier, e.dev, "carrier gensteps", c.Of(Carrier).Gensteps),
	)
}

func allocate[T any](b *backend.Buffer[T], dev backend.Device, label string, n int) (err error) {
	*b, err = backend.Alloc[T](dev, label, n)
	return err
}

// uploader holds back a block of gensteps. Its counts include those.
type uploader struct {
	checker *checker
	args    *eventArgs
	slots   []slot
	ends    []uint64

	photons  uint64
	gensteps int
	bySource [numSources]int
}

func (u *uploader) add(number int, g *Genstep) error {
	if g.NumPhoton() == 0 {
		return nil
	}
	source, err := u.checker.add(number, g, u.photons)
	if err != nil {
		return err
	}
	u.photons += uint64(g.NumPhoton())
	u.slots = append(u.slots, slot{source: source, place: uint32(u.bySource[source])})
	u.ends = append(u.ends, u.photons)
	u.gensteps++
	u.bySource[source]++
	if len(u.slots) < blockGensteps {
		return nil
	}
	return u.flush()
}

func (u *uploader) flush() error {
	a, held := u.args, &u.checker.emitters
	return errors.Join(
		move(&u.ends, a.Starts, u.gensteps+1),
		move(&u.slots, a.Slots, u.gensteps),
		move(&held.torch, a.Torch, u.bySource[Torch]),
		move(&held.cerenkov, a.Cerenkov, u.bySource[Cerenkov]),
		move(&held.scintillation, a.Scintillation, u.bySource[Scintillation]),
		move(&held.carrier, a.Carrier, u.bySource[Carrier]),
	)
}

// move empties values into the part of dst that comes before end.
func move[T any](values *[]T, dst backend.Buffer[T], end int) error {
	err := gensteps.UploadAt(dst, end-len(*values), *values)
	*values = (*values)[:0]
	return err
}
