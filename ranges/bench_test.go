package ranges_test

import (
	"testing"

	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/ranges"
)

// Each loop is a function of its own, as it would be in a program. A bare sum takes
// one cycle a turn, or two if the linker happens to put it across a cache line.

//go:noinline
func sumPlain(values []uint32) (sum uint32) {
	for _, v := range values {
		sum += v
	}
	return sum
}

//go:noinline
func sumView(values ranges.View[uint32]) (sum uint32) {
	for v := range values.All() {
		sum += v
	}
	return sum
}

//go:noinline
func hashPlain(values []uint32) (sum uint32) {
	for _, v := range values {
		sum = sum*31 + v
	}
	return sum
}

//go:noinline
func hashView(values ranges.View[uint32]) (sum uint32) {
	for v := range values.All() {
		sum = sum*31 + v
	}
	return sum
}

//go:noinline
func weighPlain(values []uint32) (sum uint32) {
	for i, v := range values {
		sum += uint32(i) * v
	}
	return sum
}

//go:noinline
func weighView(values ranges.Enumeration[uint32]) (sum uint32) {
	for e := range values.All() {
		sum += e.Index * e.Value
	}
	return sum
}

//go:noinline
func gatherPlain(values, indices []uint32) (sum uint32) {
	for _, i := range indices {
		sum += values[i]
	}
	return sum
}

//go:noinline
func gatherView(values ranges.Selection[uint32]) (sum uint32) {
	for e := range values.All() {
		sum += e.Value
	}
	return sum
}

func BenchmarkRanging(b *testing.B) {
	values := stored(0, 1<<16)
	whole := ranges.Of(values)
	part, joined := Must(ranges.Subrange(whole, 1, len(values))), Must(ranges.StaticJoin(ranges.Of(values[:999]), ranges.Of(values[999:])))
	counted, picked := ranges.Enumerate(whole, 0), Must(ranges.Pick(whole, whole))
	for _, loop := range []struct {
		name string
		run  func() uint32
	}{
		{"sum/plain", func() uint32 { return sumPlain(values) }},
		{"sum/subrange", func() uint32 { return sumView(part) }},
		{"sum/join", func() uint32 { return sumView(joined) }},
		{"hash/plain", func() uint32 { return hashPlain(values) }},
		{"hash/subrange", func() uint32 { return hashView(part) }},
		{"enumerate/plain", func() uint32 { return weighPlain(values) }},
		{"enumerate/view", func() uint32 { return weighView(counted) }},
		{"pick/plain", func() uint32 { return gatherPlain(values, values) }},
		{"pick/view", func() uint32 { return gatherView(picked) }},
	} {
		b.Run(loop.name, func(b *testing.B) {
			for b.Loop() {
				loop.run()
			}
		})
	}
}
