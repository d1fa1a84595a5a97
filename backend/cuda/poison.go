//go:build cgo && linux

package cuda

// #include "shim.h"
import "C"

import "fmt"

// Some errors poison the context: every later call gives the same code, whatever
// it was for. The first is reported in full, and is the cause of the others.

// check is errorOf for a call that uses the context.
func (d *driver) check(status C.ls_status) error {
	if status.code == 0 {
		return nil
	}
	err := d.errorOf(status)
	if C.ls_is_fatal(status.code) == 0 {
		return err
	}
	later := fmt.Errorf("%s was lost to an earlier fault: %w", d.info.Name, err)
	isFirst := d.poisoned.CompareAndSwap(nil, &later)
	if !isFirst {
		return d.earlierFault()
	}
	return fmt.Errorf("%w: after this fault %s cannot be used until the process is started again", err, d.info.Name)
}

// earlierFault is nil while the context is usable.
func (d *driver) earlierFault() error {
	if fault := d.poisoned.Load(); fault != nil {
		return *fault
	}
	return nil
}

// checkFree is check for a call that frees. A poisoned context fails them all,
// which is no news, and what it holds goes when the process does.
func (d *driver) checkFree(status C.ls_status) error {
	if d.poisoned.Load() != nil {
		return nil
	}
	return d.check(status)
}
