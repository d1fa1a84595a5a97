package conformance

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/cpu"
	"github.com/lockstep/lockstep/internal/bitdiff"
	"github.com/lockstep/lockstep/internal/kernelabi/layout"
)

// Fault is the way in which an output is wrong.
type Fault string

// The faults.
const (
	Differs     Fault = "differs"
	Unwritten   Fault = "was not written"
	OutOfBounds Fault = "was written, outside the output"
	// NotAsRecorded means that only a digest differs, so no item can be named.
	NotAsRecorded Fault = "is not as recorded on a GPU"
)

// Mismatch is the first place where a device's output is wrong.
type Mismatch struct {
	Case      string `json:"case"`
	Seed      uint64 `json:"seed"`
	Device    string `json:"device"`
	Reference string `json:"reference"`
	Output    string `json:"output"`
	Fault     Fault  `json:"fault"`
	Item      int    `json:"item"`
	Field     string `json:"field,omitempty"`
	// Got and Want are in decimal and in hex.
	Got      string `json:"got"`
	Want     string `json:"want"`
	Distance string `json:"distance,omitempty"` // in ULP, for floats
	// Wrong of the Items items are wrong.
	Wrong int `json:"wrong"`
	Items int `json:"items"`

	// isFromPoison means that the two sides differ only because their Outputs began with different poison.
	isFromPoison bool
}

func (m *Mismatch) Error() string {
	head := fmt.Sprintf("%s on %s, seed %d: %s", m.Case, m.Device, m.Seed, m.Output)
	if m.Fault == NotAsRecorded {
		return fmt.Sprintf("%s %s: its SHA-256 is %s, not %s", head, m.Fault, m.Got, m.Want)
	}
	head += fmt.Sprintf(" item %d", m.Item)
	if m.Field != "" {
		head += ", field " + m.Field + ","
	}
	if m.Fault == OutOfBounds {
		return fmt.Sprintf("%s %s of %d items: it holds %s; %d guard item(s) changed", head, m.Fault, m.Items, m.Got, m.Wrong)
	}
	text := fmt.Sprintf("%s %s: %s, but %s has %s (%s); %d of %d items differ", head, m.Fault, m.Got, m.Reference, m.Want, m.Distance, m.Wrong, m.Items)
	switch {
	case m.isFromPoison:
		text += "; the devices agree if their Outputs start alike, so the case reads an Output before it is written: make that with InOut"
	case m.Fault == Differs && m.Device == m.Reference && strings.HasPrefix(m.Device, "cpu:"):
		text += "; both ran the same twin, so it depends on the order of the items, on where a range begins, or on state outside its arguments"
	}
	return text
}

// Compare runs the cases on both devices. If either is the CPU, its twins also
// run on ranges that are split and out of order. Each failure is a *Mismatch or
// the error of a call.
func Compare(ctx context.Context, dev, reference backend.Device, seed uint64, cases ...Case) (err error) {
	var split backend.Device
	if path := cmp.Or(pathOf(dev), pathOf(reference)); path != "" {
		split, err = openCPU(cpu.Options{Path: path}, true)
		if err != nil {
			return err
		}
		defer split.Close()
	}
	for _, c := range cases {
		j := newJudge(ctx, c, reference, seed)
		failure := j.check(dev)
		if failure == nil && split != nil {
			failure = j.check(split)
		}
		err = errors.Join(err, failure)
	}
	return err
}

// judge holds devices to one run of the reference, which a recorded case needs only to explain a failure.
type judge struct {
	ctx       context.Context
	c         Case
	seed      uint64
	reference backend.Device
	want      func() ([]*output, error)
}

func newJudge(ctx context.Context, c Case, reference backend.Device, seed uint64) *judge {
	return &judge{ctx, c, seed, reference, sync.OnceValues(func() ([]*output, error) { return c.try(ctx, reference, seed, poisonOfReference) })}
}

func (j *judge) check(dev backend.Device) error {
	got, err := j.c.try(j.ctx, dev, j.seed, poisonOfDevice)
	if err != nil {
		return err
	}
	m, err := j.firstFault(got)
	if m == nil {
		return err
	}
	m.Case, m.Seed, m.Device = j.c.String(), j.seed, dev.Info().Name
	return m
}

func (j *judge) firstFault(got []*output) (*Mismatch, error) {
	for _, o := range got {
		if m := checkGuards(o); m != nil {
			return m, nil
		}
	}
	var unrecorded *Mismatch
	if r := j.c.Recorded; r != nil {
		if !r.fits(len(got)) {
			return nil, fmt.Errorf("%v makes %d output(s), but %d were recorded", j.c, len(got), len(r.SHA256))
		}
		unrecorded = r.check(got)
		if unrecorded == nil {
			return nil, nil
		}
	}
	want, err := j.want()
	if err != nil {
		return nil, err
	}
	differentSizes := fmt.Errorf("%v: the two runs made outputs of different sizes", j.c)
	if len(got) != len(want) {
		return nil, differentSizes
	}
	for i, o := range got {
		if len(o.data()) != len(want[i].data()) { // a list's length, which comes first, has been compared
			return nil, differentSizes
		}
		if m := compare(o, o.data(), want[i].data()); m != nil {
			m.Reference = j.reference.Info().Name
			m.isFromPoison = m.Fault == Differs && j.agreesGivenTheSamePoison(i, o)
			return m, nil
		}
		if m := checkGuards(want[i]); m != nil {
			m.Output += " of the reference"
			return m, nil
		}
	}
	return unrecorded, nil
}

// agreesGivenTheSamePoison runs the reference again, with the device's poison, and reports whether its output i is then got.
func (j *judge) agreesGivenTheSamePoison(i int, got *output) bool {
	again, err := j.c.try(j.ctx, j.reference, j.seed, poisonOfDevice)
	return err == nil && i < len(again) && bytes.Equal(got.data(), again[i].data())
}

func compare(o *output, got, want []byte) *Mismatch {
	if bytes.Equal(got, want) {
		return nil
	}
	size := o.element.Size()
	m := &Mismatch{Output: o.label, Fault: Differs, Items: len(got) / size}
	for item := range m.Items {
		a, b := got[item*size:][:size], want[item*size:][:size]
		if bytes.Equal(a, b) {
			continue
		}
		m.Wrong++
		if m.Wrong > 1 {
			continue
		}
		leaf := firstDifferentLeaf(o.element, a, b)
		kind, _ := bitdiff.Named(leaf.Type.Sized()) // every leaf of a buffer has one
		x, y := kind.Load(a[leaf.Offset:]), kind.Load(b[leaf.Offset:])
		m.Item, m.Field, m.Got, m.Want, m.Distance = item, leaf.Path, kind.Format(x), kind.Format(y), kind.Describe(x, y)
		if o.poisoned && x == kind.Load(bytes.Repeat([]byte{o.poison}, 8)) {
			m.Fault = Unwritten
		}
	}
	return m
}

func firstDifferentLeaf(element *layout.Type, a, b []byte) layout.Leaf {
	leaves := element.Leaves()
	return leaves[slices.IndexFunc(leaves, func(l layout.Leaf) bool {
		return !bytes.Equal(a[l.Offset:][:l.Type.Size()], b[l.Offset:][:l.Type.Size()])
	})]
}

func checkGuards(o *output) *Mismatch {
	size, clean := o.element.Size(), bytes.Repeat([]byte{o.poison}, o.guard)
	for _, start := range []int{0, len(o.bytes) - o.guard} {
		if m := compare(o, o.bytes[start:][:o.guard], clean); m != nil {
			m.Fault, m.Item, m.Items, m.Distance = OutOfBounds, m.Item+(start-o.guard)/size, len(o.data())/size, ""
			return m
		}
	}
	return nil
}
