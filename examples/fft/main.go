// Command fft finds the pitch of many signals, with a batch of Fourier transforms. An item is a whole
// transform, on which the calls of backend.Together cooperate. Every device gives the same bits.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"math/cmplx"

	"github.com/lockstep/lockstep"
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/kmath"
)

func main() {
	dev, err := lockstep.Open("auto")
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	const count = 1000
	signals := make([]complex128, count*points)
	for k := range signals {
		cycles := k/points%100 + 1
		signals[k] = complex(kmath.Cos(2*math.Pi*float64(cycles*k%points)/points), 0)
	}
	if err := transformAll(context.Background(), dev, signals); err != nil {
		log.Fatal(err)
	}
	for _, i := range []int{0, 41, count - 1} {
		spectrum, peak := signals[i*points:][:half], 0
		for k := range spectrum {
			if cmplx.Abs(spectrum[k]) > cmplx.Abs(spectrum[peak]) {
				peak = k
			}
		}
		fmt.Printf("signal %d has %d cycles, with the coefficient %v\n", i, peak, spectrum[peak])
	}
}

// transformAll replaces each run of so many points with its transform.
func transformAll(ctx context.Context, dev backend.Device, signals []complex128) (err error) {
	var b batch
	defer func() { err = errors.Join(err, b.Signals.Close(), b.Roots.Close()) }()
	if b.Signals, err = backend.AllocFrom(dev, "signals", signals); err != nil {
		return err
	}
	if b.Roots, err = backend.AllocFrom(dev, "roots", roots()); err != nil {
		return err
	}
	if err := transformKernel.Run(ctx, dev, len(signals)/points, b); err != nil {
		return err
	}
	return b.Signals.Download(signals)
}

// roots come from kmath, since the last bit of package math's functions differs between machines.
func roots() []complex128 {
	table := make([]complex128, half)
	for k := range table {
		sin, cos := kmath.Sincos(-2 * math.Pi * float64(k) / points)
		table[k] = complex(cos, sin)
	}
	return table
}
