// Package xorwow is cuRAND's XORWOW, bit for bit, as a scalar State, as bulk
// kernels for any device, and as a kernel that makes states. Package statefile
// reads and writes them as Opticks does.
//
// Uniforms lie in (0, 1], as cuRAND's do: never 0, and sometimes exactly 1.
//
// The generator jumps ahead by polynomials. Its step is linear, so n steps are x^n modulo its characteristic
// polynomial: 20 bytes, where a matrix has 3200. Neighbouring subsequences are then one matrix product apart,
// which a symmetry cuts from 160 look-ups to 100 on a GPU. All tables are derived from the recurrence on first
// use. On a GPU, rows and states pass through shared memory, so that they are stored as whole cache lines.
package xorwow

import (
	"slices"

	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/internal/random/randconv"
)

// State is a position in a stream; start it with New or Init. It is a Source
// for math/rand/v2, golang.org/x/exp/rand and gonum. Its memory is laid out as
// curandStateXORWOW_t, so a buffer of states can serve a CUDA kernel.
type State struct {
	d          uint32
	v          vector
	hasSpare   int32
	hasSpare64 int32 //nolint:unused // cuRAND's, which marshalling keeps
	spare      float32
	_          uint32
	spare64    float64 //nolint:unused // likewise
}

// vector is the linear part of the state, 160 bits over GF(2).
type vector [5]uint32

const increment = 362437

func feedback(oldest, newest uint32) uint32 {
	t := oldest ^ oldest>>2
	return t ^ t<<1 ^ newest ^ newest<<4 // what has just been computed comes last
}

func (v *vector) step() { v[0], v[1], v[2], v[3], v[4] = v[1], v[2], v[3], v[4], feedback(v[0], v[4]) }

// New returns the state that Init makes.
func New(seed, subsequence, offset uint64) *State {
	g := new(State)
	g.Init(seed, subsequence, offset)
	return g
}

// Init is curand_init.
func (g *State) Init(seed, subsequence, offset uint64) {
	a, b := 1099087573*(uint32(seed)^0xAAD26B49), 2591861531*(uint32(seed>>32)^0xF7DCEFDD)
	*g = State{d: 6615241 + a + b, v: vector{123456789 + a, 362436069 ^ a, 521288629 + b, 88675123 ^ b, 5783321 + a}}
	g.SkipSubsequences(subsequence)
	g.Skip(offset)
}

// Seed is Init(seed, 0, 0).
func (g *State) Seed(seed uint64) { g.Init(seed, 0, 0) }

// Skip is skipahead: it discards n words, in time that grows with the length of n.
func (g *State) Skip(n uint64) {
	g.d += increment * uint32(n)
	g.v.jump(byWords, n)
}

// SkipSubsequences is skipahead_sequence: it discards n·2^67 words.
func (g *State) SkipSubsequences(n uint64) { g.v.jump(bySubsequences, n) }

// Uint32 is curand.
func (g *State) Uint32() uint32 {
	g.v.step()
	g.d += increment
	return g.v[4] + g.d
}

// Uint64 is two words, the first in the low half.
func (g *State) Uint64() uint64 { return uint64(g.Uint32()) | uint64(g.Uint32())<<32 }

// Uniform is curand_uniform, in (0, 1].
func (g *State) Uniform() float32 { return randconv.Uniform(g.Uint32()) }

// Uniform64 is curand_uniform_double, in (0, 1]. It takes two words and has 53 random bits.
func (g *State) Uniform64() float64 { return randconv.Uniform64(g.Uint32(), g.Uint32()) }

// Normal is curand_normal. It draws a pair, and keeps the second for the next call.
func (g *State) Normal() float32 {
	if g.hasSpare == 1 {
		g.hasSpare = 0
		return g.spare
	}
	first, second := randconv.BoxMuller(g.Uint32(), g.Uint32())
	g.hasSpare, g.spare = 1, second
	return first
}

// Normal2 is curand_normal2.
func (g *State) Normal2() [2]float32 { return randconv.NormalPair(g.Uint32(), g.Uint32()) }

// Where the padding lies in a State.
const paddingStart, paddingEnd = 36, 40

// AppendBinary appends the 44 bytes that Opticks stores: cuRAND's state without its padding.
func (g *State) AppendBinary(b []byte) ([]byte, error) {
	memory := memview.Bytes([]State{*g})
	return append(append(b, memory[:paddingStart]...), memory[paddingEnd:]...), nil
}

// MarshalBinary is AppendBinary(nil).
func (g *State) MarshalBinary() ([]byte, error) { return g.AppendBinary(nil) }

// UnmarshalBinary reads those 44 bytes, or the 48 of cuRAND's own state.
func (g *State) UnmarshalBinary(data []byte) error {
	if !slices.Contains([]int{44, 48}, len(data)) {
		return inputerr.Errorf("xorwow: a state has 44 or 48 bytes, not %d", len(data))
	}
	var s [1]State
	memory := memview.Bytes(s[:])
	copy(memory, data[:paddingStart])
	copy(memory[paddingEnd:], data[len(data)-8:])
	if s[0].v == (vector{}) {
		return inputerr.Errorf("xorwow: the bytes are not a state: all five words are zero")
	}
	*g = s[0]
	return nil
}
