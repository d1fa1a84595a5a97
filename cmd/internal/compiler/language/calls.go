package language

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"sort"
	"sync/atomic"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/cumath"
	"github.com/lockstep/lockstep/philox"
)

type counter struct{ count int64 }

func newCounter(from int) *counter { return &counter{int64(from)} }

func (c *counter) next() int64 {
	c.count++
	return c.count
}

func (c counter) size() int64 { return c.count }

func split(n int) (quotient, remainder int64) { return int64(n / 3), int64(n % 3) }

// want: 34 4 2 1
func methodsConstructorsAndSeveralResults(a *args) (r result) {
	c := newCounter(a.Two)
	r[0] = 10*c.next() + c.next()
	r[1] = struct{ *counter }{c}.size()
	r[2], r[3] = split(a.Two + 5)
	return r
}

func (c *counter) nextFour() [4]int64 { return [4]int64{c.next(), c.next(), c.next(), c.next()} }

func elementOf[A ~[4]int64](array func() A, index func() int64) int64 { return array()[index()%4] }

// want: 6 8 0 0
func callsGoFromLeftToRight(a *args) result {
	c := newCounter(a.Two)
	return result{c.nextFour()[c.next()%4], elementOf(c.nextFour, c.next)}
}

type length int8

func (l length) size() int64 { return int64(l) }

func sizes[T interface{ size() int64 }](things ...T) (sum int64) {
	for _, thing := range things {
		sum += thing.size()
	}
	return sum
}

// want: 9 -1 0 0
func genericsWhoseConstraintHasAMethod(a *args) result {
	return result{sizes(counter{7}, *newCounter(a.Two)), sizes(length(a.Two), length(a.Nested.Tiny))}
}

func times(n int, do func(k int)) {
	for k := range n {
		do(k)
	}
}

// want: 6 3 3 0
func functionLiterals(a *args) (r result) {
	times(a.Two, func(int) { times(3, func(int) { r[0]++ }) })
	for k := 0; k <= a.Two; k++ {
		add := func() { r[1] += int64(k) }
		add()
	}
	next := newCounter(a.Two).next
	r[2] = next()
	return r
}

// want: 60 3 0x0201 0
func goLibraryFunctionsThatAreInTheLanguage(a *args) result {
	words, bytes := a.Words.Data(), [4]byte{0, 1, byte(a.Two), 3}
	first := sort.Search(len(words), func(k int) bool { return words[k] > 30 })
	return result{int64(slices.Max(words)), int64(first), int64(binary.LittleEndian.Uint16(bytes[1:]))}
}

// want: 6 2 1 0x80000000
func mathBits(a *args) result {
	high, _ := bits.Mul64(1<<63, uint64(a.Two))
	return result{int64(bits.LeadingZeros8(uint8(a.Two))), int64(bits.Len(uint(a.Two))), int64(high), int64(bits.RotateLeft32(uint32(a.Two), -2))}
}

// want: 2 -1 3 -5
func exactFunctionsOfMath(a *args) result {
	x := float64(a.Half)
	return result{int64(math.RoundToEven(x + 2)), int64(math.Floor(-x)), int64(math.Sqrt(18 * x)), int64(math.Copysign(math.FMA(x, 8, 1), math.Inf(-a.Two)))}
}

// want: 6 0 4 15
func buffersAndTextures(a *args) result {
	return result{int64(a.Words.Len()), int64(a.Empty.Len()), int64(a.Ramp.Width() * a.Ramp.Height()), int64(10 * a.Ramp.At(2, a.Half))}
}

// want: 15 0 0 0
func theTextureModelItself(a *args) result {
	texels := [4]float32{0, 1, 2, 3}
	return result{int64(10 * cumath.Tex2D(texels[:], 4, 1, cumath.Sampler{Filter: cumath.Linear}, float32(a.Two), a.Half))}
}

// want: 12 4 31 0
func atomics(a *args) result {
	words := a.Words.Data()
	atomic.AddUint32(&words[0], uint32(a.Two))
	atomic.AndUint32(&words[1], 7)
	atomic.OrUint32(&words[a.Two], 1)
	return result{int64(words[0]), int64(words[1]), int64(words[2])}
}

// want: -1 0 1 5
func segments(a *args) result {
	at := func(id uint32) int64 { return int64(backend.Segment(a.Words, id)) }
	return result{at(9), at(19), at(20), at(1000)}
}

// These are the first words of Random123's vector for a counter and key of zero.
// want: 0x6627e8d5 0xe169c58d 0xbc57ac4c 0x9b00dbd8
func philoxFromItsSource(a *args) (r result) {
	rng := philox.New(uint64(a.Two-2), 0, 0)
	for k := range 2 * a.Two {
		r[k] = int64(rng.Uint32())
	}
	return r
}

// want: 210 0 0 0
func aLoopThatNoItemRepeats(i int, a *args) (r result) {
	words := a.Words.Data()[i:]
	high, _ := bits.Mul64(uint64(words[0]), uint64(words[1])) // only the vector back end sees that it is 0
	for len(words) > 1 && high == 1 {
		words = words[1:]
	}
	for _, word := range words {
		r[0] += int64(word)
	}
	return r
}
