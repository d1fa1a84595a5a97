package guard

// Evaluator runs one program again and again. It redoes only the steps that depend on an input
// which has changed, since a loop of short runs seldom changes more than a few. One goroutine at a time may use it.
type Evaluator struct {
	program Program
	results []interval
	// Each input, a step that reads the items or an argument, has a bit. If there are many, several share one.
	inputs    []int
	dependsOn []uint64
	// reciprocals are the steps that write one.
	reciprocals []int
	// held is how many of the first steps have held, for the inputs as they are in results.
	held int
}

// NewEvaluator has yet to run the program.
func NewEvaluator(p Program) *Evaluator {
	e := &Evaluator{program: p, results: make([]interval, len(p)), dependsOn: make([]uint64, len(p))}
	for k, step := range p {
		switch step.Op {
		case Items, Argument:
			e.dependsOn[k], e.inputs = 1<<(len(e.inputs)%64), append(e.inputs, k)
		case Reciprocal:
			e.reciprocals = append(e.reciprocals, k)
		}
		for _, earlier := range step.Operands {
			e.dependsOn[k] |= e.dependsOn[earlier]
		}
	}
	return e
}

// Holds reports whether the fast version may do items lo to hi-1. If so, it fills in the reciprocals among the arguments.
func (e *Evaluator) Holds(args []byte, lo, hi int) bool {
	changed := e.readInputs(args, lo, hi)
	first := 0
	if changed == 0 {
		first = e.held
	}
	for k := first; k < len(e.program); k++ {
		if (k >= e.held || e.dependsOn[k]&changed != 0) && !e.redo(k) {
			e.held = k
			return false
		}
	}
	e.held = len(e.program)
	for _, k := range e.reciprocals {
		step := &e.program[k]
		if divisor := e.results[step.Operands[0]]; !divisor.isEmpty() {
			writeReciprocal(args[step.Numbers[0]:], uint64(divisor.lo))
		}
	}
	return true
}

func (e *Evaluator) readInputs(args []byte, lo, hi int) (changed uint64) {
	for _, k := range e.inputs {
		value := interval{int64(lo), int64(hi - 1)}
		if numbers := e.program[k].Numbers; len(numbers) > 0 {
			value = point(readSigned(args[numbers[0]:][:numbers[1]]))
		}
		if value != e.results[k] {
			e.results[k], changed = value, changed|e.dependsOn[k]
		}
	}
	return changed
}

// redo reports whether the step holds.
func (e *Evaluator) redo(k int) bool {
	step := &e.program[k]
	var operands [3]interval
	isReached := true
	for i, earlier := range step.Operands {
		operands[i] = e.results[earlier]
		isReached = isReached && !operands[i].isEmpty()
	}
	result, holds := empty, true
	switch x, y := operands[0], operands[1]; step.Op {
	case Items, Argument:
		return true
	case Union:
		result = union(x, y)
	case Subset:
		holds = x.isWithin(y)
	case Inside:
		holds = !isReached || x.lo >= 0 && x.hi < y.lo
	case Never:
		holds = x.isEmpty()
	case Reciprocal:
		holds = !isReached || x.lo == x.hi && x.isWithin(interval{1, MaxSmall})
	default:
		if isReached {
			result = step.compute(x, y, operands[2])
		}
	}
	e.results[k] = result
	return holds
}
