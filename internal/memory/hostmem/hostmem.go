// Package hostmem makes large Go slices, returning an error where make would
// end the process.
//
// A large allocation is first checked against the free memory and the limit of the cgroup, v1 or v2.
package hostmem

import (
	"errors"
	"fmt"
	"math"
	"runtime/debug"

	"github.com/lockstep/lockstep/internal/memory/memview"
)

// Exported to users by package backend.
var (
	ErrOutOfMemory = errors.New("out of memory")
	ErrOverflow    = errors.New("size overflows")
)

const (
	// Asking the system costs more than a small allocation does.
	checkedFrom = 16 << 20
	// headroom is left for batches and other allocations that are not checked.
	headroom = 24 << 20
)

// Usable is the part of Total that is left for data, beside the program itself.
func Usable() int { return Total() - min(2*headroom, Total()/4) }

// Make returns n zero values.
func Make[T any](n uint64) ([]T, error) {
	if err := checkRoom(n, memview.Size[T]()); err != nil {
		return nil, err
	}
	values := make([]T, n)
	preferHugePages(memview.Bytes(values))
	return values, nil
}

// Bytes returns the memory of n zero values that have so many bytes each, and no pointers.
func Bytes(n uint64, size int) ([]byte, error) {
	if err := checkRoom(n, size); err != nil {
		return nil, err
	}
	memory := make([]byte, int(n)*size)
	preferHugePages(memory)
	return memory, nil
}

func checkRoom(n uint64, size int) error {
	size = max(size, 1)
	if n > uint64(math.MaxInt/size) {
		return fmt.Errorf("%w: %d values of %d bytes", ErrOverflow, n, size)
	}
	if bytes := int(n) * size; bytes >= checkedFrom && !fits(bytes) {
		debug.FreeOSMemory()
		if !fits(bytes) {
			return fmt.Errorf("%w: the host cannot give %d bytes", ErrOutOfMemory, bytes)
		}
	}
	return nil
}
