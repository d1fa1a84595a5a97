// The prices and yields of many fixed-rate bonds, each with a face value of 100.
//
// A bond pays a coupon every six months, counted back from its maturity, when it also repays the face value. These payments are its cash flows.
// A coupon is the interest since the one before, or since the issue, with every month counted as 30 days.
// The settlement is the day of the sale. The accrued amount is the part of the next coupon that has been earned by then.
//
// The dirty price is the sum of the cash flows after the settlement, each discounted continuously over its time in years of 365 days.
// The rate for that comes from the curve, which has one for each whole year, plus the bond's own spread.
// The clean price is the dirty price less the accrued amount.
// The yield is the one rate, compounded twice a year, that gives the same price. Newton's method finds it, with bisection as a safeguard.

package programs

import (
	"context"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/kmath"
)

const (
	bondsFace      = 100
	bondsMostYears = 30 // from the settlement to a maturity
	bondsMostFlows = 2*bondsMostYears + 1

	bondsLeastYield, bondsGreatestYield = -0.5, 2.0
	bondsAccuracy                       = 1e-10 // the step at which the search ends
	bondsMostSteps                      = 100
)

type bondsDate struct{ Year, Month, Day int32 }

// serial counts the days from a fixed one. Its years start in March, so that a leap day comes last.
func (d bondsDate) serial() int32 {
	year, month := d.Year, d.Month-3
	if month < 0 {
		year--
		month += 12
	}
	return 365*year + year/4 - year/100 + year/400 + (153*month+2)/5 + d.Day
}

var bondsMonthLengths = [12]int32{31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

// monthsEarlier gives the same day of an earlier month, or the last if that month is too short.
func (d bondsDate) monthsEarlier(n int32) bondsDate {
	months := 12*d.Year + d.Month - 1 - n
	year, month := months/12, months%12+1
	length := bondsMonthLengths[month-1]
	if month == 2 && year%4 == 0 && (year%100 != 0 || year%400 == 0) {
		length++
	}
	return bondsDate{year, month, min(d.Day, length)}
}

// bondsInterestDays counts the days between two dates by the rule 30E/360, in which a 31st is a 30th.
func bondsInterestDays(from, to bondsDate) int32 {
	return 360*(to.Year-from.Year) + 30*(to.Month-from.Month) + min(to.Day, 30) - min(from.Day, 30)
}

// bondsBond is issued no later than the settlement, and matures after it.
type bondsBond struct {
	Issue, Maturity bondsDate
	Coupon, Spread  float64 // as rates for a year
}

type bondsFlow struct{ years, amount float64 }

// cashFlows lists the payments after the settlement, from the last to the next. It gives their number, and the accrued amount.
func (b *bondsBond) cashFlows(flows *[bondsMostFlows]bondsFlow, settlement bondsDate) (n int, accrued float64) {
	today, issued := settlement.serial(), b.Issue.serial()
	daily := bondsFace * b.Coupon / 360
	end, endDay := b.Maturity, b.Maturity.serial()
	for endDay > today {
		start := b.Maturity.monthsEarlier(6 * int32(n+1))
		startDay := start.serial()
		if startDay < issued {
			start = b.Issue
		}
		flows[n] = bondsFlow{float64(endDay-today) / 365, daily * float64(bondsInterestDays(start, end))}
		n++
		end, endDay = start, startDay
	}
	flows[0].amount += bondsFace
	return n, daily * float64(bondsInterestDays(end, settlement))
}

// bondsDirtyPrice discounts each flow at a rate that is linear between those of the whole years around it.
func bondsDirtyPrice(flows []bondsFlow, curve []float64, spread float64) float64 {
	var price float64
	for _, flow := range flows {
		year := int(flow.years)
		rate := curve[year] + (flow.years-float64(year))*(curve[year+1]-curve[year])
		price += flow.amount * kmath.Exp(-(rate+spread)*flow.years)
	}
	return price
}

// bondsPriceAt gives the price of the flows at a yield, and its derivative by the yield.
func bondsPriceAt(flows []bondsFlow, yield float64) (price, slope float64) {
	rate := 2 * kmath.Log1p(yield/2) // the continuous rate that equals the yield
	for _, flow := range flows {
		value := flow.amount * kmath.Exp(-rate*flow.years)
		price += value
		slope -= value * flow.years
	}
	return price, slope / (1 + yield/2)
}

// bondsYield keeps the answer between two bounds, and bisects those if Newton's step would leave them.
func bondsYield(flows []bondsFlow, dirty, guess float64) float64 {
	low, high := bondsLeastYield, bondsGreatestYield
	yield := guess
	for range bondsMostSteps {
		price, slope := bondsPriceAt(flows, yield)
		step := (dirty - price) / slope
		if kmath.Abs(step) < bondsAccuracy {
			return yield + step
		}
		if price > dirty { // the price falls as the yield rises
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

type bondsArgs struct {
	Bonds                        backend.Buffer[bondsBond]
	Curve                        backend.Buffer[float64] // for the years from 0 to bondsMostYears + 1
	Accrued, Dirty, Clean, Yield backend.Buffer[float64]
	Settlement                   bondsDate
}

// bondsPrice values one bond.
//
//lockstep:kernel
func bondsPrice(i int, a *bondsArgs) {
	bond := a.Bonds.Data()[i]
	var flows [bondsMostFlows]bondsFlow
	n, accrued := bond.cashFlows(&flows, a.Settlement)
	dirty := bondsDirtyPrice(flows[:n], a.Curve.Data(), bond.Spread)
	a.Accrued.Data()[i] = accrued
	a.Dirty.Data()[i] = dirty
	a.Clean.Data()[i] = dirty - accrued
	a.Yield.Data()[i] = bondsYield(flows[:n], dirty, bond.Coupon)
}

// bondsRun values all the bonds.
func bondsRun(ctx context.Context, dev backend.Device, a bondsArgs) error {
	return bondsPriceKernel.Run(ctx, dev, a.Bonds.Len(), a)
}
