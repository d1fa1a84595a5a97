package sphoton

import (
	"fmt"

	"github.com/lockstep/lockstep/internal/photons/rounding"
)

// Arithmetic says how a build of the photon sources rounds. In a kernel it
// should be a constant, so that only its own code is compiled.
type Arithmetic uint32

// The arithmetics.
const (
	Plain    = Arithmetic(rounding.Plain)    // a plain CUDA kernel, built with nvcc's default flags
	Simphony = Arithmetic(rounding.Simphony) // Simphony's simulation program, which OptiX compiles
	Opticks  = Arithmetic(rounding.Opticks)  // Opticks' simulation program, built with --use_fast_math
)

func (a Arithmetic) String() string {
	switch a {
	case Plain:
		return "plain"
	case Simphony:
		return "simphony"
	case Opticks:
		return "opticks"
	}
	return fmt.Sprintf("Arithmetic(%d)", uint32(a))
}
