package code

import "slices"

// This is list scheduling. A processor looks only some tens of instructions ahead, and a kernel is mostly long chains that wait on
// themselves. So the code is put in the order in which a processor that looked further would start it.
//
//	a = fmul x x                  a = fmul x x
//	b = fmul a a            →     c = fmul y y
//	c = fmul y y                  b = fmul a a
const (
	lookAhead  = 160 // instructions
	issueWidth = 3   // instructions in a cycle
)

// latencies are in cycles, of no processor in particular. Other operations take one.
var latencies = func() map[*Op]int {
	of := map[*Op]int{
		AddTowardZero: 4, MulTowardZero: 4, Mul: 6, MulEven: 4, MulLow: 4, MulHigh: 4, MergeLows: 2, MergeHighs: 2,
		SignedToFloat: 4, UnsignedToFloat: 4, FloatToSigned: 4, WidenLow: 6, WidenHigh: 9, Narrow: 9,
		Permute: 4, Evens: 5, Odds: 5, EvenQuads: 3, OddQuads: 3, FirstLane: 3, Lookup: 24, Gather: 24, LookupQuads: 16, GatherQuads: 16,
	}
	for _, f := range []*FloatOps{Float32, Float64} {
		for _, op := range []*Op{f.Add, f.Sub, f.Mul, f.FMA, f.FNMA, f.Floor, f.Ceil, f.Trunc, f.RoundEven} {
			of[op] = 4
		}
		of[f.Div], of[f.Sqrt] = 12, 15
	}
	return of
}()

// task is an instruction of one region, with all that is under it.
type task struct {
	value   *Value
	needs   []*task
	readers int // that have yet to start
	started bool
	early   bool // it has passed an earlier task, which has yet to start
	ready   int  // the time of its result
}

// schedule lets pure values pass other instructions, while at most so many of their results wait.
func (f *Func) schedule(spareRegisters int) {
	owners := make([]*task, f.NumValues)
	f.Body.walk(func(v *Value) {
		if v.Body != nil {
			v.Body.Values = reordered(tasksOf(v.Body, owners), spareRegisters)
		}
	})
}

// tasksOf uses owners, by ID, to note which task gives each value.
func tasksOf(r *Region, owners []*task) (tasks []*task) {
	for _, v := range r.Values {
		t := &task{value: v}
		include := func(v *Value) {
			for _, arg := range v.Args {
				if arg == nil {
					continue
				}
				if other := owners[arg.ID]; other != nil && other != t && other.value.Region == r && !slices.Contains(t.needs, other) {
					t.needs = append(t.needs, other)
					other.readers++
				}
			}
			owners[v.ID] = t
		}
		(&Region{Values: []*Value{v}}).walk(func(inner *Value) {
			include(inner)
			if inner.Body != nil {
				for _, phi := range inner.Body.Phis {
					include(phi)
				}
			}
		})
		tasks = append(tasks, t)
	}
	return tasks
}

func reordered(tasks []*task, spareRegisters int) (order []*Value) {
	clock, waiting := 0, 0 // the clock counts places for an instruction
	for first := 0; first < len(tasks); {
		best, bestTime := tasks[first], tasks[first].startTime()
		for _, t := range tasks[first:min(first+lookAhead, len(tasks))] {
			if bestTime <= clock || t.isBarrier() {
				break
			}
			if time := t.startTime(); time < bestTime && t.mayPass() && waiting+t.growth() <= spareRegisters {
				best, bestTime = t, time
			}
		}
		if best.early = best != tasks[first]; best.early {
			waiting++
		}
		for _, need := range best.needs {
			if need.readers--; need.readers == 0 && need.early {
				need.early = false
				waiting--
			}
		}
		clock = max(clock, bestTime) + 1
		best.started, best.ready = true, clock+issueWidth*max(latencies[best.value.Op], 1)-1
		order = append(order, best.value)
		for ; first < len(tasks) && tasks[first].started; first++ {
			if tasks[first].early {
				tasks[first].early = false
				waiting--
			}
		}
	}
	return order
}

// isBarrier reports whether the task is long, or is likely to be: nothing gains by passing it.
func (t *task) isBarrier() bool {
	const short = 64
	body := t.value.Body
	return body != nil && t.value.Op != IfRarely && (body.IsLoop() || len(body.Values) > 2*short)
}

func (t *task) mayPass() bool {
	return !t.started && t.value.Op.kind == pure && !slices.ContainsFunc(t.needs, func(need *task) bool { return !need.started })
}

func (t *task) startTime() (time int) {
	for _, need := range t.needs {
		time = max(time, need.ready)
	}
	return time
}

// growth is how many more results wait if the task passes another.
func (t *task) growth() int {
	if slices.ContainsFunc(t.needs, func(need *task) bool { return need.early && need.readers == 1 }) {
		return 0
	}
	return 1
}
