// Package harness is what the compiler's random programs share with the test
// that writes them: their arguments, their inputs, and a summary of a run.
package harness

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/cumath"
	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/reduce"
	"github.com/lockstep/lockstep/xorwow"
)

// Record is an element with fields of every width.
type Record struct {
	A uint32
	B float32
	C [2]float64
	D int16
	E int8
	F uint8
	G int32
}

// Wide is an element of three quads, with no narrow field.
type Wide struct {
	F [8]float32
	D float64
	K int64
}

// Padded has hidden padding, as arguments may.
type Padded struct {
	U  uint16
	On bool
	K  [3]int64
	V  float32
}

// Each item has so many of Out and of Bytes, and at most so many of Rows and of Apart.
const (
	OutWords  = 4
	ItemBytes = 8
	RowFloats = 20
)

// A program that calls Together has at most so many items, each with 1024 of Members.
const MostTeams = 5

// Args are the arguments of every program.
type Args struct {
	Flag   bool
	N      int
	Small  int8
	D      float64
	Vector [5]float32
	Inner  [2]Padded
	// W is a row's length, if the items are taken to be a grid, and H the number of whole rows.
	W, H int
	// Offset is often a multiple of 4, and Mode is from 0 to 5.
	Offset uint64
	Mode   int32

	// These are only read.
	Words   backend.Buffer[uint64]
	Floats  backend.Buffer[float32]
	Doubles backend.Buffer[float64]
	Starts  backend.Buffer[uint32]
	Shared  backend.Buffer[Record]
	Empty   backend.Buffer[int16]
	Pixels  backend.Buffer[uint8]
	Truths  backend.Buffer[bool]
	Links   backend.Buffer[int]   // to items
	Offsets backend.Buffer[int32] // rising, one more than the items, and at most their number
	Waves   backend.Buffer[complex64]
	// Planes are Floats from its first, second and third on.
	Planes [3]backend.Buffer[float32]
	Flat   backend.Texture[float32]
	Colour backend.Texture[[4]float32]

	// Each item has its own part of these.
	Out     backend.Buffer[[OutWords]uint64]
	Records backend.Buffer[Record]
	Bytes   backend.Buffer[uint8]
	States  backend.Buffer[xorwow.State]
	Tiny    backend.Buffer[int8]
	Short   backend.Buffer[uint16]
	Halves  backend.Buffer[[8]float32]
	Wides   backend.Buffer[Wide]
	Lines   backend.Buffer[[16]float32]
	Members backend.Buffer[uint64]

	// These are shared out as each program chooses.
	Rows, Apart backend.Buffer[float32]
	Later       backend.Buffer[float32] // Rows from its second on
	Image       backend.Buffer[uint8]
	Field       backend.Buffer[float64]

	// These are updated atomically: the first half by Add, and the next quarters by And and Or.
	Tally   backend.Buffer[uint32]
	Tally64 backend.Buffer[int64]
	Collected
}

// Outcome is all that is promised of a run.
type Outcome struct {
	Failed int // the item, or -1
	T      int // that failed within Together
	Needed int // the capacity, if a list was too short
	Cause  string
	Digest string // of what the items below it wrote
}

// Source draws numbers, with many of them at the edges of their types.
type Source struct{ *rand.Rand }

// Word suits an integer of any width.
func (s Source) Word() uint64 {
	switch s.IntN(4) {
	case 0:
		return uint64(s.IntN(40) - 8)
	case 1:
		return (1<<[]int{7, 8, 15, 16, 24, 31, 32, 53, 63}[s.IntN(9)] + uint64(s.IntN(3)-1)) * uint64(1-2*s.IntN(2))
	}
	return s.Uint64() >> (s.IntN(2) * s.IntN(64))
}

// Float64 gives the bits of a float64.
func (s Source) Float64() uint64 {
	sign := s.Uint64() << 63
	switch s.IntN(8) {
	case 0:
		return sign | []uint64{0, 1, 0x7FF << 52, 0x7FF<<52 | 5, 0x7FF8<<48 | 77, 1<<63 - 1, 1 << 52, 0x7FF<<52 - 1}[s.IntN(8)]
	case 1:
		return s.Uint64()
	case 2:
		return math.Float64bits(float64(int64(s.Word())))
	case 3:
		return sign | math.Float64bits(float64(s.IntN(9))/2)
	}
	return math.Float64bits(math.Ldexp(s.Rand.Float64(), s.IntN(12)-4)) | sign
}

// Float32 gives the bits of a float32.
func (s Source) Float32() uint32 {
	x := math.Float64frombits(s.Float64())
	if size := math.Abs(x); size == 0 || size > 1e-30 && size < 1e30 {
		return math.Float32bits(float32(x))
	}
	return s.Uint32()<<31 | []uint32{1, 0xFF << 23, 0xFF<<23 | 5, 0x7FC0_004D, 1<<31 - 1, 1 << 23, 0xFF<<23 - 1, s.Uint32()}[s.IntN(8)]
}

func (s Source) float32() float32 { return math.Float32frombits(s.Float32()) }
func (s Source) float64() float64 { return math.Float64frombits(s.Float64()) }

// maker puts inputs on a device, and keeps its first error.
type maker struct {
	dev   backend.Device
	owned []io.Closer
	err   error
}

func values[T any](n int, draw func() T) []T {
	list := make([]T, n)
	for i := range list {
		list[i] = draw()
	}
	return list
}

func zero[T any]() (value T) { return value }

func buffer[T any](m *maker, n int, draw func() T) backend.Buffer[T] {
	b, err := backend.AllocFrom(m.dev, "input", values(n, draw))
	m.owned, m.err = append(m.owned, b), errors.Join(m.err, err)
	return b
}

func texture[T backend.Texel](m *maker, s Source, draw func() T) backend.Texture[T] {
	const width, height = 5, 3
	sampler := backend.TextureOptions{Filter: cumath.Filter(s.IntN(2)), Address: cumath.Address(s.IntN(4)), Normalized: s.IntN(2) == 0}
	t, err := backend.NewTexture(m.dev, "texture", width, height, values(width*height, draw), sampler)
	m.owned, m.err = append(m.owned, t), errors.Join(m.err, err)
	return t
}

func (m *maker) args(seed uint64, items int) Args {
	s, start := Source{rand.New(rand.NewPCG(seed, 1))}, uint32(2)
	padded := func() Padded {
		return Padded{uint16(s.Word()), s.IntN(2) == 0, [3]int64(values(3, func() int64 { return int64(s.Word()) })), s.float32()}
	}
	record := func() Record {
		return Record{uint32(s.Word()), s.float32(), [2]float64{s.float64(), s.float64()}, int16(s.Word()), int8(s.Word()), uint8(s.Word()), int32(s.Word())}
	}
	offset := int32(0)
	a := Args{
		W: Width(seed), H: items / Width(seed), Offset: s.Word() << (2 * s.IntN(2)), Mode: s.Int32N(6),
		Flag: s.IntN(2) == 0, N: s.IntN(12), Small: int8(s.Word()), D: s.float64(),
		Vector: [5]float32(values(5, s.float32)), Inner: [2]Padded(values(2, padded)),
		Words: buffer(m, items, s.Word), Floats: buffer(m, items, s.float32), Doubles: buffer(m, items, s.float64),
		Starts: buffer(m, 9, func() uint32 { start += s.Uint32N(3) * s.Uint32N(9); return start }),
		Flat:   texture(m, s, s.float32), Colour: texture(m, s, func() [4]float32 { return [4]float32(values(4, s.float32)) }),
		Out:  buffer(m, items, zero[[OutWords]uint64]),
		Tiny: buffer(m, items, func() int8 { return int8(s.Word()) }), Short: buffer(m, items, func() uint16 { return uint16(s.Word()) }),
		Halves: buffer(m, items, zero[[8]float32]), Wides: buffer(m, items, zero[Wide]), Lines: buffer(m, items, zero[[16]float32]),
		Members: buffer(m, min(items, MostTeams)*1024, zero[uint64]),
		Records: buffer(m, items, record), Shared: buffer(m, 4, record),
		Rows: buffer(m, items*RowFloats, s.float32), Apart: buffer(m, items*RowFloats, s.float32),
		Bytes:  buffer(m, items*ItemBytes, func() uint8 { return uint8(s.Word()) }),
		States: buffer(m, items, func() xorwow.State { return *xorwow.New(s.Uint64(), 0, 0) }),
		Tally:  buffer(m, 8, s.Uint32), Tally64: buffer(m, 8, s.Int64),

		Pixels: buffer(m, items, func() uint8 { return uint8(s.Word()) }), Truths: buffer(m, items, func() bool { return s.IntN(2) == 0 }),
		Links: buffer(m, items, func() int { return s.IntN(items) }),
		Waves: buffer(m, items, func() complex64 { return complex(s.float32(), s.float32()) }),
		Image: buffer(m, items, zero[uint8]), Field: buffer(m, items, zero[float64]),
		Offsets: buffer(m, items+1, func() int32 {
			offset = min(offset+s.Int32N(2)*s.Int32N(2)*s.Int32N(2)*s.Int32N(16), int32(items))
			return offset
		}),
	}
	for k := range a.Planes {
		a.Planes[k] = rest(m, a.Floats, min(k, items))
	}
	a.Later = rest(m, a.Rows, 1)
	a.Collected = m.collected(s, items)
	return a
}

// Width is the W of a seed. It is around the lanes of each vector, or several times that, unless the seed is for a coarse program.
func Width(seed uint64) int {
	if seed%CoarseEvery == 0 {
		return []int{128, 256, 64, 330, 520}[seed/CoarseEvery%5]
	}
	return []int{1, 3, 4, 7, 8, 15, 16, 17, 32, 37, 64, 70, 5}[seed%13]
}

// The multiples of CoarseEvery are the seeds of programs whose rows are long enough for a GPU's coarse version.
const CoarseEvery = 9

func rest[T any](m *maker, b backend.Buffer[T], from int) backend.Buffer[T] {
	view, err := b.Slice(from, b.Len())
	m.err = errors.Join(m.err, err)
	return view
}

func download[T any](m *maker, to io.Writer, b backend.Buffer[T], n int) {
	all := make([]T, b.Len())
	downloadErr := b.Download(all)
	_, writeErr := to.Write(memview.Bytes(all[:n]))
	m.err = errors.Join(m.err, downloadErr, writeErr)
}

// Run runs a program on the inputs of a seed.
func Run(dev backend.Device, kernel *backend.Kernel[Args], seed uint64, items int) (Outcome, error) {
	m := &maker{dev: dev}
	args, outcome, hash := m.args(seed, items), Outcome{Failed: -1}, sha256.New()
	err := kernel.Run(context.Background(), dev, items, args)
	if failure, ok := errors.AsType[*backend.ItemError](err); ok {
		outcome.Failed, outcome.T, outcome.Cause, items, err = failure.Item, failure.T, failure.Cause, failure.Item, nil
	} else if short, ok := errors.AsType[*reduce.ShortError](err); ok {
		outcome.Needed, items, err = short.Needed, 0, nil
	} else {
		args.downloadSums(m, hash)
		download(m, hash, args.Rows, args.Rows.Len())
		download(m, hash, args.Apart, args.Apart.Len())
		download(m, hash, args.Image, items)
		download(m, hash, args.Field, items)
		download(m, hash, args.Tally, args.Tally.Len())
		download(m, hash, args.Tally64, args.Tally64.Len())
	}
	downloadList(m, hash, args.Numbers)
	downloadList(m, hash, args.Found)
	download(m, hash, args.Out, items)
	download(m, hash, args.Records, items)
	download(m, hash, args.Bytes, items*ItemBytes)
	download(m, hash, args.States, items)
	download(m, hash, args.Tiny, items)
	download(m, hash, args.Short, items)
	download(m, hash, args.Halves, items)
	download(m, hash, args.Wides, items)
	download(m, hash, args.Lines, items)
	download(m, hash, args.Members, min(items, MostTeams)*1024)
	outcome.Digest = fmt.Sprintf("%.8x", hash.Sum(nil))
	for _, resource := range m.owned {
		err = errors.Join(err, resource.Close())
	}
	return outcome, errors.Join(err, m.err)
}
