package ranges

import (
	_ "embed"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/memory/hostmem"
)

//go:generate go tool lockstep-gen
//go:generate go run github.com/lockstep/lockstep/cmd/lockstep-ptx ranges.cu

//go:embed ranges.ptx
var ptx string

type words = backend.Buffer[uint32]

// These are written by hand, since a record's width is known only when they run, or they take many buffers.
// An item is a word of output, or for the product a tuple. Neighbouring threads
// take neighbouring items, eight times over, which a GPU needs to fill its memory bus.
var (
	dealing          = []backend.Option{backend.ItemsPerThread(8), backend.Grain(1 << 15), backend.QuickItems()}
	productKernel    = backend.NewKernel("range_product", ptx, productTwin, dealing...)
	pickKernel       = backend.NewKernel("range_pick", ptx, pickTwin, dealing...)
	joinKernel       = backend.NewKernel("range_join", ptx, joinTwin, dealing...)
	staticJoinKernel = backend.NewKernel("range_static_join", ptx, staticJoinTwin, dealing...)
)

type iotaArgs struct {
	Out   words
	First uint32
}

//lockstep:kernel
func rangeIota(i int, a *iotaArgs) { a.Out.Data()[i] = a.First + uint32(i) }

type enumerateArgs struct {
	OutIndex, Out, In words
	Start             uint32
}

// rangeEnumerate has an item for each word. The first of them also write the indices.
//
//lockstep:kernel
func rangeEnumerate(i int, a *enumerateArgs) {
	a.Out.Data()[i] = a.In.Data()[i]
	if i < a.OutIndex.Len() {
		a.OutIndex.Data()[i] = a.Start + uint32(i)
	}
}

type productArgs struct {
	Out     words
	Factors [6]Interval
	Count   uint32
}

// productTwin writes one factor at a time, over a tile that stays in the cache.
func productTwin(r backend.Range, a *productArgs) {
	const tile = 1024
	width := int(a.Count)
	for lo := r.Lo; lo < r.Hi; lo += tile {
		out := a.Out.Data()[lo*width : min(lo+tile, r.Hi)*width]
		period := 1 // tuples for which a factor keeps its value
		for j := width - 1; j >= 0; j-- {
			f := a.Factors[j]
			value := f.Lo + uint32(lo/period%int(f.Hi-f.Lo))
			left := period - lo%period // tuples before the value changes
			for i := j; i < len(out); i += width {
				out[i] = value
				left--
				if left == 0 {
					left = period
					value++
					if value == f.Hi {
						value = f.Lo
					}
				}
			}
			period *= int(f.Hi - f.Lo)
		}
	}
}

// pickArgs is for records of Words words.
type pickArgs struct {
	OutIndex, Out, In, Indices words
	// Fault is the complement of the first position whose index is out of range, or 0.
	Fault backend.Buffer[uint64]
	Words uint32
}

// records gives the records whose first word is in r.
func (a *pickArgs) records(r backend.Range) (lo, hi, width int) {
	width = int(a.Words)
	return (r.Lo + width - 1) / width, (r.Hi + width - 1) / width, width
}

func pickTwin(r backend.Range, a *pickArgs) {
	const photonWords = 16
	lo, hi, width := a.records(r)
	out, outIndex, in, indices := a.Out.Data(), a.OutIndex.Data(), a.In.Data(), a.Indices.Data()
	for i := lo; i < hi; i++ {
		from := int(indices[i]) * width
		switch {
		case from >= len(in):
			hostmem.AtomicMax(&a.Fault.Data()[0], ^uint64(i))
			continue
		case width == 1:
			out[i] = in[from]
		case width == photonWords: // moved without a call
			record := [photonWords]uint32(in[from:])
			*(*[photonWords]uint32)(out[i*photonWords:]) = record
		default:
			copy(out[i*width:][:width], in[from:])
		}
		if outIndex != nil {
			outIndex[i] = indices[i]
		}
	}
}

// The members that one launch takes.
const joinMembers, staticJoinMembers = 32, 4

type joinArgs struct {
	Out     words
	Members [joinMembers]words
	Count   uint32
}

type staticJoinArgs struct {
	Out     words
	Members [staticJoinMembers]words
}

func joinTwin(r backend.Range, a *joinArgs)             { concatenate(r, a.Out, a.Members[:a.Count]) }
func staticJoinTwin(r backend.Range, a *staticJoinArgs) { concatenate(r, a.Out, a.Members[:]) }

func concatenate(r backend.Range, dst words, members []words) {
	out, skip := dst.Data()[r.Lo:r.Hi], r.Lo
	for _, member := range members {
		skipped := min(skip, member.Len())
		copied := copy(out, member.Data()[skipped:])
		out = out[copied:]
		skip -= skipped
	}
}
