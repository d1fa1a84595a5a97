package programs

import (
	"context"
	"math"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/memory/memview"
)

func setUpBonds(t *trial) {
	n := t.size("count", 20, 10_000, 2_000_000)
	today := time.Date(2025, time.March, 14, 0, 0, 0, 0, time.UTC)
	settlement := bondsDateOf(today)
	t.files["settlement"] = memview.Bytes([]bondsDate{settlement})
	bonds := values(n, func() bondsBond {
		// The yield of a bond with only days to run would magnify the rounding of its price.
		const leastDays = 90
		return bondsBond{
			Issue:    bondsDateOf(today.AddDate(0, 0, -t.IntN(5*365))),
			Maturity: bondsDateOf(today.AddDate(0, 0, leastDays+t.IntN(bondsMostYears*365-leastDays))),
			Coupon:   0.01 + 0.09*t.Float64(),
			Spread:   0.04 * t.Float64(),
		}
	})
	curve := make([]float64, bondsMostYears+2)
	for year := range curve {
		curve[year] = 0.02 + 0.03*float64(year)/float64(year+5)
	}
	accrued, dirty, clean, yield := make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)

	a := bondsArgs{
		Bonds:      in(t, "bonds", bonds),
		Curve:      in(t, "curve", curve),
		Accrued:    out(t, "accrued", accrued, 0), // it has no sum of floats to fuse
		Dirty:      out(t, "dirty", dirty, 4e-16),
		Clean:      out(t, "clean", clean, 4e-16),
		Yield:      out(t, "yield", yield, 2e-15),
		Settlement: settlement,
	}
	t.run = func(ctx context.Context) error { return bondsRun(ctx, t.dev, a) }

	// The cash flows need no function of math, so plain Go lists them with the same method.
	t.plain = func() {
		var flows [bondsMostFlows]bondsFlow
		for i := range bonds {
			bond := &bonds[i]
			var count int
			count, accrued[i] = bond.cashFlows(&flows, settlement)
			dirty[i] = bondsPlainDirtyPrice(flows[:count], curve, bond.Spread)
			clean[i] = dirty[i] - accrued[i]
			yield[i] = bondsPlainYield(flows[:count], dirty[i], bond.Coupon)
		}
	}
}

func bondsDateOf(day time.Time) bondsDate {
	return bondsDate{int32(day.Year()), int32(day.Month()), int32(day.Day())}
}

func bondsPlainDirtyPrice(flows []bondsFlow, curve []float64, spread float64) float64 {
	var price float64
	for _, flow := range flows {
		year := int(flow.years)
		rate := curve[year] + (flow.years-float64(year))*(curve[year+1]-curve[year])
		price += flow.amount * math.Exp(-(rate+spread)*flow.years)
	}
	return price
}

func bondsPlainPriceAt(flows []bondsFlow, yield float64) (price, slope float64) {
	rate := 2 * math.Log1p(yield/2)
	for _, flow := range flows {
		value := flow.amount * math.Exp(-rate*flow.years)
		price += value
		slope -= value * flow.years
	}
	return price, slope / (1 + yield/2)
}

func bondsPlainYield(flows []bondsFlow, dirty, guess float64) float64 {
	low, high := bondsLeastYield, bondsGreatestYield
	yield := guess
	for range bondsMostSteps {
		price, slope := bondsPlainPriceAt(flows, yield)
		step := (dirty - price) / slope
		if math.Abs(step) < bondsAccuracy {
			return yield + step
		}
		if price > dirty {
			low = yield
		} else {
			high = yield
		}
		yield += step
		if !(low < yield && yield < high) {
			yield = (low + high) / 2
		}
	}
	return yield
}

// Plain Go shares the kernel's cash flows, so they need a check of their own. This bond has a short first coupon, and one on a leap day.
func TestBondsCashFlows(t *testing.T) {
	bond := bondsBond{Issue: bondsDate{2023, 10, 15}, Maturity: bondsDate{2024, 8, 31}, Coupon: 0.036} // 0.01 a day
	var flows [bondsMostFlows]bondsFlow
	n, accrued := bond.cashFlows(&flows, bondsDate{2023, 12, 1})
	if n != 2 || math.Abs(accrued-0.46) > 1e-12 {
		t.Fatalf("there are %d flows with %g accrued, and should be 2 with 0.46", n, accrued)
	}
	for k, want := range []bondsFlow{{274.0 / 365, 101.81}, {90.0 / 365, 1.34}} {
		if flows[k].years != want.years || math.Abs(flows[k].amount-want.amount) > 1e-12 {
			t.Errorf("flow %d is %v, and should be %v", k, flows[k], want)
		}
	}
}
