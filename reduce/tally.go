package reduce

import (
	"context"
	"fmt"
	"io"
	"math"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/backstage"
	"github.com/lockstep/lockstep/internal/inputerr"
	tallydigits "github.com/lockstep/lockstep/internal/kernelabi/digits"
	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/internal/queued"
)

// Tally is a row of cells that any item of a kernel may add to. Each cell holds the exact sum of its
// terms, of which there may be 2^50. So the order of the items, and how they are split into runs, cannot matter.
//
// Like a backend.Buffer it is a small value that refers to a device's memory, and goes among a kernel's arguments.
// A cell takes 168 bytes for float32 and 552 for float64, or 16 with a [Quantum].
//
// After a run that adds to it has failed, a tally refuses every call but Clear, Len and Close. So a retry cannot count anything twice.
type Tally[T Float] struct {
	// Generated code knows these fields by their places.
	words backend.Buffer[int64]
	shape tallydigits.Shape
	limit T
}

// TallyOption is for NewTally.
type TallyOption struct{ quantum *quantum }

type quantum struct{ unit, limit float64 }

// Quantum makes a tally small, for a large mesh. Each term is first rounded to the nearest multiple of unit, with ties to
// even, so smaller terms vanish. The unit is a power of two. A term that is NaN, or larger in size than limit, fails its item.
// The limit is at most 2^50 units. The sums of the rounded terms are exact.
func Quantum(unit, limit float64) TallyOption { return TallyOption{&quantum{unit, limit}} }

// mostTermBits says how many terms a cell can take, and how many units a term can have.
const mostTermBits = 50

func (o quantum) check() error {
	switch fraction, _ := math.Frexp(o.unit); {
	case fraction != 0.5:
		return inputerr.Errorf("the unit of its Quantum, %v, is not a power of two, such as 0x1p-30", o.unit)
	case !(o.limit > 0) || math.IsInf(o.limit, 0):
		return inputerr.Errorf("the limit of its Quantum, %v, is not a positive, finite number", o.limit)
	case o.limit <= o.unit/2:
		return inputerr.Errorf("the limit of its Quantum, %v, is at most half its unit, %v, so every term would vanish: the unit comes first", o.limit, o.unit)
	case o.limit/o.unit > 1<<mostTermBits:
		return inputerr.Errorf("the limit of its Quantum, %v, is more than 2^%d units of %v: take a larger unit", o.limit, mostTermBits, o.unit)
	}
	return nil
}

// NewTally returns so many cells on dev, all zero. The label names the tally in errors.
func NewTally[T Float](dev backend.Device, label string, cells int, opts ...TallyOption) (Tally[T], error) {
	s, err := newTallyState(dev, label, cells, memview.Size[T](), opts)
	if err != nil {
		return Tally[T]{}, err
	}
	limit := T(s.quantum.limit)
	if float64(limit) > s.quantum.limit { // a float32 has been rounded up
		limit = T(math.Nextafter32(float32(limit), 0))
	}
	return Tally[T]{s.words, s.Shape, limit}, nil
}

// Len is the number of cells. A kernel may call it.
func (t Tally[T]) Len() int { return t.shape.Cells }

// Add adds x to a cell. It is for a kernel that has t among its arguments. A cell that is out of range fails the item.
func (t Tally[T]) Add(cell int, x T) {
	switch words := t.words.Data(); { // this is for cpu:source: the compiler has its own
	case cell < 0 || cell >= t.shape.Cells:
		panic(tallydigits.BadCell)
	case words == nil:
		panic("Add is for a kernel that has the tally among its arguments")
	case t.shape.HasQuantum() && !(math.Abs(float64(x)) <= float64(t.limit)):
		panic(tallydigits.BadTerm)
	default:
		onHost := tallydigits.NewTally(t.shape, words, memview.Size[T]())
		onHost.Add(cell, float64(x))
	}
}

// Sums gives each cell as Sum would give its terms: rounded once, with the same rules for NaN, the infinities and zero.
func (t Tally[T]) Sums(ctx context.Context) (sums []float64, err error) {
	err = useTally(queued.Waiting(ctx), t.words, func(s *tallyState) (err error) {
		sums, err = s.sums(ctx)
		return err
	})
	return sums, err
}

// DrainInto leaves the Sums in dst, which has an element for each cell and is on the same device. It then clears the tally.
// It can be queued, so a loop can use its own sums with no wait.
func (t Tally[T]) DrainInto(ctx context.Context, dst backend.Buffer[float64]) error {
	return useTally(ctx, t.words, func(s *tallyState) error { return drainInto(ctx, s, dst, roundArgs{Sums: dst}) })
}

// Drain32Into is DrainInto for a buffer of float32. Each exact sum is rounded once, straight to that type.
func (t Tally[T]) Drain32Into(ctx context.Context, dst backend.Buffer[float32]) error {
	return useTally(ctx, t.words, func(s *tallyState) error { return drainInto(ctx, s, dst, roundArgs{Narrow: dst}) })
}

// Save writes the cells unrounded, in a form that every later release will read.
// The bytes depend only on the exact sums and on the shape: T, the number of cells and the Quantum.
func (t Tally[T]) Save(ctx context.Context, w io.Writer) error {
	return useTally(queued.Waiting(ctx), t.words, func(s *tallyState) error { return s.save(ctx, w) })
}

// Merge adds a tally that Save wrote, on any device. It reads r to its end, so each saved tally needs a reader of its own.
// It changes nothing if the input is damaged or of another shape, or if a sum would be more than 2^50 terms can reach.
func (t Tally[T]) Merge(ctx context.Context, r io.Reader) error {
	s, err := tallyOf(t.words)
	if err != nil {
		return err
	}
	ctx = queued.Waiting(ctx)
	if err := backstage.Admit(ctx, t.words, nil); err != nil {
		return s.wrap(err)
	}
	cells, err := s.readCells(r) // before its turn, so that a slow reader holds up no run
	if err != nil {
		return s.wrap(err)
	}
	return useTally(ctx, t.words, func(s *tallyState) error { return s.merge(ctx, cells) })
}

// Clear makes every cell zero. It can be queued.
func (t Tally[T]) Clear(ctx context.Context) error {
	return holdTally(ctx, t.words, func(s *tallyState) error { return s.clear(ctx) })
}

// Close frees the memory once running calls are done with it. Closing twice is harmless.
func (t Tally[T]) Close() error {
	if s, isSet := backstage.CollectorOf(t.words).(*tallyState); isSet && s.turns.hold(context.Background()) == nil {
		defer s.turns.release()
	}
	return t.words.Close()
}

func newTallyState(dev backend.Device, label string, cells, termBytes int, opts []TallyOption) (*tallyState, error) {
	s := &tallyState{label: label, termBytes: termBytes, Shape: tallydigits.Shape{Cells: cells}}
	s.form = s.FormFor(termBytes)
	for _, o := range opts {
		if o.quantum == nil {
			continue
		}
		if err := o.quantum.check(); err != nil {
			return nil, s.wrap(err)
		}
		s.setQuantum(*o.quantum)
	}
	switch {
	case cells < 0:
		return nil, s.wrap(inputerr.Errorf("its number of cells, %d, is negative", cells))
	case cells > math.MaxInt/8/s.planes():
		return nil, s.wrap(fmt.Errorf("%w: %d cells of %d bytes", backend.ErrOverflow, cells, 8*s.planes()))
	}
	var err error
	if s.words, err = backend.Alloc[int64](dev, label, cells*s.planes()); err != nil {
		return nil, err
	}
	backstage.SetCollector(s.words, s)
	return s, nil
}

// setQuantum gives the reciprocal of the unit as two factors, since it may be beyond the range of one.
func (s *tallyState) setQuantum(q quantum) {
	_, exponent := math.Frexp(q.unit)
	s.quantum, s.form = q, tallydigits.OfQuantum
	s.form.UnitExponent = exponent - 1
	half := s.form.UnitExponent / 2
	s.Scales = [2]float64{math.Ldexp(1, -half), math.Ldexp(1, half-s.form.UnitExponent)}
}
