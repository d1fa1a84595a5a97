// Package philox is cuRAND's Philox4x32-10, bit for bit, as a scalar State and
// as bulk kernels for any device.
//
// Uniforms lie in (0, 1], as cuRAND's do: never 0, and sometimes exactly 1.
// The generator is that of Random123 (Salmon, Moraes, Dror and Shaw).
package philox

import (
	"encoding/binary"
	"math/bits"

	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/random/randconv"
)

// The constants of Philox4x32-10.
const (
	rounds                   = 10
	multiplier0, multiplier1 = 0xD2511F53, 0xCD9E8D57
	keyStep0, keyStep1       = 0x9E3779B9, 0xBB67AE85
)

// Block is the Philox4x32-10 function.
func Block(counter [4]uint32, key [2]uint32) (out [4]uint32) {
	join := func(low, high uint32) uint64 { return uint64(low) | uint64(high)<<32 }
	writeBlock(&out, join(key[0], key[1]), join(counter[2], counter[3]), join(counter[0], counter[1]))
	return out
}

// writeBlock takes plain numbers, which Go passes in registers, as it does not arrays.
func writeBlock(out *[4]uint32, seed, subsequence, block uint64) {
	c0, c1, c2, c3 := uint32(block), uint32(block>>32), uint32(subsequence), uint32(subsequence>>32)
	k0, k1 := uint32(seed), uint32(seed>>32)
	for range rounds {
		p, q := multiplier0*uint64(c0), multiplier1*uint64(c2)
		c0, c1, c2, c3 = c1^k0^uint32(q>>32), uint32(q), c3^k1^uint32(p>>32), uint32(p)
		k0, k1 = k0+keyStep0, k1+keyStep1
	}
	out[0], out[1], out[2], out[3] = c0, c1, c2, c3
}

// State is a position in a stream; start it with New or Init. It is a Source
// for math/rand/v2, golang.org/x/exp/rand and gonum.
type State struct{ s curandState }

// curandState is laid out as curandStatePhilox4_32_10_t.
type curandState struct {
	Block, Subsequence   uint64
	Out                  [4]uint32
	Seed                 uint64
	Lane                 uint32
	HasSpare, HasSpare64 int32
	Spare                float32
	Spare64              float64
}

// New returns the state that Init makes.
func New(seed, subsequence, offset uint64) *State {
	g := new(State)
	g.Init(seed, subsequence, offset)
	return g
}

// Init is curand_init.
func (g *State) Init(seed, subsequence, offset uint64) {
	g.s = curandState{Seed: seed, Subsequence: subsequence}
	g.Skip(offset)
}

// Seed is Init(seed, 0, 0).
func (g *State) Seed(seed uint64) { g.Init(seed, 0, 0) }

// Skip is skipahead: it discards n words, in constant time.
func (g *State) Skip(n uint64) {
	lane := uint64(g.s.Lane) + n%4
	block, carry := bits.Add64(g.s.Block, n/4+lane/4, 0)
	g.s.Block, g.s.Lane = block, uint32(lane%4)
	g.SkipSubsequences(carry)
}

// SkipSubsequences is skipahead_sequence: it discards n·2^66 words.
func (g *State) SkipSubsequences(n uint64) {
	g.s.Subsequence += n
	writeBlock(&g.s.Out, g.s.Seed, g.s.Subsequence, g.s.Block)
}

// Uint32 is curand.
func (g *State) Uint32() uint32 {
	word := g.s.Out[g.s.Lane%4]
	g.s.Lane = (g.s.Lane + 1) % blockWords
	if g.s.Lane == 0 {
		g.nextBlock()
	}
	return word
}

func (g *State) nextBlock() {
	g.s.Block++
	if g.s.Block == 0 {
		g.s.Subsequence++
	}
	writeBlock(&g.s.Out, g.s.Seed, g.s.Subsequence, g.s.Block)
}

// Uint64 is two words, the first in the low half.
func (g *State) Uint64() uint64 { return uint64(g.Uint32()) | uint64(g.Uint32())<<32 }

// Uint32x4 is curand4.
func (g *State) Uint32x4() [4]uint32 {
	return [4]uint32{g.Uint32(), g.Uint32(), g.Uint32(), g.Uint32()}
}

// Uniform is curand_uniform, in (0, 1].
func (g *State) Uniform() float32 { return randconv.Uniform(g.Uint32()) }

// Uniform4 is curand_uniform4.
func (g *State) Uniform4() [4]float32 {
	return [4]float32{g.Uniform(), g.Uniform(), g.Uniform(), g.Uniform()}
}

// Uniform64 is curand_uniform_double, in (0, 1]. It takes one word and has 32 random bits.
func (g *State) Uniform64() float64 { return randconv.Uniform64OfOneWord(g.Uint32()) }

// Uniform64x2 is curand_uniform2_double. Each value takes two words and has 53 random bits.
func (g *State) Uniform64x2() [2]float64 {
	w := g.Uint32x4()
	return [2]float64{randconv.Uniform64(w[0], w[1]), randconv.Uniform64(w[2], w[3])}
}

// Uniform64x4 is curand_uniform4_double.
func (g *State) Uniform64x4() [4]float64 {
	a, b := g.Uniform64x2(), g.Uniform64x2()
	return [4]float64{a[0], a[1], b[0], b[1]}
}

// Normal is curand_normal. It draws a pair, and keeps the second for the next call.
func (g *State) Normal() float32 {
	if g.s.HasSpare == 1 {
		g.s.HasSpare = 0
		return g.s.Spare
	}
	first, second := randconv.BoxMuller(g.Uint32(), g.Uint32())
	g.s.HasSpare, g.s.Spare = 1, second
	return first
}

// Normal2 is curand_normal2.
func (g *State) Normal2() [2]float32 { return randconv.NormalPair(g.Uint32(), g.Uint32()) }

// Normal4 is curand_normal4.
func (g *State) Normal4() [4]float32 {
	a, b := g.Normal2(), g.Normal2()
	return [4]float32{a[0], a[1], b[0], b[1]}
}

// AppendBinary appends the 64 bytes of cuRAND's curandStatePhilox4_32_10_t.
func (g *State) AppendBinary(b []byte) ([]byte, error) {
	return binary.Append(b, binary.LittleEndian, &g.s)
}

// MarshalBinary is AppendBinary(nil).
func (g *State) MarshalBinary() ([]byte, error) { return g.AppendBinary(nil) }

// UnmarshalBinary reads what MarshalBinary or cuRAND wrote.
func (g *State) UnmarshalBinary(data []byte) error {
	var s curandState
	if n, err := binary.Decode(data, binary.LittleEndian, &s); err != nil || n != len(data) {
		return inputerr.Errorf("philox: a state has 64 bytes, not %d", len(data))
	}
	var out [4]uint32
	writeBlock(&out, s.Seed, s.Subsequence, s.Block)
	if s.Lane >= blockWords || s.Out != out {
		return inputerr.Errorf("philox: the bytes are not a state: its lane or output does not fit its counter")
	}
	g.s = s
	return nil
}
