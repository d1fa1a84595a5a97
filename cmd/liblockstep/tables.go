package main

// #include "bridge.h"
import "C"

import (
	"errors"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/rindex"
	"github.com/lockstep/lockstep/internal/files/inputfile"
	"github.com/lockstep/lockstep/internal/files/npy"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/qcerenkov"
	"github.com/lockstep/lockstep/qscint"
)

// mediaInputs is a lockstep_media.
type mediaInputs struct {
	bnd, rindex input
	domain      qcerenkov.Domain
	index       qcerenkov.IndexOptions
}

func mediaOf(given *C.lockstep_media) (mediaInputs, error) {
	m := mediaInputs{
		bnd: inputOf("bnd", &given.bnd), rindex: inputOf("rindex", &given.rindex),
		domain: qcerenkov.Domain{Low: float32(given.domain_low), Step: float32(given.domain_step)},
		index:  qcerenkov.IndexOptions{Unit: qcerenkov.Unit(C.GoString(given.unit)), Material: C.GoString(given.material)},
	}
	switch {
	case m.bnd.isGiven() && m.rindex.isGiven():
		return m, inputerr.Errorf("give either bnd or rindex")
	case !m.rindex.isGiven() && m.index != qcerenkov.IndexOptions{}:
		return m, inputerr.Errorf("material and unit go with rindex")
	case m.rindex.isGiven() && m.domain != qcerenkov.Domain{}:
		return m, inputerr.Errorf("a domain goes with bnd")
	}
	return m, nil
}

func (m mediaInputs) isGiven() bool { return m.bnd.isGiven() || m.rindex.isGiven() }

// load is for gensteps that make light within band.
func (m mediaInputs) load(band [2]float64) (media *qcerenkov.Media, warnings []string, err error) {
	if !m.rindex.isGiven() {
		media, err = read(m.bnd, m.readBoundaries)
		return media, nil, err
	}
	material, err := m.material(band, rindex.ReadForGensteps)
	if err != nil {
		return nil, nil, err
	}
	return material.Media(), material.Warnings, nil
}

func (m mediaInputs) material(band [2]float64, reader func(*inputfile.File, qcerenkov.IndexOptions) (rindex.Material, error)) (rindex.Material, error) {
	m.index.Band = band
	material, err := read(m.rindex, func(file *inputfile.File) (rindex.Material, error) { return reader(file, m.index) })
	switch {
	case errors.Is(err, qcerenkov.ErrUnit):
		err = fmt.Errorf("%w: give it as unit", err)
	case errors.Is(err, qcerenkov.ErrMaterial):
		err = fmt.Errorf("%w: give it as material", err)
	}
	return material, err
}

// readBoundaries looks for a meta file only beside a file whose domain was not given.
func (m mediaInputs) readBoundaries(file *inputfile.File) (*qcerenkov.Media, error) {
	if m.bnd.array == nil && m.domain == (qcerenkov.Domain{}) {
		return qcerenkov.ReadMediaFrom(file.Name, file)
	}
	r, err := npy.NewReader(file.Name, file)
	if err != nil {
		return nil, err
	}
	if s := r.Shape; len(s) != 5 || !slices.Equal(s, npy.Shape{s[0], 4, 2, s[3], 4}) {
		return nil, inputerr.Errorf("%s: shape: a boundary table is (boundaries, 4, 2, width, 4), not %v", file.Name, s)
	}
	values, err := npy.Floats[float32](r)
	if err != nil {
		return nil, err
	}
	width := int(r.Shape[3])
	media, err := qcerenkov.NewMedia(values, width, m.domain)
	if err != nil && m.domain == (qcerenkov.Domain{}) && len(values) > 0 {
		err = inputerr.Errorf("a width of %d needs a domain: its first wavelength and its step", width)
	}
	return media, m.bnd.blame(err)
}

func loadEmission(icdf input, hdFactor int) (*qscint.Table, error) {
	const usualHDFactor = 20
	return read(icdf, func(file *inputfile.File) (*qscint.Table, error) {
		if icdf.array != nil && hdFactor == qscint.OwnHDFactor { // an array has no meta file
			hdFactor = 0
			if icdf.array.shape[0] > 1 {
				hdFactor = usualHDFactor
			}
		}
		return qscint.ReadTableFrom(file.Name, file, hdFactor)
	})
}
