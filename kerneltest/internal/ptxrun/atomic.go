package ptxrun

import (
	"fmt"
	"strings"
	"sync"
)

// atomicUses say what a reduction does to a buffer, for the report of a race.
var atomicUses = map[string]string{"add": "adds to", "and": "ANDs", "or": "ORs", "min": "takes the minimum of", "max": "takes the maximum of"}

// atomicOf takes a verb such as red.global.add, and is nil for any that is not atomic.
func atomicOf(verb string, typ scalar) func(*thread, *instruction) {
	do := updateOf(verb, typ)
	if do == nil || !strings.Contains(verb, ".global") {
		return do
	}
	return func(t *thread, in *instruction) {
		inDeviceMemory.Lock()
		defer inDeviceMemory.Unlock()
		do(t, in)
	}
}

// inDeviceMemory makes an operation atomic to the launches of other goroutines, which may add to the same tally.
var inDeviceMemory sync.Mutex

func updateOf(verb string, typ scalar) func(*thread, *instruction) {
	form, operation := verb[:strings.LastIndex(verb, ".")+1], verb[strings.LastIndex(verb, ".")+1:]
	update := func(_, x uint64) uint64 { return x }
	if compute := integerFunction(operation, typ); compute != nil {
		update = func(old, x uint64) uint64 { return compute(old, x, 0) }
	}
	// A relaxed load starts a loop of compare-and-swap, or reads the tag of a cache, which is not watched.
	relaxed := func(inSpace func(use string) finder) func(*thread, *instruction) {
		return access(typ, func(t *thread, in *instruction, address uint64, size int) []byte {
			return inSpace(fmt.Sprintf("%s of %d bits of", in.purpose, typ.bits))(t, in, address, size)
		}, true, nil)
	}
	use := fmt.Sprintf("atomically %s %d bits of", atomicUses[operation], typ.bits)
	switch _, isReduction := atomicUses[operation]; {
	case verb == "ld.relaxed.gpu.global":
		return relaxed(inBuffers)
	case verb == "ld.relaxed.cta.shared":
		return relaxed(inShared)
	case verb == "atom.global.cas":
		return compareAndSwap(typ, inBuffers(""))
	case verb == "atom.shared.cas":
		return compareAndSwap(typ, inShared(""))
	case !isReduction && operation != "exch":
		return nil
	case form == "red.global.":
		return access(typ, inBuffersOrRecord(use), false, update)
	case form == "atom.global.":
		return access(typ, inAllocations, true, update)
	case form == "red.shared." || form == "atom.shared.":
		return access(typ, inShared(use), form == "atom.shared.", update)
	}
	return nil
}

// inBuffersOrRecord is for a reduction, which also passes the stop flag on. That is done in a function, and no item's is.
func inBuffersOrRecord(use string) finder {
	return func(t *thread, in *instruction, address uint64, size int) []byte {
		if t.returnsTo != 0 {
			return inAllocations(t, in, address, size)
		}
		return inBuffers(use)(t, in, address, size)
	}
}

// compareAndSwap makes an instruction whose operands are its result, an address, the value that it expects, and the new one.
func compareAndSwap(typ scalar, find finder) func(*thread, *instruction) {
	return func(t *thread, in *instruction) {
		expected := typ.unsigned(t.registers[in.operands[2]])
		access(typ, find, true, func(old, x uint64) uint64 {
			if old == expected {
				return x
			}
			return old
		})(t, in)
	}
}
