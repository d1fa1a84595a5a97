package backend

import (
	"sync"

	"github.com/lockstep/lockstep/internal/inputerr"
)

// Constant is a read-only table that kernels need on every device. It is
// computed on first use, uploaded once to each device, and freed with it.
type Constant[T any] struct{ table constant }

// constant is a Constant without the type of its elements.
type constant struct {
	upload func(Device) (span, error)
}

// NewConstant is meant for a package-level variable; it does no work yet.
func NewConstant[T any](label string, compute func() []T) *Constant[T] {
	values := sync.OnceValue(compute)
	return &Constant[T]{constant{func(dev Device) (span, error) {
		if compute == nil {
			return span{}, inputerr.Errorf("the function that is to compute the constant %q is nil", label)
		}
		b, err := AllocFrom(dev, label, values())
		return b.span, err
	}}}
}

// On returns the table on dev. Do not write to it or close it.
func (c *Constant[T]) On(dev Device) (Buffer[T], error) {
	if c == nil || c.table.upload == nil {
		return Buffer[T]{}, inputerr.Errorf("the constant was not made by NewConstant")
	}
	s, err := c.table.on(dev)
	return Buffer[T]{span: s}, err
}

func (c *constant) on(dev Device) (span, error) {
	d, err := coreOf(dev)
	if err != nil {
		return span{}, err
	}
	if s, ok := d.constants.Load(c); ok {
		return s.(span), nil
	}
	s, err := c.upload(dev)
	if err != nil {
		return s, err
	}
	earlier, lost := d.constants.LoadOrStore(c, s)
	if lost { // to another goroutine
		return earlier.(span), s.res.close()
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	s.res.cached, s.res.isConstant = true, true
	return s, nil
}
