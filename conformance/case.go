// Package conformance proves that two devices give the same bits, and says
// where they do not. It runs cases for kernels of your own. Those for this
// module's kernels are in package conformance/cases, so that your tests need not build them.
//
// It does not import package testing, so programs can call it too.
package conformance

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"math/rand/v2"

	frozen "golang.org/x/exp/rand" //nolint:staticcheck // pinned, so a seed draws the same cases in every release

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/kernelabi/layout"
	"github.com/lockstep/lockstep/internal/memory/memview"
)

// Case is one use of a kernel, which Run must repeat exactly on each device.
type Case struct {
	Kernel string
	Name   string
	Run    func(t *Trial) error
	// Recorded, if set, is what a GPU gave. Devices are then held to that, rather than to one another.
	Recorded *Recording
}

// String is "kernel/name".
func (c Case) String() string {
	if c.Name == "" {
		return c.Kernel
	}
	return c.Kernel + "/" + c.Name
}

// Trial is one run of a case on one device. The functions that make its buffers
// return no error: a failure is kept, and reported when Run returns. The
// buffers are freed then too.
type Trial struct {
	Context context.Context
	Device  backend.Device
	// Rand gives the same numbers on each device, and other ones for another seed.
	Rand *rand.Rand

	poison  byte
	shift   int // extra guard elements, to put outputs off their alignment
	outputs []*output
	owned   []io.Closer
	err     error
}

// output is a result, with the guard zones around it.
type output struct {
	label    string
	element  *layout.Type
	guard    int  // bytes on each side
	poisoned bool // it did not start as input
	poison   byte
	bytes    []byte
	download func() error
}

func (o *output) data() []byte { return o.bytes[o.guard : len(o.bytes)-o.guard] }

// Misalign puts the outputs that are made from now on so many elements past an aligned address.
func (t *Trial) Misalign(elements uint8) { t.shift = int(elements) }

//go:noinline
func (t *Trial) own(resource io.Closer, err error) {
	t.err = errors.Join(t.err, err)
	if err == nil {
		t.owned = append(t.owned, resource)
	}
}

// Input puts values on the trial's device.
func Input[T any](t *Trial, values []T) backend.Buffer[T] {
	b, err := backend.AllocFrom(t.Device, "input", values)
	t.own(b, err)
	return b
}

// Texture puts a texture on the trial's device.
func Texture[T backend.Texel](t *Trial, width, height int, texels []T, opts backend.TextureOptions) backend.Texture[T] {
	texture, err := backend.NewTexture(t.Device, "texture", width, height, texels, opts)
	t.own(texture, err)
	return texture
}

// Output returns a buffer that the kernel must write all of, and that is then
// compared. It starts as poison, and lies between guard zones.
func Output[T any](t *Trial, label string, n int) backend.Buffer[T] {
	return guarded[T](t, label, n, nil)
}

// InOut is Output for a kernel that updates values in place.
func InOut[T any](t *Trial, label string, values []T) backend.Buffer[T] {
	return guarded(t, label, len(values), values)
}

// Record adds values on the host to what is compared.
func Record[T any](t *Trial, label string, values ...T) {
	element := layout.Of[T]()
	t.err = errors.Join(t.err, layout.CheckElement(element))
	t.outputs = append(t.outputs, &output{label: label, element: element, bytes: bytes.Clone(memview.Bytes(values))})
}

// guardItems is as many as a surplus block of threads could write.
const guardItems = 256

func guarded[T any](t *Trial, label string, n int, initial []T) backend.Buffer[T] {
	guard := guardItems + t.shift
	whole, err := backend.Alloc[T](t.Device, label, n+2*guard)
	if t.own(whole, err); err != nil {
		return whole
	}
	inner, err := whole.Slice(guard, guard+n)
	if t.err = errors.Join(t.err, err); err == nil {
		t.addOutput(label, layout.Of[T](), whole.Bytes(), memview.Bytes(initial), initial == nil)
	}
	return inner
}

// addOutput fills a buffer and its guard zones with poison, but for the initial bytes.
func (t *Trial) addOutput(label string, element *layout.Type, whole backend.Buffer[byte], initial []byte, poisoned bool) {
	o := &output{label: label, element: element, guard: (guardItems + t.shift) * element.Size(), poisoned: poisoned, poison: t.poison}
	o.bytes = bytes.Repeat([]byte{t.poison}, whole.Len())
	copy(o.data(), initial)
	o.download = func() error { return whole.Download(o.bytes) }
	t.outputs = append(t.outputs, o)
	t.err = errors.Join(t.err, whole.Upload(o.bytes))
}

// The two sides get different poison, so that an item which neither writes still differs.
const poisonOfDevice, poisonOfReference = 0xA5, 0xDB

func (c Case) try(ctx context.Context, dev backend.Device, seed uint64, poison byte) ([]*output, error) {
	if c.Run == nil || dev == nil {
		return nil, fmt.Errorf("%w: a case needs a Run function and a device", backend.ErrInvalid)
	}
	name := fnv.New64a()
	fmt.Fprint(name, c, seed)
	t := &Trial{Context: ctx, Device: dev, Rand: rand.New(frozen.NewSource(name.Sum64())), poison: poison}
	err := c.Run(t)
	if t.err != nil {
		err = t.err
	}
	if err == nil && len(t.outputs) == 0 {
		err = errors.New("the case compares nothing: make its results with Output, InOut, Tally, List or Record")
	}
	for _, o := range t.outputs {
		if err == nil && o.download != nil {
			err = o.download()
		}
	}
	for _, resource := range t.owned {
		err = errors.Join(err, resource.Close())
	}
	if err != nil {
		return nil, fmt.Errorf("%v on %s: %w", c, dev.Info().Name, err)
	}
	return t.outputs, nil
}
