package qcerenkov

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/files/npy"
	"github.com/lockstep/lockstep/internal/inputerr"
)

// Domain says at which wavelengths a table's samples lie: Low, Low+Step and so on.
type Domain struct{ Low, Step float32 }

// Media holds the refractive index of each material line.
type Media struct {
	domain Domain
	width  int
	// index is channel 0 of Opticks' boundary texture. Line m is row 2m.
	index []float32
	// anyLine makes row 0 serve every line.
	anyLine bool
}

const rowsPerBoundary = 8

// Domain says where the samples lie.
func (m *Media) Domain() Domain { return m.domain }

func (m *Media) height() int           { return len(m.index) / m.width }
func (m *Media) row(row int) []float32 { return m.index[row*m.width:][:m.width] }

func (m *Media) check() error {
	if m == nil || m.width == 0 {
		return inputerr.Errorf("media: none given")
	}
	return nil
}

func (m *Media) grid() grid { return grid{m.domain, uint32(m.width), uint32(m.height())} }

func standardDomain(width int) Domain {
	return map[int]Domain{761: {60, 1}, 39: {60, 20}}[width]
}

// NewMedia takes the values of Opticks' bnd array, of shape (boundaries, 4, 2,
// width, 4). The zero Domain means Opticks' own for a width of 761 or 39.
func NewMedia(bnd []float32, width int, domain Domain) (*Media, error) {
	if domain == (Domain{}) {
		domain = standardDomain(width)
	}
	switch {
	case width < 1 || width > backend.MaxTextureWidth:
		return nil, inputerr.Errorf("shape: the width %d is outside 1 to %d", width, backend.MaxTextureWidth)
	case len(bnd) == 0 || len(bnd)%(rowsPerBoundary*width*4) != 0:
		return nil, inputerr.Errorf("shape: %d values are not one or more boundaries of (4, 2, %d, 4)", len(bnd), width)
	case !within(domain.Low, -maxWavelength, maxWavelength):
		return nil, inputerr.Errorf("domain_low: %v is not a wavelength", domain.Low)
	case !within(domain.Step, minWavelength, maxWavelength):
		return nil, inputerr.Errorf("domain_step: %v is not a positive number of nm", domain.Step)
	}
	m := &Media{domain: domain, width: width, index: make([]float32, len(bnd)/4)}
	for i := range m.index {
		m.index[i] = bnd[4*i]
	}
	return m, nil
}

// ReadMedia reads Opticks' bnd.npy, f4 or f8, and the domain_low and
// domain_step of the bnd_meta.txt beside it, if there is one.
func ReadMedia(path string) (*Media, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, inputerr.Errorf("%w", err)
	}
	defer file.Close()
	return ReadMediaFrom(path, file)
}

// ReadMediaFrom is ReadMedia for a file that is already open as source. The meta file is still looked for beside path.
func ReadMediaFrom(path string, source io.Reader) (*Media, error) {
	r, err := npy.NewReader(path, source)
	if err != nil {
		return nil, err
	}
	if s := r.Shape; len(s) != 5 || !slices.Equal(s, npy.Shape{s[0], 4, 2, s[3], 4}) {
		return nil, inputerr.Errorf("%s: shape: a boundary table is (boundaries, 4, 2, width, 4), not %v", path, s)
	}
	width := int(r.Shape[3])
	domain, err := readDomain(path, width)
	if err != nil {
		return nil, err
	}
	values, err := npy.Floats[float32](r)
	if err != nil {
		return nil, err
	}
	media, err := NewMedia(values, width, domain)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return media, nil
}

// readDomain takes what the table's meta file says, or else the standard for its width.
func readDomain(path string, width int) (Domain, error) {
	meta, err := npy.ReadMeta(path)
	if err != nil {
		return Domain{}, err
	}
	read := func(key string, standard float32) (float32, error) {
		text := meta.Get(key)
		switch {
		case text == "" && standard != 0:
			return standard, nil
		case text == "":
			return 0, inputerr.Errorf("%s: a width of %d needs the line %s:VALUE in a meta file beside it: %s", path, width, key, npy.FindMeta(path))
		}
		value, err := strconv.ParseFloat(text, 64)
		if err != nil || key == "domain_step" && value == 0 {
			return 0, inputerr.Errorf("%s: %s: %.40q is not a usable number", npy.FindMeta(path), key, text)
		}
		return float32(value), nil
	}
	standard := standardDomain(width)
	low, lowErr := read("domain_low", standard.Low)
	step, stepErr := read("domain_step", standard.Step)
	return Domain{low, step}, cmp.Or(lowErr, stepErr)
}
