package randconv

import (
	"math"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/memory/memview"
)

//go:generate go tool lockstep-gen

// OfPair gives the two words of output that two random words make, in any form but Uniforms64OfOneWord.
func (f Form) OfPair(a, b uint32) (first, second uint32) {
	switch f {
	case Uniforms:
		return math.Float32bits(Uniform(a)), math.Float32bits(Uniform(b))
	case Normals:
		x, y := BoxMuller(a, b)
		return math.Float32bits(x), math.Float32bits(y)
	case HostNormals:
		x, y := BoxMuller(a, b)
		return math.Float32bits(x + 0), math.Float32bits(y + 0)
	case Uniforms64:
		bits := math.Float64bits(Uniform64(a, b))
		return uint32(bits), uint32(bits >> 32)
	}
	return a, b
}

// Convert turns words into values in place. For normals their number is even.
func (f Form) Convert(path backend.Path, out []uint32) {
	switch f {
	case Words:
	case Uniforms64OfOneWord:
		values := memview.As[float64](out)
		for i, w := range f.Input(out) {
			values[i] = Uniform64OfOneWord(w)
		}
	default:
		pairs := memview.As[[2]uint32](out)
		convertPairTwin.Do(backend.Range{Hi: len(pairs), Path: path}, &pairArgs{pairs, f})
		if len(out)%2 == 1 {
			out[len(out)-1], _ = f.OfPair(out[len(out)-1], 0)
		}
	}
}

type pairArgs struct {
	Pairs [][2]uint32
	Form  Form
}

//lockstep:kernel cpu
func convertPair(i int, a *pairArgs) {
	pair := &a.Pairs[i]
	pair[0], pair[1] = a.Form.OfPair(pair[0], pair[1])
}
