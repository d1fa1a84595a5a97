package ranges

import (
	_ "embed"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/memory/hostmem"
)

//go:generate go run github.com/lockstep/lockstep/cmd/lockstep-ptx ranges.cu

//go:embed ranges.ptx
var ptx string

type words = backend.Buffer[uint32]

// An item is a word of output, or for the product a tuple. Neighbouring threads
// take neighbouring items, eight times over, which a GPU needs to fill its memory bus.
var (
	dealing          = []backend.Option{backend.ItemsPerThread(8), backend.Grain(1 << 15), backend.QuickItems()}
	singleKernel     = backend.NewKernel("range_single", ptx, singleTwin, dealing...)
	pointerKernel    = backend.NewKernel("range_pointer", ptx, subrangeTwin, dealing...)
	iotaKernel       = backend.NewKernel("range_iota", ptx, iotaTwin, dealing...)
	productKernel    = backend.NewKernel("range_product", ptx, productTwin, dealing...)
	enumerateKernel  = backend.NewKernel("range_enumerate", ptx, enumerateTwin, dealing...)
	pickKernel       = backend.NewKernel("range_pick", ptx, pickTwin, dealing...)
	joinKernel       = backend.NewKernel("range_join", ptx, joinTwin, dealing...)
	staticJoinKernel = backend.NewKernel("range_static_join", ptx, staticJoinTwin, dealing...)
	subrangeKernel   = backend.NewKernel("range_subrange", ptx, subrangeTwin, dealing...)
)

type singleArgs struct {
	Out   words
	Value [256]uint32
}

func singleTwin(r backend.Range, a *singleArgs) { copy(a.Out.Data()[r.Lo:r.Hi], a.Value[r.Lo:]) }

type iotaArgs struct {
	Out   words
	First uint32
}

func iotaTwin(r backend.Range, a *iotaArgs) {
	out, next := a.Out.Data()[r.Lo:r.Hi], a.First+uint32(r.Lo)
	for ; len(out) >= 4; out, next = out[4:], next+4 {
		out[0], out[1], out[2], out[3] = next, next+1, next+2, next+3
	}
	for i := range out {
		out[i] = next + uint32(i)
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

// indexedArgs serves enumerate and pick, on records of Words words.
type indexedArgs struct {
	OutIndex, Out, In, Indices words
	// Fault is the complement of the first position whose index is out of range, or 0.
	Fault        backend.Buffer[uint64]
	Words, Start uint32
}

// records gives the records whose first word is in r.
func (a *indexedArgs) records(r backend.Range) (lo, hi, width int) {
	width = int(a.Words)
	return (r.Lo + width - 1) / width, (r.Hi + width - 1) / width, width
}

func enumerateTwin(r backend.Range, a *indexedArgs) {
	copy(a.Out.Data()[r.Lo:r.Hi], a.In.Data()[r.Lo:])
	if lo, hi, _ := a.records(r); a.OutIndex.Len() > 0 {
		iotaTwin(backend.Range{Lo: lo, Hi: hi}, &iotaArgs{a.OutIndex, a.Start})
	}
}

func pickTwin(r backend.Range, a *indexedArgs) {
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

type subrangeArgs struct {
	Out, In words
	First   int64
}

func subrangeTwin(r backend.Range, a *subrangeArgs) {
	copy(a.Out.Data()[r.Lo:r.Hi], a.In.Data()[int(a.First)+r.Lo:])
}
