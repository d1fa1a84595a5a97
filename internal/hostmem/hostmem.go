// Package hostmem makes large Go slices, returning an error where make would
// end the process.
package hostmem

import (
	"errors"
	"fmt"
	"math"
	"runtime/debug"

	"github.com/lockstep/lockstep/internal/memview"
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
	size := uint64(max(memview.Size[T](), 1))
	if n > math.MaxInt/size {
		return nil, fmt.Errorf("%w: %d values of %d bytes", ErrOverflow, n, size)
	}
	if bytes := int(n * size); bytes >= checkedFrom && !fits(bytes) {
		debug.FreeOSMemory()
		if !fits(bytes) {
			return nil, fmt.Errorf("%w: the host cannot give %d bytes", ErrOutOfMemory, bytes)
		}
	}
	values := make([]T, n)
	preferHugePages(memview.Bytes(values))
	return values, nil
}
