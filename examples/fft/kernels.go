package main

import "github.com/lockstep/lockstep/backend"

//go:generate go tool lockstep-gen

const (
	stages = 9
	points = 1 << stages
	half   = points / 2
)

type batch struct {
	// Signals has one after another. Each is replaced by its transform.
	Signals backend.Buffer[complex128]
	// Roots has exp(−2πik/points), for each k below half.
	Roots backend.Buffer[complex128]
}

// transform does signal i by Stockham's method, in which the stages go back and forth between two arrays, and leave
// the result in its natural order. Each t has one butterfly of a stage. On a GPU the arrays are shared memory.
//
//lockstep:kernel
func transform(i int, b *batch) {
	signal := b.Signals.Data()[i*points:][:points]
	var arrays [2][points]complex128
	backend.Together(half, func(t int) { arrays[0][t], arrays[0][t+half] = signal[t], signal[t+half] })
	for stage := range stages {
		// The stage joins pairs of transforms of this length.
		length := 1 << stage
		from, to := &arrays[stage%2], &arrays[1-stage%2]
		backend.Together(half, func(t int) {
			k := t & (length - 1)
			even, odd := from[t], from[t+half]*b.Roots.Data()[k*(half>>stage)]
			first := 2*(t-k) + k
			to[first], to[first+length] = even+odd, even-odd
		})
	}
	backend.Together(half, func(t int) { signal[t], signal[t+half] = arrays[stages%2][t], arrays[stages%2][t+half] })
}
