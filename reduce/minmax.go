package reduce

import (
	"context"
	_ "embed"
	"math"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/memory/hostmem"
	"github.com/lockstep/lockstep/internal/memory/memview"
)

// MinMax gives the least and the greatest of x, as Go's min and max do: −0 is less
// than +0, and one NaN makes both NaN, with all bits set but the sign.
// An empty buffer is refused.
func MinMax[T Number](ctx context.Context, x backend.Buffer[T]) (least, greatest T, err error) {
	if x.Len() == 0 {
		return 0, 0, inputerr.Errorf("an empty buffer has no least or greatest value")
	}
	const mostForThread = 256
	args := minMaxArgs{X: numbersOf(x)}
	args.Order = orderOf(args.X)
	var extremes [2]uint64
	err = gather(ctx, x.Device(), x.Len(), extremes[:], func(ctx context.Context, zeros backend.Buffer[uint64]) error {
		args.Extremes = zeros
		return minMaxKernel.Run(ctx, x.Device(), x.Len(), args, spread(x.Device(), x.Len(), mostForThread))
	})
	if err != nil {
		return 0, 0, err
	}
	least, greatest = valueOf[T](args.Order, ^extremes[0]), valueOf[T](args.Order, extremes[1])
	if math.IsNaN(float64(least)) || math.IsNaN(float64(greatest)) {
		least = fromBits[T](args.Order.Mirror)
		greatest = least
	}
	return least, greatest, nil
}

// order turns the bits of a number into a key: an unsigned integer that sorts as
// the number does. The keys of NaNs lie beyond those of the infinities.
type order struct {
	Flip   uint64 // the sign bit, if there is one
	Mirror uint64 // the other bits of a float, which are flipped if it is negative
}

func orderOf(x numbers) order {
	sign := uint64(1) << (8*x.Size - 1)
	switch x.Class {
	case classSigned:
		return order{Flip: sign}
	case classFloat:
		return order{Flip: sign, Mirror: sign - 1}
	}
	return order{}
}

func valueOf[T Number](o order, key uint64) T {
	bits := key ^ o.Flip
	if bits&o.Flip != 0 {
		bits ^= o.Mirror
	}
	return fromBits[T](bits)
}

func fromBits[T Number](bits uint64) T { return *memview.View[T](&bits) }

type minMaxArgs struct {
	X     numbers
	Order order
	// Extremes is the complement of the least key, and the greatest key. So both start at 0, and only grow.
	Extremes backend.Buffer[uint64]
}

//go:embed minmax.ptx
var minMaxPTX string

var minMaxKernel = backend.NewKernel("reduce_minmax", minMaxPTX, minMaxTwin, folding...)

func minMaxTwin(r backend.Range, a *minMaxArgs) {
	switch a.X.Size {
	case 1:
		widenByRange[uint8](r, a, nil)
	case 2:
		widenByRange[uint16](r, a, nil)
	case 4:
		widenByRange(r, a, keyColumn32Twin)
	default:
		widenByRange(r, a, keyColumn64Twin)
	}
}

// widenByRange uses the vector code, if there is any for numbers of this size.
func widenByRange[U unsigned](r backend.Range, a *minMaxArgs, vectors *backend.Twin[keyColumnArgs[U]]) {
	if vectors == nil {
		r.Path = backend.Portable
	}
	strips, rest := stripsOf(valuesIn[U](&a.X, r), r.Path)
	columns := keyColumnArgs[U]{X: strips, Flip: U(a.Order.Flip), Mirror: U(a.Order.Mirror)}
	if len(strips) > 0 {
		columns.Found = make([]keyRange[U], r.Path.Lanes())
		vectors.Do(backend.Range{Hi: len(columns.Found), Path: r.Path}, &columns)
	}
	for _, keys := range append(columns.Found, rangeOfKeys(rest, columns.Flip, columns.Mirror)) {
		hostmem.AtomicMax(&a.Extremes.Data()[0], ^uint64(keys.Least))
		hostmem.AtomicMax(&a.Extremes.Data()[1], uint64(keys.Greatest))
	}
}

type keyRange[U unsigned] struct{ Least, Greatest U }

func (k keyRange[U]) widened(bits, flip, mirror U) keyRange[U] {
	key := bits ^ flip
	if bits&flip != 0 {
		key ^= mirror
	}
	return keyRange[U]{min(k.Least, key), max(k.Greatest, key)}
}

func rangeOfKeys[U unsigned](x []U, flip, mirror U) keyRange[U] {
	keys := keyRange[U]{Least: ^U(0)}
	for _, bits := range x {
		keys = keys.widened(bits, flip, mirror)
	}
	return keys
}

type keyColumnArgs[U unsigned] struct {
	X            [][stripLength]U
	Found        []keyRange[U] // one for each lane
	Flip, Mirror U
}

func keyColumn[U unsigned](i int, a *keyColumnArgs[U]) {
	keys := keyRange[U]{Least: ^U(0)}
	eachInColumn(a.X, i, len(a.Found), func(bits U) { keys = keys.widened(bits, a.Flip, a.Mirror) })
	a.Found[i] = keys
}

//lockstep:kernel cpu
func keyColumn32(i int, a *keyColumnArgs[uint32]) { keyColumn(i, a) }

//lockstep:kernel cpu
func keyColumn64(i int, a *keyColumnArgs[uint64]) { keyColumn(i, a) }
