package qcerenkov

import (
	"math"
	"sort"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/qcerenkov/internal/indextable"
)

// Every float64 product here is rounded before it is added, so that no
// architecture fuses them and the gensteps have the same bits everywhere.

const (
	speedOfLight  = 299.792458 // mm/ns
	fineStructure = 7.2973525693e-3
	// Opticks' own wavelength domain, in nm.
	domainLow, domainHigh = 60, 820
)

// IndexSample is a row of a refractive-index table.
type IndexSample struct {
	Wavelength float64 // nm
	Index      float64
}

// Material is one medium, for use without Geant4. The zero Material makes no light.
type Material struct {
	media         Media
	band, covered [2]float64 // nm: where light is made, and where the table has rows
}

// NewMaterial samples a table, in order of rising wavelength, at every nm.
// Between rows the index is linear in energy, as in Geant4; beyond the ends it
// keeps the end values. Tracks make light within band; the zero band means the
// part of the table from 60 to 820 nm.
func NewMaterial(table []IndexSample, band [2]float64) (*Material, error) {
	if len(table) < 2 {
		return nil, inputerr.Errorf("table: it needs at least 2 rows, not %d", len(table))
	}
	for i, s := range table {
		if err := indextable.Sample(s).Check(); err != nil {
			return nil, inputerr.Errorf("table: row %d: %w", i, err)
		}
		if i > 0 && s.Wavelength <= table[i-1].Wavelength {
			return nil, inputerr.Errorf("table: row %d: the wavelengths must rise", i)
		}
	}
	m := &Material{band: band, covered: [2]float64{table[0].Wavelength, table[len(table)-1].Wavelength}}
	if band == [2]float64{} {
		m.band = [2]float64{max(m.covered[0], domainLow), min(m.covered[1], domainHigh)}
		if m.band[0] >= m.band[1] {
			return nil, inputerr.Errorf("table: it covers %.6g to %.6g nm, none of it within %d to %d nm: check its unit, or give a band", m.covered[0], m.covered[1], domainLow, domainHigh)
		}
	}
	if !(1 <= m.band[0] && m.band[0] <= m.band[1] && m.band[1] <= backend.MaxTextureWidth) {
		return nil, inputerr.Errorf("band: %v is not a rising range within 1 to %d nm", band, backend.MaxTextureWidth)
	}

	low := min(domainLow, math.Floor(m.band[0]))
	width := int(max(domainHigh, math.Ceil(m.band[1]))-low) + 1
	m.media = Media{domain: Domain{float32(low), 1}, width: width, index: make([]float32, rowsPerBoundary*width), anyLine: true}
	for i := range width {
		m.media.index[i] = float32(interpolate(table, low+float64(i)))
	}
	return m, nil
}

func interpolate(table []IndexSample, wavelength float64) float64 {
	i := sort.Search(len(table), func(i int) bool { return table[i].Wavelength > wavelength })
	if i == 0 || i == len(table) {
		return table[max(i-1, 0)].Index
	}
	a, b := table[i-1], table[i]
	t := (1/wavelength - 1/a.Wavelength) / (1/b.Wavelength - 1/a.Wavelength)
	return a.Index + float64(t*(b.Index-a.Index))
}

// Media is the material as a table in which every matline means it.
func (m *Material) Media() *Media {
	if m == nil {
		return nil
	}
	return &m.media
}

func (m *Material) isZero() bool { return m == nil || m.media.width == 0 }

// Yield is the Frank-Tamm number of photons for each mm of track. It counts
// every part of the band that is above threshold, so the index need not be monotonic.
func (m *Material) Yield(beta, charge float64) float64 {
	if m.isZero() {
		return 0
	}
	const slicesPerSample = 32
	n := max(int(math.Ceil(m.band[1]-m.band[0]))*slicesPerSample, 1024)
	width := (m.band[1] - m.band[0]) / float64(n)
	var integral float64 // of sin²θ dλ/λ², per nm
	for i := range n {
		left := m.band[0] + float64(float64(i)*width)
		x := left + float64(width/2) - float64(m.media.domain.Low)
		j := int(x)
		a, b := float64(m.media.index[j]), float64(m.media.index[j+1])
		cos := 1 / (beta * (a + float64((x-float64(j))*(b-a))))
		integral += max(0, 1-float64(cos*cos)) * width / (left * (left + width))
	}
	return 2 * math.Pi * fineStructure * 1e6 * charge * charge * integral
}

// Track is a straight track at constant speed.
type Track struct {
	Beta, Length float64
	Charge       float64    // in units of e; 0 means 1
	Pos, Dir     [3]float64 // the zero Dir means +z
	Time         float64
}

// Gensteps returns the light of a track. The number of photons is the mean
// yield, rounded. There is one genstep for each 2^30 of them.
func (m *Material) Gensteps(t Track) ([]Genstep, error) {
	if m.isZero() {
		return nil, inputerr.Errorf("the material was not made by NewMaterial")
	}
	if t.Charge == 0 {
		t.Charge = 1
	}
	if t.Dir == [3]float64{} {
		t.Dir[2] = 1
	}
	norm := math.Sqrt(float64(t.Dir[0]*t.Dir[0]) + float64(t.Dir[1]*t.Dir[1]) + float64(t.Dir[2]*t.Dir[2]))
	band := [2]float32{float32(m.band[0]), float32(m.band[1])}
	highest := newExtremaTree(m.media.row(0)).between(m.media.position(band[0]), m.media.position(band[1]), false).high
	betaInverse, yield := float32(1/t.Beta), m.Yield(t.Beta, t.Charge)
	total := math.Round(yield * t.Length)
	switch {
	case !(t.Beta > 0 && t.Beta <= 1):
		return nil, inputerr.Errorf("beta: %v is not above 0 and at most 1", t.Beta)
	case !(t.Length > 0 && t.Length <= huge):
		return nil, inputerr.Errorf("length: %v mm is not a positive number", t.Length)
	case !(math.Abs(t.Charge) <= 1000):
		return nil, inputerr.Errorf("charge: %v is outside -1000 to 1000", t.Charge)
	case !(norm > 0 && norm <= huge):
		return nil, inputerr.Errorf("dir: %v is not a direction", t.Dir)
	case m.band[0] < m.covered[0]*(1-1e-6) || m.band[1] > m.covered[1]*(1+1e-6):
		return nil, inputerr.Errorf("band: %v nm is not within the table, which covers %.6g to %.6g nm", m.band, m.covered[0], m.covered[1])
	case betaInverse >= highest:
		return nil, inputerr.Errorf("beta: %v makes no light: the threshold in this material is %.6g", t.Beta, 1/highest)
	case total > 1<<48:
		return nil, inputerr.Errorf("length: the track makes %.3g photons, and the limit is 2^48", total)
	}

	photons := uint64(total)
	gensteps := make([]Genstep, photons>>30+1)
	n := uint64(len(gensteps))
	length, speed, maxCos := t.Length/float64(n), t.Beta*speedOfLight, betaInverse/highest
	for i := range gensteps {
		travelled := float64(i) * length
		g := Genstep{
			Gentype: gentypeCerenkov, NumPhoton: uint32((photons + uint64(i)) / n), Time: float32(t.Time + travelled/speed),
			Length: float32(length), Charge: float32(t.Charge), Weight: 1, SpeedBefore: float32(speed), SpeedAfter: float32(speed),
			BetaInverse: betaInverse, Wavelength: band, MaxCos: maxCos, MaxSin2: (1 - maxCos) * (1 + maxCos),
			MeanPhotons: [2]float32{float32(yield), float32(yield)},
		}
		for axis, d := range t.Dir {
			g.Pos[axis], g.Delta[axis] = float32(t.Pos[axis]+d*travelled/norm), float32(d*length/norm)
		}
		gensteps[i] = g
	}
	return gensteps, nil
}
