// Package ptxspy tells which PTX a case launches, so that a record of a GPU's run can say what it was of.
package ptxspy

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"sync"

	"github.com/lockstep/lockstep/backend"
)

// Driver passes every call on, and notes the PTX of each kernel that is launched.
type Driver struct {
	backend.Driver
	// Capability, if it is set, makes the device pass for such a card, so that it is given that card's kernels.
	Capability int
	launched   sync.Map // the kernel's name to its PTX
}

// Info is part of backend.Driver.
func (d *Driver) Info() backend.Info {
	info := d.Driver.Info()
	if d.Capability != 0 {
		const multiprocessors = 132
		info.Capability, info.Units = d.Capability, multiprocessors
		info.HostMemory, info.Emulated = false, info.HostMemory
	}
	return info
}

// Launch notes the PTX, and launches it. A CPU that passes for a card has no twins of the kernels that were written in Go, and leaves those out.
func (d *Driver) Launch(l backend.Launch) error {
	d.launched.Store(l.Program.Name, l.Program.PTX)
	if d.Info().Emulated && l.Twin == nil {
		return nil
	}
	return d.Driver.Launch(l)
}

// Take returns the SHA-256 of the PTX since the last call, by kernel.
func (d *Driver) Take() map[string]string {
	digests := map[string]string{}
	for name, ptx := range d.launched.Range {
		// The first line changes with the comments of the source too, and git may change the line ends.
		_, code, _ := strings.Cut(ptx.(string), "\n")
		code = strings.ReplaceAll(code, "\r\n", "\n")
		digests[name.(string)] = fmt.Sprintf("%x", sha256.Sum256([]byte(code)))
	}
	d.launched.Clear()
	return digests
}
