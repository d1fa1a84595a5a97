package qcerenkov

import (
	"cmp"
	"errors"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/cumath"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/photons/rounding"
	"github.com/lockstep/lockstep/kmath"
	"github.com/lockstep/lockstep/sphoton"
)

// IndexLookup is how the refractive index is read between samples.
type IndexLookup int

// The look-ups.
const (
	ExactLookup   IndexLookup = iota // float32 interpolation, as Simphony does
	TextureLookup                    // the texture unit's linear filter, as Opticks does
)

func (l IndexLookup) check() error {
	if l != ExactLookup && l != TextureLookup {
		return inputerr.Errorf("lookup: %d is unknown", l)
	}
	return nil
}

// Index gives one material's refractive index at a wavelength.
type Index func(wavelength float32) float32

var indexSampler = cumath.Sampler{Filter: cumath.Linear, Address: cumath.Wrap, Normalized: true}

// grid says where a table's samples lie.
type grid struct {
	domain        Domain
	width, height uint32
}

// position is a wavelength in units of samples.
func (g *grid) position(a arithmetic, wavelength float32) float32 {
	x := wavelength - g.domain.Low
	if g.domain.Step != 1 { // as it seldom is, and a quotient is dear
		x = a.Div(x, g.domain.Step)
	}
	return x
}

func (g *grid) exact(a arithmetic, table []float32, row uint32) Index {
	samples, last := table[uint64(row)*uint64(g.width):][:g.width], g.width-1
	return func(wavelength float32) float32 {
		x := atLeast0(g.position(a, wavelength))
		whole := kmath.Floor(x)
		t, below := x-whole, min(uint32(whole), last)
		return cumath.FMA(1-t, samples[below], t*samples[min(below+1, last)])
	}
}

func (g *grid) filtered(a arithmetic, sample func(x, y float32) float32, row uint32) Index {
	y := centreIn(a, float32(row), g.height)
	return func(wavelength float32) float32 { return sample(centreIn(a, g.position(a, wavelength), g.width), y) }
}

// centreIn is the normalized coordinate of texel i of n.
func centreIn(a arithmetic, i float32, n uint32) float32 { return a.Div(i+0.5, float32(n)) }

func centre(i float32, n int) float32 { return centreIn(rounding.Plain, i, uint32(n)) }

// Index is that of e's material, for ordinary Go. The Checker that made e had these Media.
func (m *Media) Index(build sphoton.Arithmetic, lookup IndexLookup, e *Emitter) Index {
	a := arithmetic(build)
	g := m.grid()
	if lookup == ExactLookup {
		return g.exact(a, m.index, e.row)
	}
	return g.filtered(a, func(x, y float32) float32 { return cumath.Tex2D(m.index, m.width, m.height(), indexSampler, x, y) }, e.row)
}

// DeviceMedia is Media on a device, for one look-up. It is an argument for kernels.
type DeviceMedia struct {
	samples backend.Buffer[float32]
	texture backend.Texture[float32]
	grid    grid
}

// On copies m to dev. For a nil m it gives what a kernel can take that makes no Cerenkov light.
func (m *Media) On(dev backend.Device, lookup IndexLookup) (d DeviceMedia, err error) {
	const label = "refractive index"
	if m == nil {
		m = &Media{width: 1, index: []float32{0}}
	}
	if err := cmp.Or(m.check(), lookup.check()); err != nil {
		return d, err
	}
	d.grid = m.grid()
	if lookup == TextureLookup {
		d.texture, err = backend.NewTexture(dev, label, m.width, m.height(), m.index, indexSampler)
		return d, err
	}
	// A kernel must be given every texture, even one that it does not sample.
	d.texture, err = backend.NewTexture(dev, label, 1, 1, []float32{0}, indexSampler)
	if err != nil {
		return d, err
	}
	d.samples, err = backend.AllocFrom(dev, label, m.index)
	if err != nil {
		return DeviceMedia{}, errors.Join(err, d.Close())
	}
	return d, nil
}

// Index is that of e's material, in a kernel. The look-up is the one that On had, as a constant.
func (d *DeviceMedia) Index(build sphoton.Arithmetic, lookup IndexLookup, e *Emitter) Index {
	a := arithmetic(build)
	if lookup == ExactLookup {
		return d.grid.exact(a, d.samples.Data(), e.row)
	}
	return d.grid.filtered(a, func(x, y float32) float32 { return d.texture.At(x, y) }, e.row)
}

// Close frees the device's memory.
func (d *DeviceMedia) Close() error { return errors.Join(d.samples.Close(), d.texture.Close()) }
