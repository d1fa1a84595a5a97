// Package variate has the distributions of random values.
//
// [Dist] and [Options] say which values the bulk kernels of packages philox and xorwow are to make. [NormalFloat64],
// [Exponential], [Gamma], [Poisson] and [Binomial] draw one from either generator, in a kernel or in ordinary Go.
package variate

// Value is the type of a random value.
type Value interface{ uint32 | float32 | float64 }

// Dist is a distribution of values of type T.
type Dist[T Value] string

// The distributions. Uniforms lie in (0, 1]: never 0, and sometimes exactly 1.
const (
	Uint32    Dist[uint32]  = "uint32"    // curand
	Uniform   Dist[float32] = "uniform"   // curand_uniform
	Uniform64 Dist[float64] = "uniform64" // curand_uniform_double
	Normal    Dist[float32] = "normal"    // curand_normal
)

// Options choose the values. They form Streams rows of Length values, where row
// s holds the successive draws after curand_init(Seed, Subsequence+s, Offset).
//
// With Streams and Length left at 0 there is one endless row, so
// Options{Seed: 1, Count: n} asks for the first n values of a stream.
type Options struct {
	Seed, Subsequence, Offset uint64
	Streams, Length           uint64
	// HostOrder asks instead for the one row that cuRAND's host API
	// (curandGenerate and its kin) makes with this Seed and Offset.
	HostOrder bool
	// First is the index of the first value wanted, counting along the rows. In
	// host order it continues earlier calls of one function; see docs/seeds.md.
	First uint64
	// Count is the number of values wanted. 0 means up to the end of the last
	// row or, when a buffer is given, as many as fill it.
	Count uint64
	// BatchSize is the number of values in a batch; 0 picks a good one.
	BatchSize int
}
