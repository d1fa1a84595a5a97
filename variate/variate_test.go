package variate_test

import (
	"context"
	"crypto/sha256"
	"encoding"
	"encoding/json"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	exprand "golang.org/x/exp/rand" //nolint:staticcheck // users of older gonum still have it
	"gonum.org/v1/gonum/stat/distuv"
	"pgregory.net/rapid"

	"github.com/lockstep/lockstep"
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/memory/memview"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/philox"
	"github.com/lockstep/lockstep/variate"
	"github.com/lockstep/lockstep/xorwow"
)

// Both generators are used in one way, so one set of tests serves them.

type generator interface {
	rand.Source
	exprand.Source
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
	Init(seed, subsequence, offset uint64)
	Skip(n uint64)
	SkipSubsequences(n uint64)
	Uint32() uint32
	Uniform() float32
	Uniform64() float64
	Normal() float32
}

func newGenerator(name string, seed, subsequence, offset uint64) generator {
	if name == "philox" {
		return philox.New(seed, subsequence, offset)
	}
	return xorwow.New(seed, subsequence, offset)
}

func eachGenerator(t *testing.T, test func(t *testing.T, name string)) {
	for _, name := range []string{"philox", "xorwow"} {
		t.Run(name, func(t *testing.T) { test(t, name) })
	}
}

// nearCarry is a little below 0, 2^32, 2^34 or 2^64.
func nearCarry(t *rapid.T) uint64 {
	return rapid.SampledFrom([]uint64{40, 1 << 32, 1 << 34, 0}).Draw(t, "edge") - rapid.Uint64Range(1, 40).Draw(t, "below")
}

func sameState(t *rapid.T, a, b generator) {
	SameBits(t, Must(a.MarshalBinary()), Must(b.MarshalBinary()))
}

func TestASkipEqualsDiscarding(t *testing.T) {
	eachGenerator(t, func(t *testing.T, name string) {
		Property(t, func(t *rapid.T) {
			seed, subsequence, offset := rapid.Uint64().Draw(t, "seed"), nearCarry(t), nearCarry(t)
			skipped, drawn := newGenerator(name, seed, subsequence, offset), newGenerator(name, seed, subsequence, offset)
			for range rapid.IntRange(0, 3).Draw(t, "whole turns") { // three reach the end of a Philox subsequence
				for _, g := range []generator{skipped, drawn} {
					g.Skip(math.MaxUint64)
					g.Skip(1)
				}
			}
			n := rapid.Uint64Range(0, 700).Draw(t, "n")
			skipped.Skip(n)
			for range n {
				drawn.Uint32()
			}
			sameState(t, skipped, drawn)
		})
	})
}

func TestSkipsAddUp(t *testing.T) {
	eachGenerator(t, func(t *testing.T, name string) {
		Property(t, func(t *rapid.T) {
			subsequence, offset, more := rapid.Uint64Max(1<<63).Draw(t, "subsequence"), nearCarry(t), rapid.Uint64Max(1<<62).Draw(t, "more")
			g := newGenerator(name, 5, subsequence, offset)
			g.SkipSubsequences(more)
			for range map[string]int{"philox": 8, "xorwow": 16}[name] { // one subsequence
				g.Skip(1 << 63)
			}
			sameState(t, g, newGenerator(name, 5, subsequence+more+1, offset))
		})
	})
}

func TestMarshallingKeepsTheSpareNormal(t *testing.T) {
	eachGenerator(t, func(t *testing.T, name string) {
		g, restored := newGenerator(name, 1, 2, 3), newGenerator(name, 0, 0, 0)
		g.Normal()
		data := Must(g.MarshalBinary())
		Refused(t, restored.UnmarshalBinary(data[1:]), "bytes")
		Refused(t, restored.UnmarshalBinary(make([]byte, len(data))), "not a state")
		if err := restored.UnmarshalBinary(data); err != nil || g.Normal() != restored.Normal() || g.Uint64() != restored.Uint64() {
			t.Errorf("the restored state differs (%v)", err)
		}
	})
}

func TestScalarDrawsDoNotAllocate(t *testing.T) {
	eachGenerator(t, func(t *testing.T, name string) {
		g := newGenerator(name, 0, 1, 1)
		if n := testing.AllocsPerRun(10, func() {
			g.Init(1, 2, 3)
			g.Skip(1 << 40)
			g.Uint64()
			g.Uniform()
			g.Uniform64()
			g.Normal()
		}); n > 0 {
			t.Errorf("%v allocations", n)
		}
	})
}

func TestStatesAreSources(t *testing.T) {
	eachGenerator(t, func(t *testing.T, name string) {
		g := newGenerator(name, 9, 9, 9)
		if g.Seed(4); exprand.New(g).Uint64() != rand.New(newGenerator(name, 4, 0, 0)).Uint64() {
			t.Error("Seed does not start the stream again")
		}
		gamma, sum := distuv.Gamma{Alpha: 3, Beta: 1, Src: g}, 0.0
		for range 10000 {
			sum += gamma.Rand()
		}
		if math.Abs(sum/10000-3) > 0.1 {
			t.Errorf("the mean is %v", sum/10000)
		}
	})
}

func checkBulk[T variate.Value](t *rapid.T, dev backend.Device, name string, dist variate.Dist[T], next func(generator) T) {
	generate, batches := philox.Generate[T], philox.Batches[T]
	if name == "xorwow" {
		generate, batches = xorwow.Generate[T], xorwow.Batches[T]
	}
	opts := variate.Options{
		Seed: rapid.Uint64().Draw(t, "seed"), Subsequence: nearCarry(t) >> 1, Offset: nearCarry(t),
		Streams: rapid.Uint64Range(1, 40).Draw(t, "streams"), Length: rapid.Uint64Range(1, 130).Draw(t, "length"),
	}
	var want []T
	for s := range opts.Streams {
		g := newGenerator(name, opts.Seed, opts.Subsequence+s, opts.Offset)
		for range opts.Length {
			want = append(want, next(g))
		}
	}
	if opts.HostOrder = rapid.Bool().Draw(t, "host order"); opts.HostOrder {
		opts.Streams, opts.Length, opts.Subsequence, opts.Offset = 1, uint64(len(want)), 0, opts.Offset>>1
		want = Must(generate(t.Context(), dev, dist, opts))
	}
	opts.First, opts.BatchSize = rapid.Uint64Max(uint64(len(want))).Draw(t, "first"), rapid.IntRange(99, 999).Draw(t, "batch")
	SameBits(t, Must(generate(t.Context(), dev, dist, opts)), want[opts.First:])
	SameBits(t, Must(Gather(batches(t.Context(), dev, dist, opts))), want[opts.First:])
}

func TestBulkEqualsScalarDrawsHoweverItIsCut(t *testing.T) {
	eachGenerator(t, func(t *testing.T, name string) {
		Each(t, func(t *testing.T, dev backend.Device) {
			Property(t, func(t *rapid.T) {
				checkBulk(t, dev, name, variate.Uint32, generator.Uint32)
				checkBulk(t, dev, name, variate.Uniform, generator.Uniform)
				checkBulk(t, dev, name, variate.Uniform64, generator.Uniform64)
				checkBulk(t, dev, name, variate.Normal, generator.Normal)
			})
		})
	})
}

func TestBadOptions(t *testing.T) {
	for field, opts := range map[string]variate.Options{
		"streams": {Streams: 1 << 40, Length: 1 << 40}, "subsequence": {Subsequence: math.MaxUint64, Streams: 2, Length: 1},
		"count": {Length: 5, First: 3, Count: 3}, "order": {HostOrder: true, Subsequence: 1}, "offset": {HostOrder: true, Offset: math.MaxUint64, Count: 2},
	} {
		_, err := philox.Generate(t.Context(), Open(t, "cpu"), variate.Uint32, opts)
		Refused(t, err, field+":")
	}
	_, err := xorwow.Generate(t.Context(), Open(t, "cpu"), variate.Dist[uint32]("normal"), variate.Options{})
	Refused(t, err, "dist:")
}

func Example() {
	dev, err := lockstep.Open("auto")
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	// Two streams of two words.
	words, err := philox.Generate(context.Background(), dev, variate.Uint32, variate.Options{Streams: 2, Length: 2})
	fmt.Printf("%08x %v\n", words, err)
	// Output: [6627e8d5 e169c58d 844515e1 f08d6eaa] <nil>
}

// The digests are of cuRAND 10.4's host API on an H100, from benchmarks/curand_record.cu with seed 5.
func TestLaterCallsOnAHostGenerator(t *testing.T) {
	Each(t, func(t *testing.T, dev backend.Device) {
		call := func(generator, dist string, opts variate.Options) []byte {
			opts.Seed, opts.HostOrder = 5, true
			switch generator + " " + dist {
			case "philox uint32":
				return memview.Bytes(Must(philox.Generate(t.Context(), dev, variate.Uint32, opts)))
			case "philox uniform64":
				return memview.Bytes(Must(philox.Generate(t.Context(), dev, variate.Uniform64, opts)))
			case "xorwow uniform64":
				return memview.Bytes(Must(xorwow.Generate(t.Context(), dev, variate.Uniform64, opts)))
			case "philox normal":
				return memview.Bytes(Must(philox.Generate(t.Context(), dev, variate.Normal, opts)))
			}
			return memview.Bytes(Must(xorwow.Generate(t.Context(), dev, variate.Dist[float32](dist), opts)))
		}
		// Calls of one function, for 5001, 9003 and 11 values: First is the values so far.
		for name, want := range map[string]string{
			"philox uint32":    "9f13cd7c76d489a89ce767012cf793966076f733de56424ebb4f4ed736fb932d",
			"philox uniform64": "276cb93d42d7f8285f5a4b602b4f218bd8b76e7f5c16ecdaef9753c269fc60ab",
			"philox normal":    "ffaab8503f08f5efc99e7005baff11784fcf72d165a90fd5d7e280cb13ef19ac",
			"xorwow uniform":   "1cc1cba49361d6e2b87136a9f2460a592a55d035f51484e92ae0f4ab7e1a3663",
			"xorwow uniform64": "259b94e3b4558d154d581a302243ad885d75869f6aa9e883fc631c1eb04f2df7",
		} {
			generator, dist, _ := strings.Cut(name, " ")
			sum, first := sha256.New(), uint64(0)
			for _, n := range []uint64{5001, 9003, 11} {
				sum.Write(call(generator, dist, variate.Options{First: first, Count: n}))
				first += n
			}
			if got := fmt.Sprintf("%x", sum.Sum(nil)); got != want {
				t.Errorf("three calls of %s give %s", name, got)
			}
		}
		// Another function after 5001 uniforms: Offset is the values so far.
		for name, want := range map[string]string{
			"xorwow uniform64 9003": "7fd8f2b578c96f81f20c9aa4fe60989a8646ff21fa97a84b72f471bc56f488d5",
			"philox uniform64 9003": "dd90aead611bdfb8cc2699a3bf7ded67a1ea18ad7ff9307fb883689c7faff318",
			"philox normal 9003":    "2ff09c3a8d775295a3c9bef7a619e549253ba5c0661ea8f3e6dada943f3281c0",
			"xorwow normal 9004":    "cf1e9baa4934a3d559b54f5d8af1059d1f326916b39239e83ce8675b798085dc",
		} {
			var generator, dist string
			opts := variate.Options{Offset: 5001}
			Must(fmt.Sscan(name, &generator, &dist, &opts.Count))
			if got := fmt.Sprintf("%x", sha256.Sum256(call(generator, dist, opts))); got != want {
				t.Errorf("%s after uniforms gives %s", name, got)
			}
		}
	})
}

func TestAStateSurvivesJSON(t *testing.T) {
	type checkpoint struct {
		Philox philox.State
		XORWOW *xorwow.State
	}
	saved := checkpoint{*philox.New(1, 2, 3), xorwow.New(4, 5, 6)}
	saved.Philox.Normal() // each now holds a spare normal
	saved.XORWOW.Normal()
	var restored checkpoint
	Must(0, json.Unmarshal(Must(json.Marshal(saved)), &restored))
	for range 9 {
		SameBits(t, []float32{restored.Philox.Normal(), restored.XORWOW.Normal()}, []float32{saved.Philox.Normal(), saved.XORWOW.Normal()})
	}
	for _, lost := range []string{`{"Philox": {}}`, `{"XORWOW": "00"}`, `{"XORWOW": ` + string(Must(json.Marshal(saved.Philox))) + `}`} {
		if json.Unmarshal([]byte(lost), &restored) == nil {
			t.Errorf("%s was taken for a state", lost)
		}
	}
}
