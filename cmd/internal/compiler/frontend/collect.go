package frontend

import (
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/kernelabi"
	"github.com/lockstep/lockstep/internal/kernelabi/digits"
)

// The ways in which items share memory: atomic operations, and the tallies and lists of package reduce.
// Those two are structs of buffers, as packages kernelabi and digits lay them out.

func atomicIntrinsics() map[string]intrinsic {
	known := map[string]intrinsic{}
	for verb, op := range map[string]ir.Op{"Add": ir.AtomicAdd, "And": ir.AtomicAnd, "Or": ir.AtomicOr} {
		for _, typ := range []string{"Int32", "Int64", "Uint32", "Uint64"} {
			known[verb+typ] = func(t *translator, call *ssa.Call, args []value) value { return t.atomic(op, call, args) }
		}
	}
	return known
}

func atomicExtreme(forms operator) intrinsic {
	return func(t *translator, call *ssa.Call, args []value) value {
		return t.atomic(forms.of(t.shapeOf(call.Call.Args[1].Type())), call, args)
	}
}

func (t *translator) atomic(op ir.Op, call *ssa.Call, args []value) value {
	switch isUsed := len(*call.Referrers()) > 0; {
	case isUsed && t.together != nil:
		t.refuse("a kernel cannot use the result of an atomic operation, which depends on the order of the t: to find a place for each result, scan an array of counts in several calls of Together")
	case isUsed:
		t.refuse("a kernel cannot use the result of an atomic operation, which depends on the order of the items: to collect results, append them to a reduce.List")
	}
	pointer, x := args[0], args[1].number()
	p := t.deref(pointer)
	t.noteWrite(pointer)
	if p.region.memory.Space != ir.Buffer && !t.isOfItem(p.region) {
		t.refuse("atomic operations are for the elements of a buffer, or within Together for the variables outside it, and nothing else can reach %s here: use +=, &=, |=, min or max", p.region.memory.Name)
	}
	t.emit(ir.Value{Op: op, Cell: x.Type.Cell(), Mem: p.region.memory, Args: []*ir.Value{p.offset, x}})
	return value{}
}

// bufferIn gives one of the buffers that a tally or a list starts with. An item fails if that is not among the arguments.
func (t *translator) bufferIn(whole value, number int64, reason string) *region {
	buffer := t.part(whole, t.int64(number*kernelabi.BufferBytes), handleShape)
	if buffer.region == nil {
		t.fail(reason)
	}
	t.check(buffer.valid(), reason)
	return buffer.region
}

func (t *translator) argumentAt(offset int64, typ ir.Type) *ir.Value {
	return t.emit(ir.Value{Op: ir.Load, Type: typ, Cell: typ.Cell(), Mem: t.f.Args, Args: []*ir.Value{t.int64(offset)}})
}

func tallyAdd(t *translator, _ *ssa.Call, args []value) value {
	words, x := t.bufferIn(args[0], 0, digits.BadCell).memory, args[2].number()
	cells := t.argumentAt(words.At+digits.CellsAt, ir.I64)
	cell := t.emit(ir.Value{Op: ir.Index, Type: ir.I64, Args: []*ir.Value{args[1].number(), cells}, Imm: t.site(digits.BadCell)})

	isExact := t.op(ir.Equal, t.argumentAt(words.At+digits.ScalesAt, ir.I64), t.int64(0))
	isWithinLimit := t.op(ir.FLessEqual, t.op(ir.FAbs, x), t.argumentAt(words.At+digits.LimitAt, x.Type))
	t.check(t.op(ir.Or, isExact, isWithinLimit), digits.BadTerm)
	t.emit(ir.Value{Op: ir.Tally, Mem: words, Args: []*ir.Value{cell, x}})
	return value{}
}

// listAppend stages a record, with the key that will put it in order.
func listAppend(t *translator, call *ssa.Call, args []value) value {
	if t.together != nil {
		t.refuse("a kernel cannot append to a list within Together, where that would have no order: keep the results in an array, and append them after the call")
	}
	buffer := func(number int64) *region { return t.bufferIn(args[0], number, "the list is not set") }
	staged, keys := buffer(kernelabi.ListStaged), buffer(kernelabi.ListKeys)
	calls := t.callCounts[staged]
	earlier := calls.get()
	calls.set(t.op(ir.Add, earlier, t.f.Int(ir.I32, 1)))

	slot := t.emit(ir.Value{Op: ir.Reserve, Type: ir.I64, Mem: staged.memory})
	t.when(t.op(ir.LessS, t.int64(-1), slot), func() {
		elementOf := func(r *region) place { return place{r, t.op(ir.Mul, slot, t.int64(r.memory.Size))} }
		t.statement = &ir.Statement{Site: t.line()}
		t.store(elementOf(staged), t.shapeOf(call.Call.Args[1].Type()), args[1])

		// As four words, the key is one store.
		item, key := t.emit(ir.Value{Op: ir.Item, Type: ir.I64}), elementOf(keys)
		high := t.op(ir.ShrU, item, t.f.Int(ir.I32, 32))
		words := [unsafe.Sizeof(kernelabi.Key{}) / 4]*ir.Value{t.op(ir.Low, item), t.op(ir.Low, high), earlier, t.f.Int(ir.I32, 0)}
		for k, word := range words {
			t.storeCell(t.moved(key, t.int64(4*int64(k))), ir.Word32, word)
		}
	})
	return value{}
}
