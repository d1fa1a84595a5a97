package ptxrun

import (
	"encoding/binary"
	"fmt"
	"math"
	"sync/atomic"
	"unsafe"
)

// within gives the bytes at an address in one of the blocks, or nil if they are not all there and aligned.
func within(blocks [][]byte, address uint64, size int) []byte {
	block, offset := address>>offsetBits, address&(1<<offsetBits-1)
	if block >= uint64(len(blocks)) || offset+uint64(size) > uint64(len(blocks[block])) || offset%uint64(size) != 0 {
		return nil
	}
	return blocks[block][offset:][:size]
}

// finder gives the bytes of an access, or nil.
type finder func(t *thread, in *instruction, address uint64, size int) []byte

func inParameters(t *thread, _ *instruction, address uint64, size int) []byte {
	return within(t.parameters, address, size)
}

func inLocals(t *thread, _ *instruction, address uint64, size int) []byte {
	return within(t.locals, address, size)
}

func inTables(t *thread, _ *instruction, address uint64, size int) []byte {
	return within(t.tables, address-tableBase, size)
}

// inAllocations is for what no item reaches but through code that shares it safely: the record, the flags, a tally's digits and a list's counts.
func inAllocations(t *thread, _ *instruction, address uint64, size int) []byte {
	return within([][]byte{t.memory.Allocation(address >> offsetBits)}, address&(1<<offsetBits-1), size)
}

// inBuffers takes "" for bytes that an access only passes over.
func inBuffers(use string) finder {
	return func(t *thread, in *instruction, address uint64, size int) []byte {
		for _, b := range t.extents {
			if offset := address - b.address; offset < uint64(len(b.data)) {
				if use != "" {
					t.watch(b, offset, size, use, in)
				}
				return within([][]byte{b.data}, offset, size)
			}
		}
		return nil
	}
}

// inShared is inBuffers for a block's memory, in which only the item's variables are watched.
func inShared(use string) finder {
	return func(t *thread, in *instruction, address uint64, size int) []byte {
		address = uint64(uint32(address))
		for _, v := range t.variables {
			if offset := address - uint64(v.at); offset < uint64(v.bytes) && use != "" {
				t.watchMembers(memberPlace{address, true}, size, t.siteOf(in, use), v.name, offset/uint64(v.bytes/v.elements))
			}
		}
		return within([][]byte{t.warp.shared}, address, size)
	}
}

func accessOf(verb string, typ scalar) func(*thread, *instruction) {
	replace := func(_, x uint64) uint64 { return x }
	switch verb {
	case "ld.param":
		return access(typ, inParameters, true, nil)
	case "ld.local":
		return access(typ, inLocals, true, nil)
	case "ld.shared":
		return access(typ, inShared(reads), true, nil)
	case "ld.global.nc":
		return access(typ, inTables, true, nil)
	case "ld.global":
		return access(typ, inBuffers(reads), true, nil)
	case "ld.global.ca": // of the gate
		return access(typ, inAllocations, true, nil)
	case "ld.volatile.global":
		return volatileLoad(typ)
	case "st.local":
		return access(typ, inLocals, false, replace)
	case "st.shared":
		return access(typ, inShared(writes), false, replace)
	case "st.global":
		return access(typ, inBuffers(writes), false, replace)
	case "st.volatile.global":
		return access(typ, inAllocations, false, replace)
	}
	return atomicOf(verb, typ)
}

// access makes an instruction whose operands are a result if it has one, an address, and a value if it updates.
func access(typ scalar, find finder, hasResult bool, update func(old, x uint64) uint64) func(*thread, *instruction) {
	return func(t *thread, in *instruction) {
		address := t.registers[in.operands[truth(hasResult)]] + in.offset
		t.stored = t.registers[in.operands[len(in.operands)-1]]
		cell := t.find(find, in, address, typ.bits/8)
		var word [8]byte
		copy(word[:], cell)
		old := binary.LittleEndian.Uint64(word[:])
		if update != nil {
			binary.LittleEndian.PutUint64(word[:], update(old, t.stored))
			copy(cell, word[:])
		}
		if hasResult {
			t.registers[in.operands[0]] = typ.extended(old)
		}
	}
}

// vector is the shape of a wide access.
type vector struct{ cells, size int }

// vectorOf reads the end of a name such as ld.shared.v4.b32.
func vectorOf(name string) vector {
	return vector{number(name[len(name)-5:][:1]), number(name[len(name)-2:]) / 8}
}

// loadVector makes a wide load. The whole must be aligned, but one that is unread is not touched here.
func loadVector(find, findUnread finder, shape vector) func(*thread, *instruction) {
	cells, size := shape.cells, shape.size
	return func(t *thread, in *instruction) {
		address := t.alignedAddress(in, in.operands[cells], cells*size)
		for i, register := range in.operands[:cells] {
			var word [8]byte
			if register == unreadRegister {
				t.find(findUnread, in, address+uint64(i*size), size)
				continue
			}
			copy(word[:], t.find(find, in, address+uint64(i*size), size))
			t.registers[register] = binary.LittleEndian.Uint64(word[:])
		}
	}
}

func storeVector(find finder, shape vector) func(*thread, *instruction) {
	cells, size := shape.cells, shape.size
	return func(t *thread, in *instruction) {
		address := t.alignedAddress(in, in.operands[0], cells*size)
		for i, register := range in.operands[1:] {
			t.stored = t.registers[register]
			copy(t.find(find, in, address+uint64(i*size), size), binary.LittleEndian.AppendUint64(nil, t.stored))
		}
	}
}

func (t *thread) alignedAddress(in *instruction, register, size int) uint64 {
	address := t.registers[register] + in.offset
	if address%uint64(size) != 0 {
		t.find(func(*thread, *instruction, uint64, int) []byte { return nil }, in, address, size)
	}
	return address
}

// volatileLoad may meet the host's store of the stop flag.
func volatileLoad(typ scalar) func(*thread, *instruction) {
	if typ.bits != 32 {
		return access(typ, inAllocations, true, nil)
	}
	return func(t *thread, in *instruction) {
		if cell := t.find(inAllocations, in, t.registers[in.operands[1]]+in.offset, 4); cell != nil {
			t.registers[in.operands[0]] = uint64(atomic.LoadUint32((*uint32)(unsafe.Pointer(&cell[0]))))
		}
	}
}

func (t *thread) find(find finder, in *instruction, address uint64, size int) []byte {
	cell := find(t, in, address, size)
	if cell == nil {
		t.stop(fmt.Errorf("the PTX for %s reaches %d bytes at %#x, which are not its own or not aligned: that is a bug in lockstep-gen", in.source, size, address))
	}
	return cell
}

func (t *thread) sample(in *instruction) {
	const channels = 4
	coordinate := func(i int) float32 { return math.Float32frombits(uint32(t.registers[in.operands[channels+1+i]])) }
	for i, value := range t.memory.Sample(t.registers[in.operands[channels]]>>offsetBits, coordinate(0), coordinate(1)) {
		t.registers[in.operands[i]] = uint64(math.Float32bits(value))
	}
}
