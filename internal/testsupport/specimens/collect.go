package specimens

import (
	"sync/atomic"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/reduce"
)

// TermArgs has each item add one of the Terms, which repeat, to the cell at the same place of Cells, or to Cell.
type TermArgs[T reduce.Float] struct {
	Tally       reduce.Tally[T]
	Terms       backend.Buffer[T]
	Cells       backend.Buffer[int]
	Cell, Times int
}

func (a *TermArgs[T]) scatter(i int) {
	k := i % a.Terms.Len()
	for range a.Times {
		a.Tally.Add(a.Cells.Data()[k], a.Terms.Data()[k])
	}
}

// Scatter32 adds its term so many Times to a cell that comes from data.
//
//lockstep:kernel
func Scatter32(i int, a *TermArgs[float32]) { a.scatter(i) }

// Scatter64 is Scatter32 for float64.
//
//lockstep:kernel
func Scatter64(i int, a *TermArgs[float64]) { a.scatter(i) }

// Total32 adds its term once to the one Cell.
//
//lockstep:kernel
func Total32(i int, a *TermArgs[float32]) { a.Tally.Add(a.Cell, a.Terms.Data()[i%a.Terms.Len()]) }

// Total64 is Total32 for float64.
//
//lockstep:kernel
func Total64(i int, a *TermArgs[float64]) { a.Tally.Add(a.Cell, a.Terms.Data()[i%a.Terms.Len()]) }

// PairArgs has two tallies.
type PairArgs struct{ First, Second reduce.Tally[float32] }

// AddToBoth adds 1 to the first cell of each.
//
//lockstep:kernel
func AddToBoth(_ int, a *PairArgs) {
	a.First.Add(0, 1)
	a.Second.Add(0, 1)
}

// MomentArgs has a tally of 12 cells.
type MomentArgs struct {
	X      backend.Buffer[float64]
	Powers reduce.Tally[float64]
}

// Moments adds to more fixed cells than a GPU has columns for.
//
//lockstep:kernel
func Moments(i int, a *MomentArgs) {
	power := 1.0
	for k := range 12 {
		a.Powers.Add(k, power)
		power *= a.X.Data()[i]
	}
}

// Mark says which item made it, and in which of its calls.
type Mark struct {
	Item      int
	Call, Tag int32
}

// EmitArgs has one item in Every append as many marks as Counts says, whose numbers repeat. The item FailAt then fails.
type EmitArgs struct {
	Marks         reduce.List[Mark]
	Bytes         reduce.List[[3]uint8]
	Counts        backend.Buffer[int32]
	Every, FailAt int
	Tag           int32
}

// Emit also appends to Bytes for each even call.
//
//lockstep:kernel
func Emit(i int, a *EmitArgs) {
	if i%a.Every == 0 {
		for call := range a.Counts.Data()[i/a.Every%a.Counts.Len()] {
			a.Marks.Append(Mark{i, call, a.Tag})
			if call%2 == 0 {
				a.Bytes.Append([3]uint8{uint8(i), uint8(i >> 8), uint8(call)})
			}
		}
	}
	if i == a.FailAt {
		panic("it was to fail")
	}
}

// Row is too large for its copy to be written out.
type Row [100]float64

// RelayArgs has a list to read, and two to append to. View may be anything.
type RelayArgs struct {
	From, To reduce.List[Mark]
	Rows     reduce.List[Row]
	View     backend.Buffer[Mark]
	Weights  reduce.Tally[float32]
}

// Relay raises the Tag of each mark, and passes on those of odd items.
//
//lockstep:kernel
func Relay(i int, a *RelayArgs) {
	marks := a.From.Data()
	if i >= len(marks) {
		return
	}
	marks[i].Tag++
	if marks[i].Item%2 == 1 {
		a.To.Append(marks[i])
		var row Row
		row[i%len(row)] = float64(marks[i].Item)
		a.Rows.Append(row)
		a.Weights.Add(0, 1)
	}
}

// Reread appends to the list that it reads.
//
//lockstep:kernel
func Reread(i int, a *RelayArgs) { a.To.Append(Mark{Item: i + len(a.To.Data())}) }

// ExtremeArgs has each item offer its value to the first element of Least and of Greatest, and to the one that Cells says.
type ExtremeArgs[T reduce.WideNumber] struct {
	Values, Least, Greatest backend.Buffer[T]
	Cells                   backend.Buffer[int]
}

func (a *ExtremeArgs[T]) offer(i int) {
	for _, cell := range [2]int{0, a.Cells.Data()[i]} {
		reduce.AtomicMin(&a.Least.Data()[cell], a.Values.Data()[i])
		reduce.AtomicMax(&a.Greatest.Data()[cell], a.Values.Data()[i])
	}
}

// AllExtremeArgs has those for each kind of number.
type AllExtremeArgs struct {
	Int32   ExtremeArgs[int32]
	Uint32  ExtremeArgs[uint32]
	Int     ExtremeArgs[int]
	Uint64  ExtremeArgs[uint64]
	Float32 ExtremeArgs[float32]
	Float64 ExtremeArgs[float64]
}

// Extremes offers each kind.
//
//lockstep:kernel
func Extremes(i int, a *AllExtremeArgs) {
	a.Int32.offer(i)
	a.Uint32.offer(i)
	a.Int.offer(i)
	a.Uint64.offer(i)
	a.Float32.offer(i)
	a.Float64.offer(i)
}

// ReadBackArgs has an element for each item. Alias may overlap Sums.
type ReadBackArgs struct{ Sums, Alias, Own, Out backend.Buffer[uint64] }

// ReadBack reads what it has itself added atomically: through the same buffer, and through another.
//
//lockstep:kernel
func ReadBack(i int, a *ReadBackArgs) {
	atomic.AddUint64(&a.Own.Data()[i], 3)
	atomic.AddUint64(&a.Sums.Data()[i], 40)
	a.Out.Data()[i] = a.Own.Data()[i] + a.Alias.Data()[i]
}

// NearestArgs has a count for each of the Points.
type NearestArgs struct{ Points, Counts backend.Buffer[uint32] }

// Nearest counts the item's number at the point that is nearest to it. A GPU copies the points to shared memory, if they fit.
//
//lockstep:kernel
func Nearest(i int, a *NearestArgs) {
	nearest, least := 0, ^uint32(0)
	for k, point := range a.Points.Data() {
		if distance := max(point, uint32(i)) - min(point, uint32(i)); distance < least {
			nearest, least = k, distance
		}
	}
	atomic.AddUint32(&a.Counts.Data()[nearest], 1)
}
