package diff

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/bitdiff"
	"github.com/lockstep/lockstep/internal/dataset"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/memview"
)

const (
	// Alpha is the most often that two samples of one distribution are called different.
	Alpha = 0.001
	// statPasses is how often Distributions reads each file.
	statPasses = 2

	sampleSize = 1 << 15
	// Values closer than this part of a field's scale are one value, or else a
	// constant that a fast-math build rounds otherwise would be another distribution.
	resolution = 0x1p-17
)

// FieldTest is the two-sample tests of one field.
type FieldTest struct {
	Name string
	// Of the finite values:
	KS, KSP         float64
	ChiSquare, ChiP float64
	Freedom         int
	// NotFinite counts each file's NaNs and infinities. NotFiniteP tests their shares.
	NotFinite  [2]uint64
	NotFiniteP float64
	Differs    bool
}

// StatReport is the outcome of Distributions.
type StatReport struct {
	Items           [2]uint64
	Fields          []FieldTest
	Notes, Warnings []string
}

// record is the fields of one item. A plain number has only the first.
type record = [dataset.PhotonWords]float64

// Distributions compares each field's distribution, in constant memory. A first
// pass picks bins of equal weight from a sample, and a second counts every value.
// Of the options it takes Plain and Ignore.
func Distributions(ctx context.Context, a, b *dataset.File, opts Options) (*StatReport, error) {
	p, err := newPair(a, b, opts)
	if err != nil {
		return nil, err
	}
	if !p.photons && (a.Text || b.Text || !opts.Plain && a.HoldsPhotons() != b.HoldsPhotons()) {
		return nil, &ShapeError{"only one of the files holds photons"}
	}
	samples := [2]*dataset.Reservoir[record]{dataset.NewReservoir[record](sampleSize), dataset.NewReservoir[record](sampleSize)}
	err = p.eachBlock(ctx, func(side int, block []byte) { p.sample(samples[side], block) })
	if err != nil {
		return nil, err
	}
	report := &StatReport{Items: [2]uint64{samples[0].Seen, samples[1].Seen}, Notes: p.notes}
	if side := slices.Index(report.Items[:], 0); side >= 0 {
		return nil, inputerr.Errorf("%s holds no values", p.files[side].Label())
	}

	histograms := p.newHistograms(slices.Concat(samples[0].Sample, samples[1].Sample))
	var columns [2][]float64
	err = p.eachBlock(ctx, func(side int, block []byte) {
		for _, h := range histograms {
			columns[side] = p.appendColumn(columns[side][:0], block, h.field)
			h.sides[side].add(h.bins, columns[side])
		}
	})
	if err != nil {
		return nil, err
	}
	report.judge(histograms, &opts)
	return report, nil
}

func (r *StatReport) judge(histograms []*histogram, opts *Options) {
	tests := 0 // that could have failed, and so share Alpha
	for _, h := range histograms {
		test, possible := h.test()
		r.Fields = append(r.Fields, test)
		tests += possible
		if low, high, collapsed := h.collapsed(); collapsed {
			r.Warnings = append(r.Warnings, fmt.Sprintf(opts.spell("%s varies from %.9g to %.9g, but has collapsed into one bin, so that part of its distribution was not tested: compare it with --ulp or --abs"), h.name, low, high))
		}
	}
	for i, test := range r.Fields {
		r.Fields[i].Differs = min(test.KSP, test.ChiP, test.NotFiniteP) < Alpha/float64(max(tests, 1))
	}
}

// eachBlock reads both files at once. If both are faulty, the error is the first's.
func (p *pair) eachBlock(ctx context.Context, visit func(side int, block []byte)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	read := func(side int) error {
		for block, err := range p.blocks(ctx, side) {
			if err != nil {
				return err
			}
			visit(side, block)
		}
		return nil
	}
	second := make(chan error)
	go func() { second <- read(1) }()
	err := read(0)
	if err != nil {
		cancel()
	}
	return cmp.Or(err, <-second)
}

// sample offers a block's items, and reads only those that are taken.
func (p *pair) sample(kept *dataset.Reservoir[record], block []byte) {
	size := p.valueSize()
	for item := range slices.Chunk(block, p.itemBytes()) {
		r := kept.Offer()
		if r == nil {
			continue
		}
		for i, f := range p.fields {
			r[i] = f.Kind.Float(bitdiff.Word(item[i*size:], size))
		}
	}
}

// appendColumn appends one field of each item in a block.
func (p *pair) appendColumn(values []float64, block []byte, field int) []float64 {
	switch p.fields[field].Kind {
	case bitdiff.Float32:
		return appendEvery[float32](values, block, field, len(p.fields))
	case bitdiff.Float64:
		return appendEvery[float64](values, block, field, len(p.fields))
	case "uint32":
		return appendEvery[uint32](values, block, field, len(p.fields))
	case "int32":
		return appendEvery[int32](values, block, field, len(p.fields))
	case "uint64":
		return appendEvery[uint64](values, block, field, len(p.fields))
	}
	return appendEvery[int64](values, block, field, len(p.fields))
}

func appendEvery[T float32 | float64 | uint32 | int32 | uint64 | int64](values []float64, block []byte, first, pitch int) []float64 {
	numbers := memview.As[T](block)
	for i := first; i < len(numbers); i += pitch {
		values = append(values, float64(numbers[i]))
	}
	return values
}

func (p *pair) newHistograms(pooled []record) (histograms []*histogram) {
	for i, f := range p.fields {
		if p.ignored[i] || f.Name == "Index" { // which only counts the photons
			continue
		}
		var values []float64
		for k := range pooled {
			if isFinite(pooled[k][i]) {
				values = append(values, pooled[k][i])
			}
		}
		edges := equalWeightEdges(values, p.widthOf(pooled, i))
		histograms = append(histograms, newHistogram(f.Name, i, edges))
	}
	return histograms
}

// widthOf says how far from a value the others lie that count as the same.
func (p *pair) widthOf(pooled []record, field int) func(value float64) float64 {
	if !p.fields[field].Kind.IsFloat() {
		const partsIntegers = 0.25
		return func(float64) float64 { return partsIntegers }
	}
	scale := p.scaleOf(pooled, field)
	return func(value float64) float64 { return max(scale, math.Abs(value)) * resolution }
}

// scaleOf is the usual size of the whole vector that a field is part of, since
// rounding gives a component near 0 an error of that size. It is the median of
// the sizes that are finite and not 0, so that wild values cannot set it. A
// field that stands alone takes the first percentile, as most of it may be a
// huge value that means "none".
func (p *pair) scaleOf(pooled []record, field int) float64 {
	vector, _, isVector := strings.Cut(p.fields[field].Name, "[")
	sizes := make([]float64, len(pooled))
	for i, f := range p.fields {
		if f.Name != vector && !strings.HasPrefix(f.Name, vector+"[") {
			continue
		}
		for k := range pooled {
			if isFinite(pooled[k][i]) {
				sizes[k] = max(sizes[k], math.Abs(pooled[k][i]))
			}
		}
	}
	sizes = slices.DeleteFunc(sizes, func(size float64) bool { return size == 0 })
	if len(sizes) == 0 {
		return 0
	}
	slices.Sort(sizes)
	if isVector {
		return sizes[(len(sizes)-1)/2]
	}
	return sizes[len(sizes)/100]
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }
