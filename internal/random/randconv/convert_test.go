package randconv

import (
	"math"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/cpu"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
)

func TestVectorConversionsMatchPortableAtTheEdges(t *testing.T) {
	edges := []uint32{0, 1, 2, 0x00FFFFFF, 0x01000001, 0x3FFFFFFF, 0x40000000, 0x7FFFFFFF, 0x80000000, 0x80000080, 0xC0000000, 0xFFFFFF7F, 0xFFFFFF80, 0xFFFFFFFF}
	var words []uint32
	for _, a := range edges {
		for _, b := range edges {
			words = append(words, a, b)
		}
	}
	for i := range uint32(1 << 18) {
		words = append(words, i*0x9E3779B9, i<<14|i>>4)
	}
	for _, path := range cpu.Paths()[1:] {
		for _, form := range []Form{Uniforms, Normals, HostNormals, Uniforms64} {
			got, want := slices.Clone(words), slices.Clone(words)
			form.Convert(path, got)
			form.Convert(backend.Portable, want)
			SameBits(t, got, want)
		}
	}
	if Uniform(0) <= 0 || Uniform(0xFFFFFF80) != 1 || Uniform(0xFFFFFF7F) == 1 || Uniform64OfOneWord(math.MaxUint32) != 1 {
		t.Error("uniforms must lie in (0, 1]")
	}
}
