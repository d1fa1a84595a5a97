package sphoton

import "math"

// exactPowersOfTen are those that a float64 holds.
var exactPowersOfTen = [...]float64{
	1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
}

// readDecimal is a shortcut to strconv.ParseFloat, for a plain number at the start of text. It
// gives the number's length, or 0 if it leaves the number to that function.
//
// The digits and the power of ten are exact as float64s, so their product or quotient is
// rounded once. Rounding that to a float32 is right too, unless it lies halfway between two.
func readDecimal(text []byte) (value float32, length int) {
	const (
		mostDigits        = 15
		lostBits, halfway = 1<<29 - 1, 1 << 28
	)
	if len(text) == 0 {
		return 0, 0
	}
	start := 0
	if text[0] == '-' {
		start = 1
	}
	digits, end := readDigits(0, text, start)
	count, exponent := end-start, 0
	if end < len(text) && text[end] == '.' {
		point := end + 1
		digits, end = readDigits(digits, text, point)
		count, exponent = count+end-point, point-end
	}
	if end < len(text) && (text[end] == 'e' || text[end] == 'E') {
		written, n := readExponent(text[end+1:])
		if n == 0 {
			return 0, 0
		}
		exponent, end = exponent+written, end+1+n
	}
	if count == 0 || count > mostDigits || max(exponent, -exponent) >= len(exactPowersOfTen) {
		return 0, 0
	}

	wide := float64(digits)
	if exponent < 0 {
		wide /= exactPowersOfTen[-exponent]
	} else {
		wide *= exactPowersOfTen[exponent]
	}
	if math.Float64bits(wide)&lostBits == halfway {
		return 0, 0
	}
	return math.Float32frombits(math.Float32bits(float32(wide)) | uint32(start)<<31), end
}

// readDigits appends the digits from text[i] on to those of n.
func readDigits(n int64, text []byte, i int) (number int64, end int) {
	for ; i < len(text) && text[i]-'0' <= 9; i++ {
		n = 10*n + int64(text[i]-'0')
	}
	return n, i
}

// readExponent takes a sign and two digits, as programs write them. Otherwise the length is 0.
func readExponent(text []byte) (exponent, length int) {
	const written = len("+00")
	n, end := readDigits(0, text, 1)
	switch {
	case end != written:
		return 0, 0
	case text[0] == '-':
		return -int(n), written
	case text[0] == '+':
		return int(n), written
	}
	return 0, 0
}
