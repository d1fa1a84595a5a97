package generated

import (
	"math"
	"unsafe"

	"github.com/lockstep/lockstep/internal/kernelabi"
	"github.com/lockstep/lockstep/internal/kernelabi/digits"
)

// tallyTarget adds a worker's terms to its private copies of a tally.
//
// To split a term into digits takes several times as long as to add it to a float, and most such additions can be made exact. So the
// worker keeps a sum for each cell: a float64 for terms of float32, and for those of float64 a second, with the rounding errors of the
// first. Only what those cannot hold goes to the copy of the tally's words, as do the terms of a tally with a quantum.
type tallyTarget struct {
	digits.Tally
	words, sums *privateCopy
	sumsOfCell  int
}

func (w *Worker) tallyFor(request kernelabi.Request) *tallyTarget {
	target := &w.targets[request.Handle()]
	t := &target.tally
	if t.words != nil {
		return t
	}
	h := &w.Handles[request.Handle()]
	shape := *(*digits.Shape)(unsafe.Pointer(&w.run.Args[h.At+digits.CellsAt]))
	termBytes := 4
	if request.IsWide() {
		termBytes = 8
	}
	t.Tally, t.sumsOfCell = digits.NewTally(shape, unsafe.Slice((*int64)(h.Data), h.Bytes/8), termBytes), termBytes/4
	t.words = newPrivateCopy(len(t.Words), t.AddToWord)
	if !t.HasQuantum() {
		t.sums = newPrivateCopy(t.Cells*t.sumsOfCell, func(word int, bits int64) { t.AddSum(word>>(t.sumsOfCell-1), asFloat(bits), t.AddToWord) })
	}
	target.copies = [2]*privateCopy{t.words, t.sums}
	return t
}

func asFloat(word int64) float64 { return math.Float64frombits(uint64(word)) }
func asWord(x float64) int64     { return int64(math.Float64bits(x)) }

// AddTerm adds to a tally. It takes the bits of a float32 or a float64, as the request says.
func (w *Worker) AddTerm(request kernelabi.Request, cell, bits uint64) {
	if t := w.tallyFor(request); request.IsWide() {
		t.add(int(cell), math.Float64frombits(bits))
	} else {
		t.add(int(cell), float64(math.Float32frombits(uint32(bits))))
	}
}

// twoSum is Knuth's: it gives a sum, and exactly what that lacks. The second is a NaN if the first is not finite.
func twoSum(x, y float64) (sum, rest float64) {
	sum = x + y
	taken := sum - x
	return sum, (x - (sum - taken)) + (y - taken)
}

// isExactSum holds since to take the larger operand from a sum is exact. It is false if any is not finite.
func isExactSum(x, y, sum float64) bool { return sum-x == y && sum-y == x }

// add takes a term, or in a tally with no quantum an exact sum of some.
func (t *tallyTarget) add(cell int, x float64) {
	if t.HasQuantum() {
		t.words.add(cell, t.Quanta(x))
		return
	}
	held := t.sums.from(cell * t.sumsOfCell)
	if held == nil {
		t.AddSum(cell, x, t.AddToWord)
		return
	}
	for k := range t.sumsOfCell {
		sum, rest := twoSum(asFloat(held[k]), x)
		if math.IsNaN(rest) || math.IsInf(rest, 0) {
			break
		}
		held[k], x = asWord(sum), rest
	}
	if x != 0 {
		t.AddSum(cell, x, t.words.add)
	}
}

func (t *tallyTarget) addLanes32(e *kernelabi.Entry) {
	lanes := e.Lanes
	if !t.HasQuantum() {
		lanes = addToSums32(t.sums.pages, e)
	}
	for ; lanes != 0; lanes &= lanes - 1 {
		lane := firstLane(lanes)
		t.add(int(e.Places[lane]), float64(math.Float32frombits(narrowOperands(e)[lane])))
	}
}

func (t *tallyTarget) addLanes64(e *kernelabi.Entry) {
	lanes := e.Lanes
	if !t.HasQuantum() {
		lanes = addToSums64(t.sums.pages, e)
	}
	for ; lanes != 0; lanes &= lanes - 1 {
		lane := firstLane(lanes)
		t.add(int(e.Places[lane]), math.Float64frombits(e.Operands[lane]))
	}
}

// addToSums32 is the usual case of add, and gives the lanes that need more. It makes no call, so Go keeps its variables in registers.
func addToSums32(pages []*page, e *kernelabi.Entry) (left uint32) {
	for lanes := e.Lanes; lanes != 0; lanes &= lanes - 1 {
		lane := firstLane(lanes)
		word, x := e.Places[lane], float64(math.Float32frombits(narrowOperands(e)[lane]))
		if p := pages[word>>pageBits]; p != nil {
			held := &p[word%pageWords]
			if sum := asFloat(*held) + x; isExactSum(asFloat(*held), x, sum) {
				*held = asWord(sum)
				continue
			}
		}
		left |= 1 << lane
	}
	return left
}

func addToSums64(pages []*page, e *kernelabi.Entry) (left uint32) {
	for lanes := e.Lanes; lanes != 0; lanes &= lanes - 1 {
		lane := firstLane(lanes)
		word := 2 * e.Places[lane]
		if p := pages[word>>pageBits]; p != nil {
			high, low := &p[word&(pageWords-2)], &p[word&(pageWords-2)+1]
			sum, rest := twoSum(asFloat(*high), math.Float64frombits(e.Operands[lane]))
			if errors := asFloat(*low) + rest; isExactSum(asFloat(*low), rest, errors) {
				*high, *low = asWord(sum), asWord(errors)
				continue
			}
		}
		left |= 1 << lane
	}
	return left
}

// addSums takes those of every lane, which have one cell. That may be out of range, but then they are all zero.
// It first adds up such as it can without rounding.
func (t *tallyTarget) addSums(e *kernelabi.Entry) {
	cell, total := int(e.Places[0]), 0.0
	for lanes := e.Lanes; lanes != 0; lanes &= lanes - 1 {
		x := math.Float64frombits(e.Operands[firstLane(lanes)])
		if both := total + x; isExactSum(total, x, both) {
			total = both
		} else {
			t.add(cell, x)
		}
	}
	if total != 0 {
		t.add(cell, total)
	}
}
