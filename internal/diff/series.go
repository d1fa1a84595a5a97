package diff

import (
	"math"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/bitdiff"
	"github.com/lockstep/lockstep/internal/memview"
)

// Values closer than this part of a series' scale are one value, or else a
// constant that a fast-math build rounds otherwise would be another distribution.
const resolution = 0x1p-17

// series is the real numbers whose distribution is tested: those of a column, or one part of its complex ones.
type series struct {
	*column
	name string
	part int // 1 for the imaginary one
}

// allSeries also names the fields that have none.
func (p *pair) allSeries() (all []series, untested []string) {
	untested = slices.Clone(p.leftOut)
	for i := range p.columns {
		switch c := &p.columns[i]; {
		case p.photons && c.name == "Index": // which only counts the photons
			untested = append(untested, c.name)
		case c.isComplex():
			all = append(all, series{c, c.name + ".real", 0}, series{c, c.name + ".imag", 1})
		default:
			all = append(all, series{c, c.name, 0})
		}
	}
	return all, untested
}

// appendSeries appends its values in a block of one side.
func (p *pair) appendSeries(values []float64, s series, side int, block []byte) []float64 {
	kind, itemBytes := s.sides[side].Kind, p.types[side].Size
	if len(block) > 0 && s.count == 1 && (kind == s.kind || !kind.IsFloat()) && itemBytes%kind.Size() == 0 {
		switch numbers, pitch := s.value(side, block, 0)[s.part*kind.Size():], itemBytes/kind.Size(); kind {
		case bitdiff.Float32:
			return appendEvery[float32](values, numbers, pitch)
		case bitdiff.Float64:
			return appendEvery[float64](values, numbers, pitch)
		case bitdiff.Uint32:
			return appendEvery[uint32](values, numbers, pitch)
		}
	}
	for item := range slices.Chunk(block, itemBytes) {
		for number := range s.count {
			x := kind.Float(kind.Load(s.value(side, item, number)[s.part*kind.Size():]))
			if kind != s.kind && kind.IsFloat() && isFinite(x) {
				x = roundedUnlessHuge(s.kind, x)
			}
			values = append(values, x)
		}
	}
	return values
}

func appendEvery[T float32 | float64 | uint32](values []float64, data []byte, pitch int) []float64 {
	numbers := memview.As[T](data)
	for i := 0; i < len(numbers); i += pitch {
		values = append(values, float64(numbers[i]))
	}
	return values
}

// roundedUnlessHuge keeps a finite number from passing for an infinity.
func roundedUnlessHuge(kind bitdiff.Kind, x float64) float64 {
	if rounded := kind.Float(kind.Round(x)); isFinite(rounded) {
		return rounded
	}
	return x
}

// widthOf says how far from a value the others lie that count as the same. pooled has a sample of every series.
func (p *pair) widthOf(all []series, pooled [][]float64, which int) func(value float64) float64 {
	if !all[which].kind.IsFloat() {
		const partsIntegers = 0.25
		return func(float64) float64 { return partsIntegers }
	}
	components := [][]float64{pooled[which]}
	vector, _, isVector := strings.Cut(all[which].name, "[")
	isVector = isVector && p.photons
	for i := 0; isVector && i < len(all); i++ {
		if strings.HasPrefix(all[i].name, vector+"[") {
			components = append(components, pooled[i])
		}
	}
	scale := scaleOf(components, isVector)
	return func(value float64) float64 { return max(scale, math.Abs(value)) * resolution }
}

// scaleOf is the usual size of a photon's vector, since rounding gives a component near 0
// an error of that size. It is the median of the sizes that are finite and not 0, so that
// wild values cannot set it. A field that stands alone takes the first percentile, as most
// of it may be a huge value that means "none".
func scaleOf(components [][]float64, isVector bool) float64 {
	sizes := make([]float64, len(components[0]))
	for _, component := range components {
		for i, x := range component {
			if isFinite(x) {
				sizes[i] = max(sizes[i], math.Abs(x))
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
