package diff

import (
	"math"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/dataset"
	"github.com/lockstep/lockstep/internal/bitdiff"
	"github.com/lockstep/lockstep/internal/memory/memview"
)

// Values closer than this part of a series' scale are one value, or else a
// constant that a fast-math build rounds otherwise would be another distribution.
// Each is 64 ULP of its kind.
const resolution, doubleResolution = 0x1p-17, 0x1p-46

// series is the real numbers whose distribution is tested: those of a column, or one part of its complex ones.
type series struct {
	*column
	name string
	part int // 1 for the imaginary one
	// origin is taken off integers of 64 bits, so that large ones that lie close together stay apart as float64s.
	origin float64
}

// allSeries also names the fields that have none.
func (p *pair) allSeries() (all []series, untested []string) {
	untested = slices.Clone(p.leftOut)
	for i := range p.columns {
		switch c := &p.columns[i]; {
		case p.photons && c.name == "Index": // which only counts the photons
			untested = append(untested, c.name)
		case c.isComplex():
			all = append(all, series{column: c, name: c.name + ".real"}, series{column: c, name: c.name + ".imag", part: 1})
		default:
			all = append(all, series{column: c, name: c.name})
		}
	}
	return all, untested
}

// chunkValues is the most that are decoded at a time, where an item has many.
const chunkValues = 1 << 14

// decode visits a series' values in a block of one side, in chunks. It gives back the room that it has used for them.
func (p *pair) decode(s *series, side int, block []byte, room []float64, visit func(values []float64)) []float64 {
	kind, itemBytes := s.sides[side].Kind, p.types[side].Size
	values, partOffset := room[:0], s.part*kind.Size()
	if quick := quickDecoders[kind]; quick != nil && len(block) > 0 && s.count == 1 && !s.isMixed() && itemBytes%kind.Size() == 0 {
		values = quick(values, s.value(side, block, 0)[partOffset:], itemBytes/kind.Size())
		visit(values)
		return values
	}
	for item := range slices.Chunk(block, itemBytes) {
		for number := range s.count {
			if len(values) == chunkValues {
				visit(values)
				values = values[:0]
			}
			values = append(values, s.valueOf(kind, kind.Load(s.value(side, item, number)[partOffset:])))
		}
	}
	visit(values)
	return values
}

func (s *series) valueOf(kind bitdiff.Kind, bits uint64) float64 {
	const lostBits = 1<<11 - 1 // that a float64 may have no room for
	switch x := kind.Float(bits); {
	case kind == bitdiff.Int64 || kind == bitdiff.Uint64:
		return kind.Float(bits&^lostBits) - s.origin + float64(bits&lostBits)
	case kind.IsFloat() && kind != s.kind && isFinite(x):
		return roundedUnlessHuge(s.kind, x)
	default:
		return x - s.origin
	}
}

// quickDecoders are for the fields of photons.
var quickDecoders = map[bitdiff.Kind]func(values []float64, data []byte, pitch int) []float64{
	bitdiff.Float32: appendEvery[float32], bitdiff.Float64: appendEvery[float64], bitdiff.Uint32: appendEvery[uint32],
}

// pooled gives values of a series from some items of each side: all of them, if an item has only one. It also sets the origin.
func (p *pair) pooled(s *series, items [2][]byte) []float64 {
	collect := func() (pooled []float64) {
		for side, block := range items {
			kept := dataset.NewReservoir[float64](min(len(block)/p.types[side].Size*s.count, sampleItems))
			p.decode(s, side, block, nil, func(values []float64) {
				for _, x := range values {
					if place := kept.Offer(); place != nil {
						*place = x
					}
				}
			})
			pooled = append(pooled, kept.Sample...)
		}
		return pooled
	}
	values := collect()
	if s.kind.IsFloat() || len(values) == 0 {
		return values
	}
	const exactUpTo = 1 << 50 // with room for the quarters by which edges part integers
	if median := slices.Sorted(slices.Values(values))[len(values)/2]; math.Abs(median) >= exactUpTo {
		s.origin = median
		return collect()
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
	part := resolution
	if all[which].kind == bitdiff.Float64 && areVaryingDoubles(pooled[which]) {
		part = doubleResolution
	}
	return func(value float64) float64 { return max(scale, math.Abs(value)) * part }
}

// areVaryingDoubles reports whether a sample of both files is neither widened float32s, nor a constant of each.
func areVaryingDoubles(pooled []float64) bool {
	finite := finiteOf(pooled)
	slices.Sort(finite)
	needsDouble := func(x float64) bool { return float64(float32(x)) != x }
	return slices.ContainsFunc(finite, needsDouble) && len(slices.Compact(finite)) > 2
}

func finiteOf(values []float64) []float64 {
	return slices.DeleteFunc(slices.Clone(values), func(x float64) bool { return !isFinite(x) })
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
