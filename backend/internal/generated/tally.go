package generated

import (
	"math"
	"unsafe"

	"github.com/lockstep/lockstep/internal/kernelabi"
	"github.com/lockstep/lockstep/internal/kernelabi/digits"
)

// tallyTarget adds a worker's terms to its private copy of a tally's words.
type tallyTarget struct {
	digits.Tally
	private *privateCopy
}

func (w *Worker) tallyFor(request kernelabi.Request) *tallyTarget {
	t := &w.targets[request.Handle()]
	if t.tally.private == nil {
		h := &w.Handles[request.Handle()]
		shape := *(*digits.Shape)(unsafe.Pointer(&w.run.Args[h.At+digits.CellsAt]))
		t.tally = tallyTarget{Tally: digits.NewTally(shape, unsafe.Slice((*int64)(h.Data), h.Bytes/8), 1<<wordShift(request))}
		t.tally.private = newPrivateCopy(t.tally.AddToWord)
		t.copies[ofWideWords] = t.tally.private
	}
	return &t.tally
}

// AddTerm adds to a tally. It takes the bits of a float32 or a float64, as the request says.
func (w *Worker) AddTerm(request kernelabi.Request, cell, bits uint64) {
	if t := w.tallyFor(request); request.IsWide() {
		t.add64(int(cell), bits)
	} else {
		t.add32(int(cell), uint32(bits))
	}
}

const infinity32, infinity64 = 0xFF << 23, 0x7FF << 52

func (t *tallyTarget) add32(cell int, bits uint32) {
	switch x := float64(math.Float32frombits(bits)); {
	case t.HasQuantum():
		t.private.add(cell, t.Quanta(x))
	case bits&infinity32 == infinity32:
		t.Add(cell, x)
	default:
		digit, amount := digits.Split32(bits)
		t.private.add(digit*t.Cells+cell, amount)
	}
}

func (t *tallyTarget) add64(cell int, bits uint64) {
	switch x := math.Float64frombits(bits); {
	case t.HasQuantum():
		t.private.add(cell, t.Quanta(x))
	case bits&infinity64 == infinity64:
		t.Add(cell, x)
	default:
		digit, low, high := digits.Split64(bits)
		t.private.add(digit*t.Cells+cell, low)
		t.private.add((digit+1)*t.Cells+cell, high)
	}
}

// addLanes32 is add32 for each lane, with the usual case written out so that it makes no call.
func (t *tallyTarget) addLanes32(e *kernelabi.Entry) {
	terms, private, cells, isExact := narrowOperands(e), t.private, t.Cells, !t.HasQuantum()
	for lanes := e.Lanes; lanes != 0; lanes &= lanes - 1 {
		lane := firstLane(lanes)
		cell, bits := int(e.Places[lane]), terms[lane]
		digit, amount := digits.Split32(bits)
		if !isExact || bits&infinity32 == infinity32 || !private.tryAdd(digit*cells+cell, amount) {
			t.add32(cell, bits)
		}
	}
}

func (t *tallyTarget) addLanes64(e *kernelabi.Entry) {
	for lanes := e.Lanes; lanes != 0; lanes &= lanes - 1 {
		lane := firstLane(lanes)
		t.add64(int(e.Places[lane]), e.Operands[lane])
	}
}

// addSums takes those of every lane, which have one cell. It first adds up such as it can without rounding.
func (t *tallyTarget) addSums(e *kernelabi.Entry) {
	cell, total := int(e.Places[0]), 0.0
	for lanes := e.Lanes; lanes != 0; lanes &= lanes - 1 {
		x := math.Float64frombits(e.Operands[firstLane(lanes)])
		if both := total + x; both-total == x && both-x == total {
			total = both
		} else {
			t.addSum(cell, x)
		}
	}
	t.addSum(cell, total)
}

// addSum may be given a cell that is out of range, but then only with a zero. A sum of float32 goes in as a few of those.
func (t *tallyTarget) addSum(cell int, x float64) {
	for x != 0 {
		if t.Form != digits.OfFloat32 {
			t.add64(cell, math.Float64bits(x))
			return
		}
		if digits.Infinities(x) != 0 {
			t.Add(cell, x)
			return
		}
		part := float32(min(max(x, -0x1p127), 0x1p127))
		t.add32(cell, math.Float32bits(part))
		x -= float64(part)
	}
}
