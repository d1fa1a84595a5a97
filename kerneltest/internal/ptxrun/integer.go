package ptxrun

import (
	"cmp"
	"math/bits"
)

func integerFunction(verb string, t scalar) function {
	order := func(x, y uint64) int {
		if t.kind == 's' {
			return cmp.Compare(t.signed(x), t.signed(y))
		}
		return cmp.Compare(t.unsigned(x), t.unsigned(y))
	}
	// A shift's count is 32 bits wide, and clamped to the width.
	count := func(y uint64) uint32 { return min(uint32(y), uint32(t.bits)) }
	return map[string]function{
		"and":      func(x, y, _ uint64) uint64 { return x & y },
		"or":       func(x, y, _ uint64) uint64 { return x | y },
		"xor":      func(x, y, _ uint64) uint64 { return x ^ y },
		"not":      func(x, _, _ uint64) uint64 { return ^x },
		"add":      func(x, y, _ uint64) uint64 { return x + y },
		"sub":      func(x, y, _ uint64) uint64 { return x - y },
		"mul.lo":   func(x, y, _ uint64) uint64 { return x * y },
		"mad.lo":   func(x, y, z uint64) uint64 { return x*y + z },
		"mul.wide": func(x, y, _ uint64) uint64 { return t.extended(x) * t.extended(y) },
		"mad.wide": func(x, y, z uint64) uint64 { return t.extended(x)*t.extended(y) + z },
		"mul.hi":   func(x, y, _ uint64) uint64 { return highProduct(t, x, y) },
		"div":      func(x, y, _ uint64) uint64 { return quotient(t, x, y) },
		"rem":      func(x, y, _ uint64) uint64 { return x - quotient(t, x, y)*y },
		"min":      func(x, y, _ uint64) uint64 { return [2]uint64{y, x}[truth(order(x, y) < 0)] },
		"max":      func(x, y, _ uint64) uint64 { return [2]uint64{y, x}[truth(order(x, y) > 0)] },
		"shl":      func(x, y, _ uint64) uint64 { return x << count(y) },
		"shr":      func(x, y, _ uint64) uint64 { return shiftRight(t, x, count(y)) },
		"brev":     func(x, _, _ uint64) uint64 { return bits.Reverse64(x) >> (64 - t.bits) },
		"popc":     func(x, _, _ uint64) uint64 { return uint64(bits.OnesCount64(t.unsigned(x))) },
		"clz":      func(x, _, _ uint64) uint64 { return uint64(t.bits - bits.Len64(t.unsigned(x))) },
		"setp.eq":  func(x, y, _ uint64) uint64 { return truth(order(x, y) == 0) },
		"setp.ne":  func(x, y, _ uint64) uint64 { return truth(order(x, y) != 0) },
		"setp.lt":  func(x, y, _ uint64) uint64 { return truth(order(x, y) < 0) },
		"setp.gt":  func(x, y, _ uint64) uint64 { return truth(order(x, y) > 0) },
		"setp.ge":  func(x, y, _ uint64) uint64 { return truth(order(x, y) >= 0) },
	}[verb]
}

func highProduct(t scalar, x, y uint64) uint64 {
	if t.bits < 64 {
		return t.extended(x) * t.extended(y) >> t.bits
	}
	high, _ := bits.Mul64(x, y)
	return high
}

// quotient is junk where the manual gives none.
func quotient(t scalar, x, y uint64) uint64 {
	switch {
	case t.unsigned(y) == 0 || t.kind == 's' && t.signed(y) == -1 && t.unsigned(x) == 1<<(t.bits-1):
		return junk
	case t.kind == 's':
		return uint64(t.signed(x) / t.signed(y))
	}
	return t.unsigned(x) / t.unsigned(y)
}

func shiftRight(t scalar, x uint64, count uint32) uint64 {
	if t.kind == 's' {
		return uint64(t.signed(x) >> count)
	}
	return t.unsigned(x) >> count
}
