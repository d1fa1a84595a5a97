package passes

import (
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
)

const (
	maxUnrolledTrips = 17   // 16 iterations, and a last test
	maxUnrolledSize  = 1200 // instructions in one loop
	maxPeriodSize    = 3000
	// No loop is unrolled once the kernel has this many instructions.
	maxGrownSize = 40_000
	maxNesting   = 4
)

// tripsOfShortLoop unrolls a loop wholly, which makes its indices constant.
func tripsOfShortLoop(f *ir.Func, loop *ir.Loop) int {
	return trips(f, loop, min(maxUnrolledTrips, maxUnrolledSize/max(ir.Size(loop.Blocks), 1)))
}

// periodOfLoop unrolls a loop in which a variable goes round a short cycle.
// A generator's place in its block is such a variable: each copy of
// the body then knows which word it draws, and only one in four makes a block.
func periodOfLoop(f *ir.Func, loop *ir.Loop) int {
	const maxPeriod = 4
	size, r := ir.Size(loop.Blocks), rehearse(f, loop)
	states := [][]*ir.Value{r.carried}
	for len(states) <= 2*maxPeriod && 2*size <= maxPeriodSize {
		if !r.iterate() {
			return 1
		}
		states = append(states, r.carried)
	}
	period := 1
	for phi := range states[0] {
		for _, n := range []int{1, 2, maxPeriod} {
			if repeats(states, phi, n) {
				period = max(period, n)
				break
			}
		}
	}
	if period*size > maxPeriodSize {
		return 1
	}
	return period
}

func repeats(states [][]*ir.Value, phi, period int) bool {
	for i := range states {
		if states[i][phi] == nil || states[i][phi] != states[i%period][phi] {
			return false
		}
	}
	return true
}

// unrollAll goes from the inner loops outward.
func unrollAll(f *ir.Func, factor func(*ir.Func, *ir.Loop) int) {
	for range maxNesting {
		if !unrollOnce(f, factor) {
			return
		}
	}
}

// unrollOnce puts copies of loops' bodies in a ring, each with its own exits.
// What is constant in each copy is left to propagate, which also opens the ring
// of a loop that has been unrolled wholly.
func unrollOnce(f *ir.Func, factor func(*ir.Func, *ir.Loop) int) (changed bool) {
	var chosen []*ir.Loop
	copies, loopOf := map[*ir.Loop]int{}, map[*ir.Block]*ir.Loop{}
	size := ir.Size(f.Blocks)
	for _, loop := range f.Flow().Loops() {
		if size > maxGrownSize || slices.ContainsFunc(loop.Blocks, func(b *ir.Block) bool { return loopOf[b] != nil }) {
			continue
		}
		if copies[loop] = factor(f, loop); copies[loop] > 1 {
			chosen = append(chosen, loop)
			size += (copies[loop] - 1) * ir.Size(loop.Blocks)
			for _, b := range loop.Blocks {
				loopOf[b] = loop
			}
		}
	}
	if len(chosen) == 0 {
		return false
	}
	for _, loop := range chosen {
		demotePhis(f, loop.Header)
	}
	demoteResults(f, loopOf)
	for _, loop := range chosen {
		makeRing(f, loop, copies[loop])
	}
	promoteAll(f, 1)
	propagate(f)
	promoteAll(f, 1)
	return true
}

// Values that cross the edge of a loop's body pass through memory while it is copied.

func newSlot(f *ir.Func, v *ir.Value) *ir.Memory {
	return f.NewMemory(ir.Memory{Space: ir.Local, Name: "carried", Size: v.Type.Cell().Size(), Pos: v.Pos})
}

func loadOf(f *ir.Func, slot *ir.Memory, t ir.Type) ir.Value {
	return ir.Value{Op: ir.Load, Type: t, Cell: t.Cell(), Mem: slot, Args: []*ir.Value{f.Int(ir.I64, 0)}}
}

func storeOf(f *ir.Func, slot *ir.Memory, v *ir.Value) ir.Value {
	return ir.Value{Op: ir.Store, Cell: v.Type.Cell(), Mem: slot, Args: []*ir.Value{f.Int(ir.I64, 0), v}}
}

func demotePhis(f *ir.Func, header *ir.Block) {
	for _, phi := range header.Phis() {
		slot := newSlot(f, phi)
		for i, previous := range header.Preds {
			f.Append(previous, storeOf(f, slot, phi.Args[i]))
		}
		load := loadOf(f, slot, phi.Type)
		phi.Op, phi.Cell, phi.Mem, phi.Args = load.Op, load.Cell, load.Mem, load.Args
	}
}

// demoteResults deals with the values of the loops that are used outside them.
func demoteResults(f *ir.Func, loopOf map[*ir.Block]*ir.Loop) {
	slots := map[*ir.Value]*ir.Memory{}
	var results []*ir.Value
	// reload appends to b, so a phi's arguments wait until every block has been rebuilt.
	reload := func(v *ir.Value, b *ir.Block) *ir.Value {
		if v == nil || loopOf[v.Block] == nil || loopOf[v.Block] == loopOf[b] {
			return v
		}
		if slots[v] == nil {
			slots[v] = newSlot(f, v)
			results = append(results, v)
		}
		return f.Append(b, loadOf(f, slots[v], v.Type))
	}
	for _, b := range f.Blocks {
		old := b.Values
		b.Values = slices.Clone(b.Phis())
		for _, v := range old[len(b.Values):] {
			for i, arg := range v.Args {
				v.Args[i] = reload(arg, b)
			}
			b.Values = append(b.Values, v)
		}
		b.Cond = reload(b.Cond, b)
	}
	for _, b := range f.Blocks {
		for _, phi := range b.Phis() {
			for i, arg := range phi.Args {
				phi.Args[i] = reload(arg, b.Preds[i])
			}
		}
	}
	for _, v := range results {
		f.Append(v.Block, storeOf(f, slots[v], v))
	}
}

func makeRing(f *ir.Func, loop *ir.Loop, copies int) {
	ring := make([]map[*ir.Block]*ir.Block, copies)
	for k := range ring {
		ring[k] = f.CopyBlocks(loop.Blocks)
	}
	for k, copyOf := range ring {
		for _, b := range loop.Blocks {
			for _, next := range b.Succs {
				switch {
				case next == loop.Header:
					copyOf[b].Jump(ring[(k+1)%copies][next])
				case loop.Has[next]:
					copyOf[b].Succs = append(copyOf[b].Succs, copyOf[next])
				default:
					exit := f.NewBlock()
					copyOf[b].Jump(exit)
					exit.Jump(next)
				}
			}
		}
		for _, b := range loop.Blocks[1:] { // in their old order, which is that of their phis' arguments
			for _, previous := range b.Preds {
				copyOf[b].Preds = append(copyOf[b].Preds, copyOf[previous])
			}
		}
	}
	for _, previous := range slices.Clone(loop.Header.Preds) {
		if !loop.Has[previous] {
			previous.Unlink(loop.Header)
			previous.Jump(ring[0][loop.Header])
		}
	}
}
