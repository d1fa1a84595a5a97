package qscint

import (
	"slices"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/cumath"
	"github.com/lockstep/lockstep/internal/inputerr"
)

// TableWidth is the number of wavelengths in a row of an emission table.
const TableWidth = 4096

// A table has the whole distribution, and may then have each of its two tails again, magnified.
const rowsWithTails = 3

// Table is an emission spectrum, as the inverse of its cumulative distribution.
type Table struct {
	texels   []float32
	hdFactor int
	rows     rows
	warnings []string
}

var sampler = cumath.Sampler{Filter: cumath.Linear, Address: cumath.Wrap, Normalized: true}

// rows says which row of the texture serves a uniform.
type rows struct {
	low, high     float32 // beyond which the tails lie
	magnification float32
	centres       [rowsWithTails]float32
}

// tails go by the magnification. No uniform is below 0 or above 1.
var tails = map[int]rows{0: {low: 0, high: 1}, 10: {low: 0.1, high: 0.9}, 20: {low: 0.05, high: 0.95}}

func (r *rows) coordinates(u float32) (x, y float32) {
	x, y = u, r.centres[0]
	if u < r.low {
		x, y = u*r.magnification, r.centres[1]
	}
	if u > r.high {
		x, y = (u-r.high)*r.magnification, r.centres[2]
	}
	return x, y
}

// NewTable takes the values of Opticks' icdf array: one row of TableWidth wavelengths, or three.
// Of three, the last two magnify the tails by hdFactor, which is 20 or 10. With 0 they are not used.
func NewTable(values []float32, hdFactor int) (*Table, error) {
	height := len(values) / TableWidth
	if len(values) != TableWidth && len(values) != rowsWithTails*TableWidth {
		return nil, inputerr.Errorf("shape: %d values are not 1 or %d rows of %d", len(values), rowsWithTails, TableWidth)
	}
	r, known := tails[hdFactor]
	switch {
	case !known:
		return nil, inputerr.Errorf("hd_factor: %d is not 20, 10 or 0", hdFactor)
	case height == 1 && hdFactor != 0:
		return nil, inputerr.Errorf("hd_factor: %d needs a table of %d rows, and this has one", hdFactor, rowsWithTails)
	}
	if i := slices.IndexFunc(values, func(v float32) bool { return !isFinite(v) }); i >= 0 {
		return nil, inputerr.Errorf("value %d of row %d is %v, which is not a wavelength", i%TableWidth, i/TableWidth, values[i])
	}
	r.magnification = float32(hdFactor)
	for row := range height {
		r.centres[row] = (float32(row) + 0.5) / float32(height)
	}
	return &Table{texels: slices.Clone(values), hdFactor: hdFactor, rows: r}, nil
}

// HDFactor is the magnification of the tails.
func (t *Table) HDFactor() int { return t.hdFactor }

// Warnings lists what is odd about the files that it was read from.
func (t *Table) Warnings() []string { return slices.Clone(t.warnings) }

func (t *Table) height() int { return len(t.texels) / TableWidth }

// Wavelength samples the table for a uniform u, in ordinary Go.
func (t *Table) Wavelength(u float32) float32 {
	x, y := t.rows.coordinates(u)
	return cumath.Tex2D(t.texels, TableWidth, t.height(), sampler, x, y)
}

// DeviceTable is a Table on a device. It is an argument for kernels.
type DeviceTable struct {
	texture backend.Texture[float32]
	rows    rows
}

// On copies t to dev. For a nil t it gives what a kernel can take that makes no scintillation light.
func (t *Table) On(dev backend.Device) (DeviceTable, error) {
	const label = "emission table"
	if t == nil {
		texture, err := backend.NewTexture(dev, label, 1, 1, []float32{0}, sampler)
		return DeviceTable{texture: texture}, err
	}
	if t.height() == 0 {
		return DeviceTable{}, inputerr.Errorf("the emission table was not made by NewTable")
	}
	texture, err := backend.NewTexture(dev, label, TableWidth, t.height(), t.texels, sampler)
	return DeviceTable{texture, t.rows}, err
}

// Wavelength samples the table for a uniform u, in a kernel.
func (d *DeviceTable) Wavelength(u float32) float32 { return d.texture.At(d.rows.coordinates(u)) }

// Close frees the device's memory.
func (d *DeviceTable) Close() error { return d.texture.Close() }
