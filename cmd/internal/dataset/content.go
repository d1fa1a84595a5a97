package dataset

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"math"
	"slices"

	"github.com/lockstep/lockstep/sphoton"
)

// Content is what an array's values say that it is. Poses and the weights of a convolution have the shape of photons too.
type Content int

// The contents.
const (
	// Numbers are anything but photons.
	Numbers Content = iota
	// Blank arrays have zeros where a photon has its integers, or have no values. They could be either.
	Blank
	// Photons have small integers there, or else a direction and a wavelength.
	Photons
)

// Content judges the first block that is not all zeros, by what most of its rows are. So a few damaged
// photons do not change it. It must be called before Blocks, to which it leaves what it has read.
func (f *File) Content(ctx context.Context) (Content, error) {
	switch {
	case f.Text:
		return Photons, nil
	case !f.HasPhotonShape():
		return Numbers, nil
	}
	block, err := f.peek(ctx)
	if err != nil {
		return Numbers, err
	}
	var rows [Photons + 1]int
	for _, p := range f.asPhotons(slices.Clone(block)) {
		if p != (sphoton.Photon{}) {
			rows[contentOf(&p)]++
		}
	}
	switch {
	case rows[Photons] > rows[Numbers] && rows[Photons] >= rows[Blank]:
		return Photons, nil
	case rows[Numbers] > 0 && rows[Numbers] >= rows[Photons]:
		return Numbers, nil
	}
	return Blank, nil
}

// contentOf goes by the last row of a (4, 4). The bits of a photon's flags and index are those of
// subnormal floats. Other data hardly ever has those, unless it is tiny in other rows too.
func contentOf(p *sphoton.Photon) Content {
	isSubnormal := func(bits uint32) bool { return bits > 0 && bits < 1<<23 }
	hasIntegers := isSubnormal(p.Flag) || isSubnormal(p.Index) || isSubnormal(p.FlagMask)
	isTiny := func(x float32) bool { return x != 0 && math.Abs(float64(x)) < 1e-20 }
	isFaint := isTiny(p.Wavelength) || isTiny(max(p.Mom[0], p.Mom[1], p.Mom[2], -p.Mom[0], -p.Mom[1], -p.Mom[2]))
	// Some input photons have a weight of 1 in the place of the instance.
	isBlank := p.Flag|p.Identity|p.Index|p.FlagMask == 0 && (p.Instance == 0 || p.Instance == math.Float32bits(1))
	switch {
	case hasIntegers && !isFaint, isBlank && isLight(p):
		return Photons
	case isBlank:
		return Blank
	}
	return Numbers
}

// isLight reports whether a photon has a direction of unit length, and a wavelength from ultraviolet to infrared.
func isLight(p *sphoton.Photon) bool {
	squaredLength := p.Mom[0]*p.Mom[0] + p.Mom[1]*p.Mom[1] + p.Mom[2]*p.Mom[2]
	return math.Abs(float64(squaredLength)-1) < 1e-3 && p.Wavelength >= 10 && p.Wavelength <= 1e4
}

// peek gives the first block that is not all zeros, or else the last. Of those before it, only the number of bytes is kept.
func (f *File) peek(ctx context.Context) ([]byte, error) {
	rest, err := f.elements()
	if err != nil {
		return nil, err
	}
	block := make([]byte, min(BlockBytes, f.storage.DataBytes()))
	for passed := 0; ; passed += len(block) {
		n, err := readBlock(rest, block)
		if err := cmp.Or(ctx.Err(), err); err != nil {
			return nil, err
		}
		if n < BlockBytes || !IsEmpty(block) {
			f.peeked = io.MultiReader(io.LimitReader(zeros{}, int64(passed)), bytes.NewReader(block[:n]), rest)
			return block[:n], nil
		}
	}
}

// zeros is an endless stream of them.
type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}
