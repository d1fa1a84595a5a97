package generated

import (
	"unsafe"

	"github.com/lockstep/lockstep/internal/kernelabi"
)

// A worker's additions to a buffer go to a private copy, whose bytes lie as the buffer's do. Its sums may wrap, just as the buffer's would.

// CanDefer reports whether updates that are not urgent may wait.
func (w *Worker) CanDefer() bool { return !w.run.isOverlapped }

// Atomic does an atomic operation, at an offset in bytes.
func (w *Worker) Atomic(request kernelabi.Request, offset, x uint64) {
	private := w.copyFor(request)
	switch {
	case private == nil || private.from(int(offset/wordBytes)) == nil:
		request.Update().Apply(unsafe.Add(w.Handles[request.Handle()].Data, offset), request.IsWide(), x)
	case request.IsWide():
		*cellIn[uint64](private.pages[offset/pageBytes], offset) += x
	default:
		*cellIn[uint32](private.pages[offset/pageBytes], offset) += uint32(x)
	}
}

func cellIn[T uint32 | uint64](p *page, offset uint64) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(p), offset%pageBytes))
}

func doAtomics[T uint32 | uint64](w *Worker, e *kernelabi.Entry, operands *[kernelabi.MaxLanes]T) {
	private := w.copyFor(e.Request)
	if private == nil {
		update, data := e.Request.Update(), w.Handles[e.Request.Handle()].Data
		for lanes := e.Lanes; lanes != 0; lanes &= lanes - 1 {
			lane := firstLane(lanes)
			update.Apply(unsafe.Add(data, e.Places[lane]), e.Request.IsWide(), uint64(operands[lane]))
		}
		return
	}
	for lanes := addToPages(private.pages, e, operands); lanes != 0; lanes &= lanes - 1 {
		lane := firstLane(lanes)
		w.Atomic(e.Request, e.Places[lane], uint64(operands[lane]))
	}
}

// addToPages gives the lanes whose pages are missing. It makes no call, so Go keeps its variables in registers.
func addToPages[T uint32 | uint64](pages []*page, e *kernelabi.Entry, operands *[kernelabi.MaxLanes]T) (left uint32) {
	for lanes := e.Lanes; lanes != 0; lanes &= lanes - 1 {
		lane := firstLane(lanes)
		offset := e.Places[lane]
		if p := pages[offset/pageBytes]; p != nil {
			*cellIn[T](p, offset) += operands[lane]
		} else {
			left |= 1 << lane
		}
	}
	return left
}

// copyFor is nil unless the request is an addition that may wait. The other operations seldom change a cell that many items meet in.
func (w *Worker) copyFor(request kernelabi.Request) *privateCopy {
	if request.Update() != kernelabi.Add || request.IsUrgent() || !w.CanDefer() {
		return nil
	}
	private := &w.targets[request.Handle()].copies[ofNarrowWords]
	if request.IsWide() {
		private = &w.targets[request.Handle()].copies[ofWideWords]
	}
	if *private == nil {
		*private = newCopyOfBuffer(&w.Handles[request.Handle()], request.IsWide())
	}
	return *private
}

// newCopyOfBuffer is for cells of 8 bytes, or for two of 4 in each word.
func newCopyOfBuffer(buffer *Handle, isWide bool) *privateCopy {
	data := buffer.Data
	add := func(offset int, amount uint64) {
		if amount != 0 { // which keeps within a buffer that ends in half a word
			kernelabi.Add.Apply(unsafe.Add(data, offset), isWide, amount)
		}
	}
	return newPrivateCopy(buffer.Bytes/wordBytes, func(word int, amount int64) {
		if isWide {
			add(word*wordBytes, uint64(amount))
			return
		}
		add(word*wordBytes, uint64(uint32(amount)))
		add(word*wordBytes+wordBytes/2, uint64(amount)>>32)
	})
}
