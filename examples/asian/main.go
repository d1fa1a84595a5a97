// Command asian prices an Asian call option by Monte Carlo, with the same result on every device.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/lockstep/lockstep"
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/kmath"
	"github.com/lockstep/lockstep/reduce"
)

// option pays the excess of the average price over the strike, at the end of a year.
type option struct {
	spot, strike, rate, volatility float64
	steps                          int
}

var example = option{spot: 100, strike: 100, rate: 0.05, volatility: 0.2, steps: 64}

func main() {
	dev, err := lockstep.Open("auto")
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	value, err := example.price(context.Background(), dev, 500_000, 1<<18)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("arithmetic average: %.4f\ngeometric average: %.4f\n", value.Arithmetic, value.Geometric)
}

func (o option) args(arithmetic, geometric backend.Buffer[float64], first uint64) asianArgs {
	variance := o.volatility * o.volatility / float64(o.steps)
	return asianArgs{
		Arithmetic: arithmetic, Geometric: geometric,
		Seed: 1, First: first, Steps: o.steps, Spot: float32(o.spot), Strike: float32(o.strike),
		Drift: float32(kmath.FMA(variance, -0.5, o.rate/float64(o.steps))), Vol: float32(kmath.Sqrt(variance)),
	}
}

// prices are those of the option, by each way of averaging.
type prices struct{ Arithmetic, Geometric float64 }

// price is the discounted mean payoff. The paths come in batches, so any number of
// them fits in memory. The sums are exact, so the size of a batch changes no bit.
func (o option) price(ctx context.Context, dev backend.Device, paths, batch int) (prices, error) {
	arithmetic, err := backend.Alloc[float64](dev, "arithmetic payoffs", batch)
	if err != nil {
		return prices{}, err
	}
	defer arithmetic.Close()
	geometric, err := backend.Alloc[float64](dev, "geometric payoffs", batch)
	if err != nil {
		return prices{}, err
	}
	defer geometric.Close()

	var arithmeticSum, geometricSum reduce.Accumulator
	for first := 0; first < paths && err == nil; first += batch {
		n := min(batch, paths-first)
		err = asianKernel.Run(ctx, dev, n, o.args(arithmetic, geometric, uint64(first)))
		if err == nil {
			err = errors.Join(addFirst(ctx, &arithmeticSum, arithmetic, n), addFirst(ctx, &geometricSum, geometric, n))
		}
	}
	discount := kmath.Exp(-o.rate)
	return prices{arithmeticSum.Mean() * discount, geometricSum.Mean() * discount}, err
}

func addFirst(ctx context.Context, sum *reduce.Accumulator, payoffs backend.Buffer[float64], n int) error {
	made, err := payoffs.Slice(0, n)
	if err != nil {
		return err
	}
	return reduce.Accumulate(ctx, sum, made)
}
