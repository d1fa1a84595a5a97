package diff

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/dataset"
)

const (
	// Alpha is the most often that two samples of one distribution are called different.
	Alpha = 0.001
	// statPasses is how often each file is read for its distribution.
	statPasses = 2
	// With fewer values in a file, half of a distribution could move and not be noticed.
	fewestValues = 50

	// The sample from which the bins are made has up to so many items, and bytes.
	sampleItems, sampleBytes = 1 << 15, 4 << 20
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

// CountTest asks whether two numbers of photons could be Poisson counts of one mean.
type CountTest struct {
	P       float64
	Differs bool
}

// StatReport is what a comparison of distributions has found.
type StatReport struct {
	Level float64
	Items [2]uint64
	// Values counts those of the field that has the fewest.
	Values [2]uint64
	// Count is nil unless it was tested.
	Count    *CountTest
	Fields   []FieldTest
	Untested []string
	Warnings []string
}

func (t *FieldTest) leastP() float64 { return min(t.KSP, t.ChiP, t.NotFiniteP) }

func (r *StatReport) differs() bool {
	return r.Count != nil && r.Count.Differs || slices.ContainsFunc(r.Fields, func(f FieldTest) bool { return f.Differs })
}

// distributions compares that of each field, in constant memory. A first pass
// picks bins of equal weight from a sample, and a second counts every value.
func (p *pair) distributions(ctx context.Context, level float64) (*StatReport, error) {
	all, untested := p.allSeries()
	if len(all) == 0 {
		return nil, p.opts.errorf("--ignore leaves no field of %s to test", p.files[0].Path)
	}
	samples, err := p.sample(ctx)
	if err != nil {
		return nil, err
	}
	report := &StatReport{Level: level, Untested: untested}
	fewest := slices.MinFunc(all, func(a, b series) int { return cmp.Compare(a.count, b.count) }).count
	var items [2][]byte
	for side, kept := range samples {
		report.Items[side], report.Values[side] = kept.Seen, kept.Seen*uint64(fewest)
		items[side] = slices.Concat(kept.Sample...)
	}
	pooled := make([][]float64, len(all))
	for i := range all {
		pooled[i] = p.pooled(&all[i], items)
	}
	var histograms []*histogram
	for i, s := range all {
		histograms = append(histograms, newHistogram(s.name, equalWeightEdges(finiteOf(pooled[i]), p.widthOf(all, pooled, i))))
	}

	var room [2][]float64
	err = p.eachBlock(ctx, func(side int, block []byte) {
		for i, h := range histograms {
			room[side] = p.decode(&all[i], side, block, room[side], func(values []float64) { h.sides[side].add(h.bins, values) })
		}
	})
	if err != nil {
		return nil, err
	}
	if p.photons && !p.opts.AnyCount {
		// Given their sum, each of two Poisson counts of one mean is binomial, with a chance of a half.
		report.Count = &CountTest{P: sharesP(report.Items, 0.5)}
	}
	report.judge(histograms, &p.opts)
	return report, nil
}

func (r *StatReport) judge(histograms []*histogram, opts *Options) {
	tests := 0 // that could have failed, and so share the level
	if r.Count != nil {
		tests++
	}
	for _, h := range histograms {
		test, possible := h.test()
		r.Fields = append(r.Fields, test)
		tests += possible
		if low, high, collapsed := h.collapsed(); collapsed {
			const warning = "%s varies from %.9g to %.9g, but has collapsed into one bin, so that part of its distribution was not tested: " +
				"compare it with --ulp or --abs"
			r.Warnings = append(r.Warnings, fmt.Sprintf(opts.spell(warning), h.name, low, high))
		}
	}
	least := r.Level / float64(max(tests, 1))
	if r.Count != nil {
		r.Count.Differs = r.Count.P < least
	}
	for i, test := range r.Fields {
		r.Fields[i].Differs = test.leastP() < least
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

// sample keeps the bytes of some items of each side.
func (p *pair) sample(ctx context.Context) (samples [2]*dataset.Reservoir[[]byte], err error) {
	for side, t := range p.types {
		size := min(max(sampleBytes/t.Size, 1), sampleItems)
		if !p.files[side].Text {
			size = int(min(uint64(size), p.shapes[side].Count()))
		}
		samples[side] = dataset.NewReservoir[[]byte](size)
	}
	err = p.eachBlock(ctx, func(side int, block []byte) {
		for item := range slices.Chunk(block, p.types[side].Size) {
			if place := samples[side].Offer(); place != nil {
				*place = append((*place)[:0], item...)
			}
		}
	})
	return samples, err
}
