package exact

import (
	"math/big"
	"sync"
)

// From stirlingFrom on, stirlingTerms of Stirling's series give 190 bits.
const stirlingFrom, stirlingTerms = 64, 26

// bernoulli is the Bernoulli numbers, by the algorithm of Akiyama and Tanigawa.
var bernoulli = sync.OnceValue(func() (numbers []Number) {
	var row []*big.Rat
	for m := range int64(2*stirlingTerms + 1) {
		row = append(row, big.NewRat(1, m+1))
		for j := m; j >= 1; j-- {
			row[j-1].Sub(row[j-1], row[j])
			row[j-1].Mul(row[j-1], big.NewRat(j, 1))
		}
		numbers = append(numbers, fresh().SetRat(row[0]))
	}
	return numbers
})

// Lgamma is ln |Γ(x)|. Its absolute error is below 2^-160 where the result is small.
func Lgamma(x Number) Number {
	if x.Sign() < 0 {
		sin, _ := Sincos(Mul(Pi(), Sub(x, fresh().SetInt(nearestInteger(x)))))
		return Sub(Log(Div(Pi(), Abs(Mul(x, sin)))), Lgamma(Neg(x)))
	}
	if x.Cmp(one) == 0 || x.Cmp(Of(2)) == 0 {
		return Of(0)
	}
	factors := one
	for ; Float(x) < stirlingFrom; x = Add(x, one) {
		factors = Mul(factors, x)
	}
	sum := Add(Sub(Mul(Sub(x, Of(0.5)), Log(x)), x), Scale(Log(Scale(Pi(), 1)), -1))
	power := x
	for n := 2; n <= 2*stirlingTerms; n += 2 {
		sum = Add(sum, Div(bernoulli()[n], Mul(Of(float64(n*(n-1))), power)))
		power = Mul(power, Mul(x, x))
	}
	return Sub(sum, Log(factors))
}
