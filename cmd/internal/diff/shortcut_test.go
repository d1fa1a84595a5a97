package diff

import (
	"math"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/internal/bitdiff"
	"github.com/lockstep/lockstep/internal/files/npy"
	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/internal/testsupport/testdev"
)

func TestTheShortcutsGiveTheSameReport(t *testing.T) {
	odd := []float64{0, math.Copysign(0, -1), 1, 1 + 0x1p-23, -1, 1e-45, 1e-9, math.MaxFloat32, -math.MaxFloat64, math.MaxFloat64, inf, -inf}
	values := rapid.SliceOfN(rapid.OneOf(rapid.SampledFrom(odd), rapid.Float64Range(-2, 2)), 60, 60)
	options := []Options{{}, {Tolerant: true, ULP: 1}, {Tolerant: true, Abs: 1}, {Tolerant: true, Abs: inf}, {Tolerant: true, HasRel: true, Rel: 0.5}}
	testdev.Property(t, func(t *rapid.T) {
		kinds := rapid.SampledFrom([]bitdiff.Kind{bitdiff.Float8E4M3, bitdiff.BFloat16, bitdiff.Float16, bitdiff.Float32, bitdiff.Float64, bitdiff.Int16})
		kindA, kindB := kinds.Draw(t, "kind of a"), kinds.Draw(t, "kind of b")
		if !kindA.IsFloat() || !kindB.IsFloat() || rapid.Bool().Draw(t, "alike") {
			kindB = kindA
		}
		draw := func(kind bitdiff.Kind) (data []byte) {
			for i, x := range values.Draw(t, "values") {
				bits := max(kind, bitdiff.Float8E5M2).Round(x) + uint64(i%20/18) // which makes some NaNs
				data = append(data, memview.Bytes([]uint64{bits})[:kind.Size()]...)
			}
			return data
		}
		p := &pair{opts: rapid.SampledFrom(options).Draw(t, "options"), types: [2]*npy.DType{npy.TypeOf(kindA), npy.TypeOf(kindB)}}
		p.columns = []column{newColumn(npy.Field{Kind: kindA}, npy.Field{Kind: kindB}, &p.opts)}
		r := run{draw(kindA), draw(kindB), 2 * kindA.Size(), 2 * kindB.Size(), 30, 0, 1}

		quick, plain := p.newComparison(), p.newComparison()
		quick.failing, plain.failing = make([]bool, 30), make([]bool, 30)
		quick.compareRun(0, blockPair{itemAt: func(row int) uint64 { return uint64(row) }}, r)
		for row := range 30 {
			var g gap
			g.measure(&p.columns[0], r.a[row*r.pitchA:], r.b[row*r.pitchB:])
			plain.failing[row] = g.differs && !plain.note(&plain.Fields[0], uint64(row), &g)
		}
		if !reflect.DeepEqual(quick, plain) {
			t.Fatalf("got %+v and %v, want %+v and %v", quick.Fields, quick.failing, plain.Fields, plain.failing)
		}
	})
}

func TestEachDistanceLiesInItsBin(t *testing.T) {
	testdev.Property(t, func(t *rapid.T) {
		steps := rapid.Uint64().Draw(t, "steps")
		if least, most := rangeOf(binOf(steps)); steps < least || steps > most {
			t.Fatalf("its bin is from %d to %d", least, most)
		}
	})
}
