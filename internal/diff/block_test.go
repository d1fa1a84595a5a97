package diff

import (
	"math"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/internal/bitdiff"
	"github.com/lockstep/lockstep/internal/dataset"
	"github.com/lockstep/lockstep/internal/memview"
	"github.com/lockstep/lockstep/internal/testdev"
)

func TestTheShortcutForFloat32GivesTheSameReport(t *testing.T) {
	odd := []float32{0, float32(math.Copysign(0, -1)), 1, 1 + 0x1p-23, -1, 1e-45, 1e-9, math.MaxFloat32, -math.MaxFloat32, float32(inf), float32(-inf), float32(nan)}
	values := rapid.SliceOfN(rapid.OneOf(rapid.SampledFrom(odd), rapid.Float32Range(-2, 2)), 60, 60)
	testdev.Property(t, func(t *rapid.T) {
		opts := rapid.SampledFrom([]Options{{}, {Tolerant: true, ULP: 1}, {Tolerant: true, Abs: 1}, {Tolerant: true, Abs: inf}}).Draw(t, "options")
		p := &pair{opts: opts, fields: []dataset.Field{{Kind: bitdiff.Float32}, {Kind: bitdiff.Float32}}}
		block := blockPair{memview.Bytes(values.Draw(t, "a")), memview.Bytes(values.Draw(t, "b")), func(row int) uint64 { return uint64(row) }}
		quick, plain := p.newComparison(), p.newComparison()
		quick.failedAt, plain.failedAt = make([]uint8, 30), make([]uint8, 30)
		for field := range p.fields {
			quick.compareFloat32s(block, field)
			plain.compareColumn(block, field)
		}
		if !reflect.DeepEqual(quick, plain) {
			t.Fatalf("got %+v and %v, want %+v and %v", quick.Fields, quick.failedAt, plain.Fields, plain.failedAt)
		}
	})
}
