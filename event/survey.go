package event

import (
	"fmt"
	"math"

	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/qcerenkov"
	"github.com/lockstep/lockstep/qscint"
	"github.com/lockstep/lockstep/storch"
)

// Source is a kind of genstep.
type Source uint32

// The sources.
const (
	Torch         Source = iota // gentype 6
	Cerenkov                    // 15 and 18
	Scintillation               // 16, and for Opticks 5
	Carrier                     // 14
	Input                       // 19

	numSources
)

func (s Source) String() string {
	if s >= numSources {
		return fmt.Sprintf("Source(%d)", uint32(s))
	}
	return [numSources]string{"torch", "Cerenkov", "scintillation", "carrier", "input"}[s]
}

// Source refuses a gentype for which the program writes junk.
func (g *Genstep) Source(p Program) (Source, error) {
	switch gentype := g.Gentype(); {
	case gentype == storch.Gentype:
		return Torch, nil
	case memview.View[qcerenkov.Genstep](g).IsCerenkov():
		return Cerenkov, nil
	case gentype == qscint.Gentype, gentype == qscint.GentypeOpticksOnly && p == Opticks:
		return Scintillation, nil
	case gentype == gentypeCarrier:
		return Carrier, nil
	case gentype == gentypeInput:
		return Input, nil
	case gentype == qscint.GentypeOpticksOnly:
		return 0, inputerr.Errorf("gentype: %d is scintillation for the program opticks, but %v writes junk for it", gentype, p)
	}
	return 0, inputerr.Errorf("gentype: %d makes no photons in either program: they know 6 (torch), 15 and 18 (Cerenkov), 16 (scintillation; for opticks also 5), 14 (carrier) and 19 (input)", g.Gentype())
}

// Contents has a Tally for each Source.
type Contents struct {
	tallies [numSources]Tally
	taken   int
}

// Len is the number of the event's gensteps, with those that have no photons, and without the copies that New leaves out.
func (c Contents) Len() int { return c.taken }

// Of is a source's Tally, which is zero for a number that is no Source.
func (c Contents) Of(source Source) Tally {
	if source >= numSources {
		return Tally{}
	}
	return c.tallies[source]
}

// Tally counts the gensteps of one source that have photons.
type Tally struct {
	Gensteps int
	First    int // the number of the first of them
	Photons  uint64
}

// MaxGensteps is the most that an event may have.
const MaxGensteps = math.MaxInt32

// Survey says what an event holds, and so which tables it needs. It checks the gentypes, and no other field.
// It counts repeated gensteps as New takes them.
func Survey(gensteps []Genstep, p Program) (c Contents, err error) {
	if p != Simphony && p != Opticks {
		return c, inputerr.Errorf("program: %d is unknown", int(p))
	}
	if len(gensteps) > MaxGensteps {
		return c, inputerr.Errorf("%d gensteps are more than the limit of %d", len(gensteps), MaxGensteps)
	}
	gensteps = withoutRepeats(gensteps, p)
	c.taken = len(gensteps)
	for number := range gensteps {
		g := &gensteps[number]
		if g.NumPhoton() == 0 {
			continue
		}
		source, err := g.Source(p)
		if err != nil {
			return c, fmt.Errorf("genstep %d: %w", number, err)
		}
		t := &c.tallies[source]
		if t.Gensteps == 0 {
			t.First = number
		}
		t.Gensteps++
		t.Photons += uint64(g.NumPhoton())
	}
	if c.Of(Input).Gensteps > 0 && c.gensteps() > 1 {
		return c, inputerr.Errorf("genstep %d: gentype: input photons must be the event's only ones, but %d other genstep(s) have photons", c.Of(Input).First, c.gensteps()-1)
	}
	return c, nil
}

func (c Contents) gensteps() (n int) {
	for _, t := range c.tallies {
		n += t.Gensteps
	}
	return n
}

// Photons is the number in the whole event.
func (c Contents) Photons() (n uint64) {
	for _, t := range c.tallies {
		n += t.Photons
	}
	return n
}
