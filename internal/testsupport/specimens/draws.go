package specimens

import (
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/philox"
	"github.com/lockstep/lockstep/variate"
	"github.com/lockstep/lockstep/xorwow"
)

// Parameters are those of one item's draws.
type Parameters struct {
	Shape, Mean, Chance float64
	Trials              int
}

// Drawn has a value of each distribution.
type Drawn struct {
	Normal, Exponential, Gamma float64
	Poisson, Binomial          int
}

// DrawEach is for ordinary Go too.
func DrawEach[G variate.Generator](g G, p Parameters) (d Drawn) {
	d.Normal = variate.NormalFloat64(g)
	d.Exponential = variate.Exponential(g)
	d.Gamma = variate.Gamma(g, p.Shape)
	d.Poisson = variate.Poisson(g, p.Mean)
	d.Binomial = variate.Binomial(g, p.Trials, p.Chance)
	return d
}

// DrawArgs has an element of each for an item.
type DrawArgs struct {
	Parameters backend.Buffer[Parameters]
	States     backend.Buffer[xorwow.State]
	Out        backend.Buffer[[2]Drawn]
}

// Draws draws from Philox, and then from XORWOW.
//
//lockstep:kernel
func Draws(i int, a *DrawArgs) {
	a.Out.Data()[i][0] = DrawEach(philox.New(1, uint64(i), 0), a.Parameters.Data()[i])
	second := DrawEach(&a.States.Data()[i], a.Parameters.Data()[i])
	a.Out.Data()[i][1] = second
}
