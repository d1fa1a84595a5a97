// Package sheet draws one page of plots of photon files.
package sheet

import (
	"context"
	"math"

	"github.com/lockstep/lockstep/internal/dataset"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/sphoton"
)

const (
	// Passes is how often Draw reads each file.
	Passes = 2

	bins   = 60
	points = 2000 // in each scatter plot, of each file
)

type quantity struct {
	label string
	of    func(*sphoton.Photon) float64
}

var histogrammed = [...]quantity{
	{"cos θ of the direction, from +z", func(p *sphoton.Photon) float64 { return float64(p.Mom[2]) }},
	{"azimuth φ of the direction (degrees)", func(p *sphoton.Photon) float64 {
		return math.Atan2(float64(p.Mom[1]), float64(p.Mom[0])) * 180 / math.Pi
	}},
	{"wavelength (nm)", func(p *sphoton.Photon) float64 { return float64(p.Wavelength) }},
	{"time (ns)", func(p *sphoton.Photon) float64 { return float64(p.Time) }},
}

// span is the range of some finite values.
type span struct {
	low, high float64
	seen      bool
}

func finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

func (s *span) add(v float64) {
	if finite(v) && s.seen {
		s.low, s.high = min(s.low, v), max(s.high, v)
	} else if finite(v) {
		*s = span{v, v, true}
	}
}

func (s span) size() float64 { return max(math.Abs(s.low), math.Abs(s.high)) }

// isConstant allows for a few roundings of a float32.
func (s span) isConstant() bool { return s.high-s.low <= 1e-6*s.size() }

// opened gives room around a constant, and puts it in the middle of a bin.
func (s span) opened() span {
	if !s.isConstant() {
		return s
	}
	room := max(s.size()/100, 0.01)
	return span{s.low - room, s.high + room*(bins+1)/(bins-1), true}
}

// summary is all that is kept of a file.
type summary struct {
	path      string
	sample    *dataset.Reservoir[sphoton.Photon]
	counts    [len(histogrammed)][bins]float64
	nonFinite int
}

// summarise reads each file twice: for the ranges, and then to count every photon into bins.
func summarise(ctx context.Context, files []*dataset.File) (all []*summary, spans [len(histogrammed)]span, err error) {
	for _, f := range files {
		s := &summary{path: f.Path, sample: dataset.NewReservoir[sphoton.Photon](points)}
		err := f.EachPhoton(ctx, func(p *sphoton.Photon) {
			if !drawable(p) {
				s.nonFinite++
				return
			}
			s.sample.Add(*p)
			for i, q := range histogrammed {
				spans[i].add(q.of(p))
			}
		})
		if err != nil {
			return nil, spans, err
		}
		all = append(all, s)
		if s.sample.Seen == 0 {
			return nil, spans, inputerr.Errorf("%s holds no photons with finite values", f.Label())
		}
	}
	for i := range spans {
		spans[i] = spans[i].opened()
	}
	for k, f := range files {
		err := f.EachPhoton(ctx, func(p *sphoton.Photon) {
			if !drawable(p) {
				return
			}
			for i := range spans {
				place := (histogrammed[i].of(p) - spans[i].low) / (spans[i].high - spans[i].low)
				all[k].counts[i][min(max(int(place*bins), 0), bins-1)]++
			}
		})
		if err != nil {
			return nil, spans, err
		}
	}
	return all, spans, nil
}

func drawable(p *sphoton.Photon) bool {
	sum := float64(p.Time) + float64(p.Wavelength)
	for axis := range 3 {
		sum += float64(p.Pos[axis]) + float64(p.Mom[axis])
	}
	return finite(sum)
}
