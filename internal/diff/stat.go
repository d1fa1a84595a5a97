package diff

import (
	"context"
	"math"
	"slices"
	"sort"
	"strings"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/lockstep/lockstep/internal/bitdiff"
	"github.com/lockstep/lockstep/internal/dataset"
	"github.com/lockstep/lockstep/internal/inputerr"
)

// Alpha is the most often that two samples of one distribution are called different.
const Alpha = 0.001

const (
	sampleSize = 1 << 15
	fineBins   = 1024 // for Kolmogorov-Smirnov
	coarseBins = 50   // for chi-square
	// Values closer than this part of a field's scale are one value, or else a
	// constant that a fast-math build rounds otherwise would be another distribution.
	resolution = 0x1p-17
)

// FieldTest is the two-sample tests of one field.
type FieldTest struct {
	Name            string
	KS, KSP         float64
	ChiSquare, ChiP float64
	Freedom         int
	Differs         bool
}

// StatReport is the outcome of Distributions.
type StatReport struct {
	Items  [2]uint64
	Fields []FieldTest
	Notes  []string
}

// Distributions compares each field's distribution, in constant memory. A first
// pass picks bins of equal weight from a sample, and a second counts every value.
func Distributions(ctx context.Context, a, b *dataset.File, plain bool) (*StatReport, error) {
	p, err := newPair(a, b, plain)
	if err != nil {
		return nil, err
	}
	if !p.photons && (a.Text || b.Text || !plain && a.HoldsPhotons() != b.HoldsPhotons()) {
		return nil, &ShapeError{"only one of the files holds photons"}
	}
	samples := [2]*dataset.Reservoir[[16]float64]{dataset.NewReservoir[[16]float64](sampleSize), dataset.NewReservoir[[16]float64](sampleSize)}
	if err := p.eachRecord(ctx, func(side int, record *[16]float64) { samples[side].Add(*record) }); err != nil {
		return nil, err
	}
	r := &StatReport{Items: [2]uint64{samples[0].Seen, samples[1].Seen}, Notes: p.notes}
	if side := slices.Index(r.Items[:], 0); side >= 0 {
		return nil, inputerr.Errorf("%s holds no values", p.files[side].Path)
	}

	pooled := slices.Concat(samples[0].Sample, samples[1].Sample)
	var histograms []*histogram
	for i, f := range p.fields {
		if !p.ignored[i] && f.Name != "Index" { // which only counts the photons
			histograms = append(histograms, newHistogram(pooled, i, p.resolutionOf(pooled, i)))
		}
	}
	if err := p.eachRecord(ctx, func(side int, record *[16]float64) {
		for _, h := range histograms {
			h.counts[side][sort.SearchFloat64s(h.edges, record[h.field])]++
		}
	}); err != nil {
		return nil, err
	}
	tests := 0 // that could have failed, and so share Alpha
	for _, h := range histograms {
		test := h.test()
		test.Name = p.fields[h.field].Name
		if r.Fields = append(r.Fields, test); test.Freedom > 0 || test.KS > 0 {
			tests += 2
		}
	}
	for i, test := range r.Fields {
		r.Fields[i].Differs = min(test.KSP, test.ChiP) < Alpha/float64(max(tests, 1))
	}
	return r, nil
}

// eachRecord reads both files at once. NaNs become +Inf, so that they sort.
func (p *pair) eachRecord(ctx context.Context, visit func(side int, record *[16]float64)) error {
	group, ctx := errgroup.WithContext(ctx)
	for side := range p.files {
		group.Go(func() error {
			var record [16]float64
			size := p.valueSize()
			for block, err := range p.blocks(ctx, side) {
				if err != nil {
					return err
				}
				for len(block) > 0 {
					for i, f := range p.fields {
						if record[i], block = f.Kind.Float(bitdiff.Word(block, size)), block[size:]; math.IsNaN(record[i]) {
							record[i] = math.Inf(1)
						}
					}
					visit(side, &record)
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// resolutionOf takes the scale from the whole vector that a field is part of,
// and passes over its largest hundredth, which may be wild.
func (p *pair) resolutionOf(pooled [][16]float64, field int) float64 {
	if !p.fields[field].Kind.IsFloat() {
		return 0.25
	}
	vector, _, _ := strings.Cut(p.fields[field].Name, "[")
	sizes := make([]float64, len(pooled))
	for i, f := range p.fields {
		for k := 0; k < len(pooled) && strings.HasPrefix(f.Name, vector); k++ {
			sizes[k] = max(sizes[k], min(math.Abs(pooled[k][i]), math.MaxFloat64))
		}
	}
	slices.Sort(sizes)
	return sizes[len(sizes)*99/100] * resolution
}

type histogram struct {
	field  int
	edges  []float64
	counts [2][]float64
}

// newHistogram puts an edge on each side of a quantile, so that a repeated value has a bin to itself.
func newHistogram(pooled [][16]float64, field int, width float64) *histogram {
	values := make([]float64, len(pooled))
	for i := range pooled {
		values[i] = pooled[i][field]
	}
	slices.Sort(values)
	h := &histogram{field: field}
	for i := range fineBins / 2 {
		v := values[(len(values)-1)*i/(fineBins/2-1)]
		if n := len(h.edges); n > 0 && v-width <= h.edges[n-1] {
			h.edges[n-1] = v + width
		} else {
			h.edges = append(h.edges, math.Nextafter(v-width, math.Inf(-1)), v+width)
		}
	}
	h.counts = [2][]float64{make([]float64, len(h.edges)+1), make([]float64, len(h.edges)+1)}
	return h
}

func (h *histogram) test() (t FieldTest) {
	n, m := floats.Sum(h.counts[0]), floats.Sum(h.counts[1])
	bins := floats.Span(make([]float64, len(h.counts[0])), 0, 1)
	t.KS = stat.KolmogorovSmirnov(bins, h.counts[0], bins, h.counts[1])
	t.KSP = kolmogorovSurvival(t.KS * math.Sqrt(n*m/(n+m)))

	// Neighbours are joined until even the smaller file expects 10 in each bin.
	least := max((n+m)/coarseBins, 10*(n+m)/min(n, m))
	var observed, expected []float64
	var a, b, done float64
	for i := range bins {
		a, b = a+h.counts[0][i], b+h.counts[1][i]
		if left := n + m - done - a - b; a+b >= least && left >= least || i == len(bins)-1 {
			observed, expected = append(observed, a, b), append(expected, (a+b)*n/(n+m), (a+b)*m/(n+m))
			a, b, done = 0, 0, done+a+b
		}
	}
	if t.Freedom, t.ChiP = len(observed)/2-1, 1; t.Freedom > 0 {
		t.ChiSquare = stat.ChiSquare(observed, expected)
		t.ChiP = distuv.ChiSquared{K: float64(t.Freedom)}.Survival(t.ChiSquare)
	}
	return t
}

func kolmogorovSurvival(x float64) (p float64) {
	if x < 0.2 {
		return 1
	}
	for k, sign := 1.0, 2.0; k <= 40; k, sign = k+1, -sign {
		p += sign * math.Exp(-2*k*k*x*x)
	}
	return min(max(p, 0), 1)
}
