package main

import (
	"math"
	"math/big"

	. "github.com/lockstep/lockstep/kmath/internal/exact"
)

// problem asks for the polynomial p that makes the largest |weight·(p(x) − value)| least.
type problem struct {
	lo, hi float64
	terms  int
	target func(x Number) (value, weight Number)
	// bits is the precision of the coefficient of each power.
	bits func(power int) uint
}

const (
	samples          = 160
	lawsonIterations = 30
)

type sample struct {
	value, weight Number
	powers        []Number // of x, to twice the degree
	emphasis      Number
}

// fit is Lawson's method: least squares, again and again, with each sample's
// emphasis multiplied by its last error, which tends to the minimax polynomial.
// The coefficients are then rounded one by one, and the rest fitted again to
// make up for each. It also gives the base-2 logarithm of the largest error.
func (p problem) fit() (coefficients []Number, errorBits float64) {
	points := p.sample()
	for range lawsonIterations {
		coefficients = leastSquares(points, p.terms, nil)
		for i, point := range points {
			points[i].emphasis = Mul(point.emphasis, point.errorOf(coefficients))
		}
	}
	for power := range p.terms {
		coefficients = leastSquares(points, p.terms, coefficients[:power])
		coefficients[power] = new(big.Float).SetPrec(p.bits(power)).Set(coefficients[power])
	}
	largest := 0.0
	for _, point := range points {
		largest = max(largest, Float(point.errorOf(coefficients)))
	}
	return coefficients, math.Log2(largest)
}

// sample takes Chebyshev's nodes, which crowd toward the ends as the error's peaks do.
func (p problem) sample() (points []sample) {
	for i := range samples {
		_, cos := Sincos(Mul(Pi(), Of((float64(i)+0.5)/samples)))
		x := Scale(Add(Add(Of(p.lo), Of(p.hi)), Mul(cos, Sub(Of(p.hi), Of(p.lo)))), -1)
		point := sample{powers: []Number{Of(1)}, emphasis: Of(1)}
		point.value, point.weight = p.target(x)
		for k := range 2 * p.terms {
			point.powers = append(point.powers, Mul(point.powers[k], x))
		}
		points = append(points, point)
	}
	return points
}

// remainder is the value less the terms that are known.
func (s sample) remainder(known []Number) Number {
	rest := s.value
	for power, c := range known {
		rest = Sub(rest, Mul(c, s.powers[power]))
	}
	return rest
}

func (s sample) errorOf(coefficients []Number) Number {
	return Abs(Mul(s.weight, s.remainder(coefficients)))
}

// leastSquares solves the normal equations for the coefficients after the known ones.
func leastSquares(points []sample, terms int, known []Number) []Number {
	moments, sums := make([]Number, 2*terms), make([]Number, terms)
	for k := range moments {
		moments[k], sums[k/2] = Of(0), Of(0)
	}
	for _, point := range points {
		weight := Mul(point.emphasis, Mul(point.weight, point.weight))
		weighted := Mul(weight, point.remainder(known))
		for k := range moments {
			moments[k] = Add(moments[k], Mul(weight, point.powers[k]))
		}
		for k := range sums {
			sums[k] = Add(sums[k], Mul(weighted, point.powers[k]))
		}
	}
	var rows [][]Number
	for i := len(known); i < terms; i++ {
		rows = append(rows, append(append([]Number{}, moments[i+len(known):i+terms]...), sums[i]))
	}
	return append(append([]Number{}, known...), solve(rows)...)
}

// solve is Gauss-Jordan elimination. Normal equations need no pivoting.
func solve(rows [][]Number) (solution []Number) {
	for i, pivot := range rows {
		for j, row := range rows {
			if j == i {
				continue
			}
			factor := Div(row[i], pivot[i])
			for k := range row {
				row[k] = Sub(row[k], Mul(factor, pivot[k]))
			}
		}
	}
	for i, row := range rows {
		solution = append(solution, Div(row[len(rows)], row[i]))
	}
	return solution
}
