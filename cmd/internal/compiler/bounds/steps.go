package bounds

import (
	"math"

	"github.com/lockstep/lockstep/internal/kernelabi/guard"
)

// step is a step of the guard, before it has a number. Only those that a requirement needs are written.
type step struct {
	stepKey
	// relies are requirements without which its interval would be wrong.
	relies []*step
}

type stepKey struct {
	op       guard.Op
	operands [3]*step
	numbers  [2]int64
	count    int // of the numbers
}

// steps makes each step once.
type steps struct {
	made         map[stepKey]*step
	requirements []*step
}

func (s *steps) make(key stepKey) *step {
	if s.made[key] == nil {
		s.made[key] = &step{stepKey: key}
	}
	return s.made[key]
}

func (s *steps) op(op guard.Op, operands ...*step) *step {
	key := stepKey{op: op}
	copy(key.operands[:], operands)
	return s.make(key)
}

func (s *steps) numbered(op guard.Op, number int64, operands ...*step) *step {
	key := stepKey{op: op, numbers: [2]int64{number}, count: 1}
	copy(key.operands[:], operands)
	return s.make(key)
}

func (s *steps) between(lo, hi int64) *step {
	return s.make(stepKey{op: guard.Between, numbers: [2]int64{lo, hi}, count: 2})
}

func (s *steps) argument(offset, bytes int64) *step {
	return s.make(stepKey{op: guard.Argument, numbers: [2]int64{offset, bytes}, count: 2})
}

// asWord is what x may be once it is cut to 32 bits, and read as signed.
func (s *steps) asWord(x *step) *step {
	word := s.between(math.MinInt32, math.MaxInt32)
	return s.op(guard.Within, x, word, word)
}

// asUnsigned is x, or if that may be negative all from 0 to most.
func (s *steps) asUnsigned(x *step, most int64) *step {
	return s.op(guard.Within, x, s.between(0, math.MaxInt64), s.between(0, most))
}

func (s *steps) require(requirement *step) { s.requirements = append(s.requirements, requirement) }

// program numbers the steps, each after its operands.
func (s *steps) program() (p guard.Program) {
	numbers, pending := map[*step]int{}, s.requirements
	var write func(*step) int
	write = func(x *step) int {
		if number, isWritten := numbers[x]; isWritten {
			return number
		}
		written := guard.Step{Op: x.op, Numbers: append([]int64(nil), x.numbers[:x.count]...)}
		for _, operand := range x.operands {
			if operand != nil {
				written.Operands = append(written.Operands, write(operand))
			}
		}
		numbers[x], p, pending = len(p), append(p, written), append(pending, x.relies...)
		return numbers[x]
	}
	for ; len(pending) > 0; pending = pending[1:] {
		write(pending[0])
	}
	return p
}
