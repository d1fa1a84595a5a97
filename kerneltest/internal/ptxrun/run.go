package ptxrun

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// Memory is a device's allocations and textures, which go by number.
type Memory interface {
	// Allocation is nil for an unknown number.
	Allocation(number uint64) []byte
	Sample(texture uint64, x, y float32) [4]float32
}

// Address is what a kernel is given for the start of an allocation, or for a texture.
func Address(number uint64) uint64 { return number << offsetBits }

// At gives the bytes of an allocation from an address on.
func At(memory Memory, address uint64) []byte {
	return memory.Allocation(address >> offsetBits)[address&(1<<offsetBits-1):]
}

// Run is one run of a kernel, which may take several launches.
type Run struct {
	*Kernel
	memory     Memory
	threads    int  // of a block
	cooperates bool // a block is one item, and its threads are the t of Together
	parameters [][]byte
	extents    []extent
	pages      pages
	sites      map[*instruction]*site
	err        error
}

// extent is a buffer among the arguments.
type extent struct {
	bufferNote
	address uint64
	data    []byte
}

// NewRun starts a run with the bytes of the arguments, and the threads of a block. If the kernel cooperates, a block is one item.
func (k *Kernel) NewRun(memory Memory, args []byte, threads int, cooperates bool) *Run {
	r := &Run{
		Kernel: k, memory: memory, threads: threads, cooperates: cooperates,
		parameters: [][]byte{nil, args}, pages: pages{}, sites: map[*instruction]*site{},
	}
	for _, note := range k.buffers {
		address, length := binary.LittleEndian.Uint64(args[note.at:]), binary.LittleEndian.Uint64(args[note.at+8:])
		data := At(memory, address)[:length*uint64(note.size)]
		r.extents = append(r.extents, extent{note, address, data})
	}
	return r
}

type thread struct {
	*Run
	warp      *warp
	returnsTo int          // after a call, and 0 in the kernel itself
	waitsAt   *instruction // for its warp
	// barrier is where it waits for its block, or nil.
	barrier   *instruction
	registers []uint64
	stored    uint64 // by the access in hand
	locals    [][]byte
	next      int
	done      bool
}

// A thread lets the others run after so many instructions, so that one which never ends can be stopped by them.
const timeSlice = 1 << 16

// Launch runs the blocks for items lo to hi-1. The last warp starts first, as it may on a GPU.
func (r *Run) Launch(lo, hi, blocks int) error {
	r.parameters[0] = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, uint64(lo)), uint64(hi))
	var waiting []*warp
	var b *block
	w := r.newWarp()
	for end := blocks * r.threads; end > 0 && r.err == nil; end -= warpThreads {
		if end%r.threads == 0 {
			b = &block{shared: bytes.Repeat([]byte{junk & 0xFF}, r.sharedSize), sinceBarrier: map[memberPlace]history{}}
		}
		// What the last warp left in the registers and locals is as good as junk.
		w.block = b
		for lane, t := range w.threads {
			index := end - warpThreads + lane
			t.next, t.done = 0, false
			t.registers[blockIndex], t.registers[threadIndex] = uint64(index/r.threads), uint64(index%r.threads)
			t.registers[blockCount], t.registers[blockThreads] = uint64(blocks), uint64(r.threads)
			t.registers[lowerLanes] = 1<<lane - 1
		}
		if !w.runAWhile() {
			b.warps = append(b.warps, w)
			waiting, w = append(waiting, w), r.newWarp()
		}
	}
	for len(waiting) > 0 && r.err == nil {
		for _, w := range waiting {
			w.passBarrier()
		}
		waiting = slices.DeleteFunc(waiting, (*warp).runAWhile)
	}
	return r.err
}

func (r *Run) newWarp() *warp {
	w := &warp{}
	for lane := range w.threads {
		t := &thread{Run: r, warp: w, registers: slices.Clone(r.initial)}
		for _, size := range r.localSizes {
			t.locals = append(t.locals, bytes.Repeat([]byte{junk & 0xFF}, size))
		}
		w.threads[lane] = t
	}
	return w
}

func (t *thread) runAWhile() {
	for step := 0; step < timeSlice && !t.done && t.waitsAt == nil && t.barrier == nil; step++ {
		in := &t.code[t.next]
		t.next++
		if t.registers[in.guard]&1 == in.runsIf {
			in.do(t, in)
		}
	}
}

func (t *thread) call(in *instruction) {
	callers, callees := in.operands[:len(in.operands)/2], in.operands[len(in.operands)/2:]
	for i := range callers {
		t.registers[callees[i]] = t.registers[callers[i]]
	}
	t.returnsTo, t.next = t.next, in.target
}

func (t *thread) leave(*instruction) {
	if t.done = t.returnsTo == 0; !t.done {
		if call := &t.code[t.returnsTo-1]; call.hasResult {
			t.registers[call.operands[0]] = t.registers[call.operands[len(call.operands)/2]]
		}
		t.next, t.returnsTo = t.returnsTo, 0
	}
}

func (t *thread) stop(err error) {
	if t.done = true; t.err == nil {
		t.err = err
	}
}
