package randconv

import (
	"math"
	"sync"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/memview"
	"github.com/lockstep/lockstep/internal/sineunit"
)

// convertNormals adds mean, which is a zero, to each normal: +0 turns -0 into +0, and -0 changes nothing.
func convertNormals(path backend.Path, out []uint32, mean float32) {
	if path.Lanes() == 0 {
		values := memview.As[[2]float32](out)
		for i, words := range memview.As[[2]uint32](out) {
			pair := NormalPair(words[0], words[1])
			values[i] = [2]float32{pair[0] + mean, pair[1] + mean}
		}
		return
	}
	const maxTurnWords = 32
	meanBits := uint64(math.Float32bits(mean))
	turnWords := 2 * path.Lanes()
	turns := len(out) / turnWords
	if turns > 0 {
		normalVectors(path, tables(), &out[0], meanBits, turns)
	}
	if rest := out[turns*turnWords:]; len(rest) > 0 {
		var last [maxTurnWords]uint32
		copy(last[:], rest)
		normalVectors(path, tables(), &last[0], meanBits, 1)
		copy(rest, last[:])
	}
}

// sineTables is the sine unit, arranged for gathers.
type sineTables struct {
	squares  *[1 << 15]uint32 // by offset/4: the offset's square, and its inverse's << 16
	segments *[64][2]uint32   // A, and B << 16 | -C
}

var tables = sync.OnceValue(func() *sineTables {
	t := sineunit.Tabulated()
	return &sineTables{&t.Squares, &t.Segments}
})
