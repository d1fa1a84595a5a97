// Command asian prices an Asian call option by Monte Carlo, with the same result on every device.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/lockstep/lockstep"
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/kmath"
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
	value, err := example.price(context.Background(), dev, 500_000)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("arithmetic average: %.4f\ngeometric average: %.4f\n", value.Arithmetic, value.Geometric)
}

func (o option) args(payoffs backend.Buffer[payoff], first uint64) asianArgs {
	variance := o.volatility * o.volatility / float64(o.steps)
	return asianArgs{
		Payoffs: payoffs, Seed: 1, First: first, Steps: o.steps, Spot: float32(o.spot), Strike: float32(o.strike),
		Drift: float32(kmath.FMA(variance, -0.5, o.rate/float64(o.steps))), Vol: float32(kmath.Sqrt(variance)),
	}
}

// price is the discounted mean payoff. The paths come in batches, so any number of them fits in memory.
func (o option) price(ctx context.Context, dev backend.Device, paths int) (payoff, error) {
	fill := func(ctx context.Context, payoffs backend.Buffer[payoff], first uint64) error {
		return asianKernel.Run(ctx, dev, payoffs.Len(), o.args(payoffs, first))
	}
	var total payoff
	for batch, err := range backend.Batches(ctx, dev, uint64(paths), 0, fill) {
		if err != nil {
			return payoff{}, err
		}
		for _, p := range batch {
			total.Arithmetic += p.Arithmetic
			total.Geometric += p.Geometric
		}
	}
	scale := kmath.Exp(-o.rate) / float64(paths)
	return payoff{total.Arithmetic * scale, total.Geometric * scale}, nil
}
