package event

import (
	"fmt"
	"strings"

	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/qcerenkov"
	"github.com/lockstep/lockstep/sphoton"
)

// Program is the simulation whose bits are wanted.
type Program int

// The programs.
const (
	Simphony Program = iota // built with nvcc's default flags
	Opticks                 // built with --use_fast_math
)

func (p Program) String() string {
	switch p {
	case Simphony:
		return "simphony"
	case Opticks:
		return "opticks"
	}
	return fmt.Sprintf("Program(%d)", int(p))
}

// ParseProgram reads a program's name, in any letter case.
func ParseProgram(name string) (Program, error) {
	for _, p := range []Program{Simphony, Opticks} {
		if strings.EqualFold(strings.TrimSpace(name), p.String()) {
			return p, nil
		}
	}
	return 0, inputerr.Errorf("%.40q is not a program: use simphony or opticks", name)
}

// Arithmetic is how the program rounds, for an Emitter in a kernel of your own.
func (p Program) Arithmetic() sphoton.Arithmetic {
	if p == Opticks {
		return sphoton.Opticks
	}
	return sphoton.Simphony
}

// Lookup is how the program reads a refractive index.
func (p Program) Lookup() qcerenkov.IndexLookup {
	if p == Opticks {
		return qcerenkov.TextureLookup
	}
	return qcerenkov.ExactLookup
}
