package event

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/internal/photons/gensteps"
	"github.com/lockstep/lockstep/qcerenkov"
	"github.com/lockstep/lockstep/qscint"
	"github.com/lockstep/lockstep/storch"
)

// checker turns gensteps into emitters.
type checker struct {
	emitters
	program Program
	media   *qcerenkov.Checker // nil if there is no Cerenkov light

	isQuick                 bool
	negativeCount, oddTorch gensteps.Warning
}

func newChecker(s Setup) (c *checker, err error) {
	c = &checker{program: s.Program, isQuick: true}
	if s.Media != nil {
		c.media, err = qcerenkov.NewChecker(s.Program.Arithmetic(), s.Media, s.Program.Lookup())
	}
	return c, err
}

// add appends the emitter of a genstep that has photons, from id first on, to those of its source.
func (c *checker) add(number int, g *Genstep, first uint64) (Source, error) {
	source, err := g.Source(c.program)
	switch {
	case err != nil:
	case source == Torch:
		err = c.addTorch(number, g, first)
	case source == Cerenkov:
		err = c.addCerenkov(number, g)
	case source == Scintillation:
		err = c.addScintillation(g)
	case source == Carrier:
		c.carrier = append(c.carrier, *g.carried())
	}
	if err != nil {
		return source, fmt.Errorf("genstep %d: %w", number, err)
	}
	c.negativeCount.NoteIfNegative(number, g.NumPhoton())
	return source, nil
}

func (c *checker) addTorch(number int, g *Genstep, first uint64) error {
	e, err := storch.NewEmitter(c.program.Arithmetic(), *g, first)
	if err != nil {
		return err
	}
	if warnings := e.Warnings(c.program.Arithmetic()); len(warnings) > 0 {
		c.oddTorch.Note(number, func() string { return strings.Join(warnings, "; ") })
	}
	c.torch = append(c.torch, e)
	c.isQuick = c.isQuick && e.IsQuick()
	return nil
}

func (c *checker) addCerenkov(number int, g *Genstep) error {
	e, err := c.media.Emitter(number, *memview.View[qcerenkov.Genstep](g))
	c.cerenkov = append(c.cerenkov, e)
	c.isQuick = c.isQuick && e.IsQuick()
	return err
}

func (c *checker) addScintillation(g *Genstep) error {
	e, err := qscint.NewEmitter(*memview.View[qscint.Genstep](g))
	c.scintillation = append(c.scintillation, e)
	return err
}

func (c *checker) warnings() []string {
	list := gensteps.Lines(c.negativeCount, c.oddTorch)
	if c.media != nil {
		return slices.Concat(list, c.media.Warnings())
	}
	return list
}
