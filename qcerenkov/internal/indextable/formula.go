package indextable

import (
	"fmt"
	"math"
	"slices"

	"github.com/lockstep/lockstep/backend"
)

// The dispersion formulas of refractiveindex.info. A table must have the same bits
// on every machine, so each product is rounded before it is added, and no
// function of package math is used but the square root, which is exact.

// formula gives the index at a wavelength λ in µm.
type formula struct {
	// terms has the number of coefficients in each term, from the constant on.
	terms []int
	index func(c coefficients, λ float64) float64
}

// pairs is the terms of a sum. The database uses up to 8.
var pairs = slices.Repeat([]int{2}, 32)

var formulas = map[string]formula{
	"1": {slices.Concat([]int{1}, pairs), sellmeier},
	"2": {slices.Concat([]int{1}, pairs), sellmeierOfSquares},
	"3": {slices.Concat([]int{1}, pairs), polynomial},
	"4": {slices.Concat([]int{1, 4, 4}, pairs[4:]), twoPolesAndPolynomial},
	"5": {slices.Concat([]int{1}, pairs), cauchy},
	"6": {slices.Concat([]int{1}, pairs), gas},
	"7": {[]int{1, 1, 1, 1, 1, 1}, herzberger},
	"8": {[]int{1, 2, 1}, retro},
	"9": {[]int{1, 2, 3}, exotic},
}

// check lets whole terms be missing from the end, but no part of one, unless a factor of 0 makes that term absent.
func (f formula) check(c coefficients) error {
	first := 0
	for _, size := range f.terms {
		if first < len(c) && len(c) < first+size && c[first] != 0 {
			return fmt.Errorf("the last term, from C%d = %v, has %d of its %d coefficients", first+1, c[first], len(c)-first, size)
		}
		first += size
	}
	if len(c) == 0 || len(c) > first {
		return fmt.Errorf("it takes 1 to %d, not %d", first, len(c))
	}
	return nil
}

// sample evaluates f at both ends of a range in nm, and at each whole nm between
// them that a material can have.
func (f formula) sample(c coefficients, low, high float64) []row {
	wavelengths := []float64{low}
	for nm := math.Floor(low) + 1; nm < high && nm <= backend.MaxTextureWidth; nm++ {
		wavelengths = append(wavelengths, nm)
	}
	wavelengths = append(wavelengths, high)
	rows := make([]row, len(wavelengths))
	for i, nm := range wavelengths {
		rows[i] = newRow(place{}, nm, nanometre, f.index(c, nm/1000))
	}
	return rows
}

// coefficients are C1, C2 and so on.
type coefficients []float64

// at counts from 1. Missing coefficients are 0.
func (c coefficients) at(i int) float64 {
	if i > len(c) {
		return 0
	}
	return c[i-1]
}

// term is C_i times a factor. With a C_i of 0 it is absent, even if the factor is not finite.
func (c coefficients) term(i int, factor float64) float64 {
	if c.at(i) == 0 {
		return 0
	}
	return float64(c.at(i) * factor)
}

// sum adds a·factor(b) over the pairs (a, b) from C_first on.
func (c coefficients) sum(first int, factor func(b float64) float64) (total float64) {
	for i := first; i <= len(c); i += 2 {
		total += c.term(i, factor(c.at(i+1)))
	}
	return total
}

// powers adds a·λ^b over the pairs from C_first on.
func (c coefficients) powers(first int, λ float64) float64 {
	return c.sum(first, func(b float64) float64 { return power(λ, b) })
}

func square(x float64) float64 { return float64(x * x) }

func sellmeier(c coefficients, λ float64) float64 {
	poles := c.sum(2, func(b float64) float64 { return square(λ) / (square(λ) - square(b)) })
	return math.Sqrt(1 + c.at(1) + poles)
}

func sellmeierOfSquares(c coefficients, λ float64) float64 {
	poles := c.sum(2, func(b float64) float64 { return square(λ) / (square(λ) - b) })
	return math.Sqrt(1 + c.at(1) + poles)
}

func polynomial(c coefficients, λ float64) float64 {
	return math.Sqrt(c.at(1) + c.powers(2, λ))
}

func twoPolesAndPolynomial(c coefficients, λ float64) float64 {
	pole := func(i int) float64 {
		return c.term(i, power(λ, c.at(i+1))/(square(λ)-power(c.at(i+2), c.at(i+3))))
	}
	return math.Sqrt(c.at(1) + pole(2) + pole(6) + c.powers(10, λ))
}

func cauchy(c coefficients, λ float64) float64 {
	return c.at(1) + c.powers(2, λ)
}

func gas(c coefficients, λ float64) float64 {
	return 1 + c.at(1) + c.sum(2, func(b float64) float64 { return 1 / (b - 1/square(λ)) })
}

func herzberger(c coefficients, λ float64) float64 {
	const poleSquared = 0.028 // µm²
	l := 1 / (square(λ) - poleSquared)
	return c.at(1) + c.term(2, l) + c.term(3, square(l)) + c.term(4, square(λ)) + c.term(5, power(λ, 4)) + c.term(6, power(λ, 6))
}

// retro gives (n² − 1)/(n² + 2).
func retro(c coefficients, λ float64) float64 {
	ratio := c.at(1) + c.term(2, square(λ)/(square(λ)-c.at(3))) + c.term(4, square(λ))
	return math.Sqrt((1 + ratio + ratio) / (1 - ratio))
}

func exotic(c coefficients, λ float64) float64 {
	offset := λ - c.at(5)
	return math.Sqrt(c.at(1) + c.term(2, 1/(square(λ)-c.at(3))) + c.term(4, offset/(square(offset)+c.at(6))))
}

// power is x^y, within some 1e-14. Each bit of y's whole part stands for a
// repeated square of x, and each bit of its fraction for a repeated square root.
func power(x, y float64) float64 {
	const maxExponent = 1 << 20
	if !(math.Abs(y) <= maxExponent) {
		return math.NaN()
	}
	whole, fraction := math.Modf(math.Abs(y))
	result := 1.0
	for bits, factor := int(whole), x; bits > 0; bits, factor = bits>>1, factor*factor {
		if bits&1 == 1 {
			result *= factor
		}
	}
	const fractionBits = 60 // further roots are 1
	root := x
	for i := 0; i < fractionBits && fraction > 0; i++ {
		root = math.Sqrt(root)
		fraction += fraction
		if fraction >= 1 {
			result *= root
			fraction--
		}
	}
	if y < 0 {
		return 1 / result
	}
	return float64(result)
}
