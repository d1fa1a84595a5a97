package backend

import (
	"sync"

	"github.com/lockstep/lockstep/internal/inputerr"
)

// Constant is a read-only table that kernels need on every device. It is
// computed on first use, uploaded once to each device, and freed with it.
type Constant[T any] struct {
	label  string
	values func() []T
}

// NewConstant is meant for a package-level variable; it does no work yet.
func NewConstant[T any](label string, compute func() []T) *Constant[T] {
	return &Constant[T]{label, sync.OnceValue(compute)}
}

// On returns the table on dev. Do not write to it or close it.
func (c *Constant[T]) On(dev Device) (Buffer[T], error) {
	if c == nil || c.values == nil {
		return Buffer[T]{}, inputerr.Errorf("the constant was not made by NewConstant")
	}
	d, err := coreOf(dev)
	if err != nil {
		return Buffer[T]{}, err
	}
	if b, ok := d.constants.Load(c); ok {
		return b.(Buffer[T]), nil
	}
	b, err := AllocFrom(dev, c.label, c.values())
	if err != nil {
		return b, err
	}
	earlier, lost := d.constants.LoadOrStore(c, b)
	if lost { // to another goroutine
		return earlier.(Buffer[T]), b.Close()
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	b.res.cached = true
	return b, nil
}
