// Package guard decides, before a run, whether the fast version of a kernel may do it.
//
// That version lacks some checks, and takes some integers to fit in 32 bits. Its guard is a short program, which
// the compiler writes. It works out by interval arithmetic what those values can be for the run's items and
// arguments. It may say no to a run that would have been safe, but never yes to one that is not.
//
//	0 items                   the check of X[i+1], as a guard
//	1 between 1 1
//	2 add #0 #1
//	3 argument 8 8            the length of X
//	4 inside #2 #3
package guard

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"strconv"
	"strings"
)

// Op is what a step does. Its operands x, y and z are earlier steps, and a and b are numbers.
type Op string

// The steps that give an interval. It is empty if an operand is, but for Union.
const (
	Items    Op = "items"
	Between  Op = "between"  // a and b
	Argument Op = "argument" // the signed number of b bytes at offset a

	Add Op = "add"
	Sub Op = "sub"
	Mul Op = "mul"
	Div Op = "div"
	Rem Op = "rem"
	Min Op = "min"
	Max Op = "max"
	And Op = "and"
	Or  Op = "or"
	Shr Op = "shr"
	// Within is x if that lies within y, and else z. It is for a number that wraps, or is read as unsigned.
	Within Op = "within"

	Union         Op = "union"
	Intersect     Op = "intersect"
	AtMost        Op = "atmost"  // x, where it is at most y − a
	AtLeast       Op = "atleast" // x, where it is at least y + a
	AtMostU       Op = "atmostu" // those two, for unsigned numbers
	AtLeastU      Op = "atleastu"
	Except        Op = "except"        // x, where it is not y
	WithQuotient  Op = "withquotient"  // x, where x/y is in z
	WithRemainder Op = "withremainder" // x, where x%y is in z
	Given         Op = "given"         // x; it only serves to be empty if y is
)

// The steps that require something.
const (
	Subset Op = "subset" // x of y
	Inside Op = "inside" // x is an index for any length in y
	Never  Op = "never"  // x is empty
	// Reciprocal requires a divisor x from 1 to MaxSmall, and writes its multiplier and shift at offset a of the arguments.
	Reciprocal Op = "reciprocal"
)

// MaxSmall bounds the size of a small integer. It is short of 2^31, so that the compiler can add constants.
const MaxSmall = 1<<31 - 1<<28

// ReciprocalBytes is the size of a multiplier m and a shift s, of 32 bits each.
// For any n from 0 to 2^31 − 1, n/divisor is the high word of 2n·m, shifted right by s.
const ReciprocalBytes = 8

// Step is one line of a program.
type Step struct {
	Op       Op
	Operands []int
	Numbers  []int64
}

// Program is a guard.
type Program []Step

func (s *Step) compute(x, y, z interval) interval {
	switch s.Op {
	case Between:
		return interval{s.Numbers[0], s.Numbers[1]}
	case Add:
		return add(x, y)
	case Sub:
		return sub(x, y)
	case Mul:
		return mul(x, y)
	case Div:
		return div(x, y)
	case Rem:
		return rem(x, y)
	case Min:
		return interval{min(x.lo, y.lo), min(x.hi, y.hi)}
	case Max:
		return interval{max(x.lo, y.lo), max(x.hi, y.hi)}
	case And:
		return and(x, y)
	case Or:
		return or(x, y)
	case Shr:
		return shr(x, y)
	case Within:
		if x.isWithin(y) {
			return x
		}
		return z
	case Intersect:
		return intersect(x, y)
	case AtMost:
		return atMost(x, y, s.Numbers[0])
	case AtLeast:
		return atLeast(x, y, s.Numbers[0])
	case AtMostU:
		if y.lo < 0 {
			return x
		}
		return atMost(interval{max(x.lo, 0), x.hi}, y, s.Numbers[0])
	case AtLeastU:
		if x.lo < 0 || y.lo < 0 {
			return x
		}
		return atLeast(x, y, s.Numbers[0])
	case Except:
		return except(x, y)
	case WithQuotient:
		return withQuotient(x, y, z)
	case WithRemainder:
		return withRemainder(x, y, z)
	case Given:
		return x
	}
	return anything
}

func readSigned(cell []byte) int64 {
	var word [8]byte
	copy(word[8-len(cell):], cell)
	return int64(binary.LittleEndian.Uint64(word[:])) >> (64 - 8*len(cell))
}

// writeReciprocal is Granlund and Montgomery's method. A dividend of 31 bits lets the multiplier fit in 32.
func writeReciprocal(to []byte, d uint64) {
	shift := bits.Len64(d - 1)
	binary.LittleEndian.PutUint32(to, uint32((1<<(31+shift)+d-1)/d))
	binary.LittleEndian.PutUint32(to[4:], uint32(shift))
}

// Divisor is the number whose reciprocal starts those bytes, or 0 if they are zeros. A guard writes none for a
// division that no item reaches, and the bytes may then be those of an earlier call.
// It is 2^(31+s)/m, rounded up: m was rounded up too, by less than would make a whole one here.
func Divisor(reciprocal []byte) int {
	multiplier, shift := uint64(binary.LittleEndian.Uint32(reciprocal)), binary.LittleEndian.Uint32(reciprocal[4:])
	if multiplier == 0 {
		return 0
	}
	return int((1<<(31+shift) + multiplier - 1) / multiplier)
}

// String has a line for each step, after its number.
func (p Program) String() string {
	var text strings.Builder
	for k, step := range p {
		fmt.Fprint(&text, k, " ", step.Op)
		for _, operand := range step.Operands {
			fmt.Fprint(&text, " #", operand)
		}
		for _, n := range step.Numbers {
			fmt.Fprint(&text, " ", n)
		}
		text.WriteString("\n")
	}
	return text.String()
}

// ParseOrNever reads what String wrote. Of any other text it makes a guard that never holds, which is safe.
func ParseOrNever(text string) (p Program) {
	never := Program{{Op: Items}, {Op: Never, Operands: []int{0}}}
	for line := range strings.Lines(strings.TrimSpace(text)) {
		words := strings.Fields(line)
		if len(words) < 2 {
			return never
		}
		step := Step{Op: Op(words[1])}
		for _, word := range words[2:] {
			digits, isOperand := strings.CutPrefix(word, "#")
			n, err := strconv.ParseInt(digits, 10, 64)
			switch {
			case err != nil:
				return never
			case isOperand:
				step.Operands = append(step.Operands, int(n))
			default:
				step.Numbers = append(step.Numbers, n)
			}
		}
		p = append(p, step)
	}
	return p
}
