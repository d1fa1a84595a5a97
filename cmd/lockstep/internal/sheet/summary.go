// Package sheet draws one page of plots of photon files.
package sheet

import (
	"context"
	"math"

	"github.com/lockstep/lockstep/cmd/internal/dataset"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/sphoton"
)

const (
	// Passes is how often Draw reads each file.
	Passes = 2

	bins    = 60
	points  = 2000 // in each scatter plot, of each file
	columns = 4    // of scatter plots, and under them of histograms
)

// quantity is something that is drawn along an axis.
type quantity int

const (
	positionX quantity = iota
	positionY
	positionZ
	directionX
	directionY
	cosTheta
	azimuth
	wavelength
	photonTime
	quantities
)

var (
	labels = [quantities]string{
		"x (mm)", "y (mm)", "z (mm)", "direction x", "direction y",
		"cos θ of the direction, from +z", "azimuth φ of the direction (degrees)", "wavelength (nm)", "time (ns)",
	}
	scattered    = [columns][2]quantity{{positionX, positionY}, {positionX, positionZ}, {positionY, positionZ}, {directionX, directionY}}
	histogrammed = [columns]quantity{cosTheta, azimuth, wavelength, photonTime}
)

// values are the quantities of one photon.
type values [quantities]float64

// measure reports whether they are all finite.
func (v *values) measure(p *sphoton.Photon) bool {
	v[positionX], v[positionY], v[positionZ] = float64(p.Pos[0]), float64(p.Pos[1]), float64(p.Pos[2])
	v[directionX], v[directionY], v[cosTheta] = float64(p.Mom[0]), float64(p.Mom[1]), float64(p.Mom[2])
	v[azimuth] = math.Atan2(v[directionY], v[directionX]) * 180 / math.Pi
	v[wavelength], v[photonTime] = float64(p.Wavelength), float64(p.Time)
	sum := 0.0
	for _, x := range v {
		sum += x
	}
	return math.Abs(sum) <= math.MaxFloat64
}

// summary is all that is kept of a file.
type summary struct {
	path      string
	sample    *dataset.Reservoir[values]
	spans     [quantities]span
	nonFinite uint64

	counts [columns][bins]float64
	// These count the photons that lie outside each panel, and outside any.
	offScatter, offHistogram [columns]uint64
	offAny                   uint64
}

// ranges are what the panels show.
type ranges struct {
	scatters   [columns][2]span
	histograms [columns]span
}

// summarise reads each file twice: for the ranges, and then to count every photon into bins.
func summarise(ctx context.Context, files []*dataset.File) (all []*summary, r ranges, err error) {
	for _, f := range files {
		s := &summary{path: f.Path, sample: dataset.NewReservoir[values](points)}
		if err := f.EachPhoton(ctx, s.survey); err != nil {
			return nil, r, err
		}
		if s.sample.Seen == 0 {
			return nil, r, inputerr.Errorf("%s holds no photons with finite values", f.Label())
		}
		all = append(all, s)
	}
	for i := range columns {
		r.scatters[i] = square(rangeOf(all, scattered[i][0]), rangeOf(all, scattered[i][1]))
		r.histograms[i] = rangeOf(all, histogrammed[i]).opened()
	}
	for i, f := range files {
		if err := f.EachPhoton(ctx, func(p *sphoton.Photon) { all[i].count(p, &r) }); err != nil {
			return nil, r, err
		}
	}
	return all, r, nil
}

func (s *summary) survey(p *sphoton.Photon) {
	var v values
	if !v.measure(p) {
		s.nonFinite++
		return
	}
	if place := s.sample.Offer(); place != nil {
		*place = v
	}
	for q := range v {
		s.spans[q].add(v[q])
	}
}

// rangeOf finds each file's outliers apart, so that a small file is never taken for those of a large one.
func rangeOf(all []*summary, q quantity) span {
	var whole, usual span
	for _, s := range all {
		var sample []float64
		for _, v := range s.sample.Sample {
			sample = append(sample, v[q])
		}
		whole.join(s.spans[q])
		usual.join(withoutOutliers(sample))
	}
	return shown(whole, usual)
}

func (r *ranges) inScatter(column int, v *values) bool {
	return r.scatters[column][0].holds(v[scattered[column][0]]) && r.scatters[column][1].holds(v[scattered[column][1]])
}

func (s *summary) count(p *sphoton.Photon, r *ranges) {
	var v values
	if !v.measure(p) {
		return
	}
	isOff := false
	for i := range columns {
		if !r.inScatter(i, &v) {
			s.offScatter[i]++
			isOff = true
		}
		if over, x := &r.histograms[i], v[histogrammed[i]]; over.holds(x) {
			s.counts[i][min(int((x-over.low)/over.width()*bins), bins-1)]++
		} else {
			s.offHistogram[i]++
			isOff = true
		}
	}
	if isOff {
		s.offAny++
	}
}
