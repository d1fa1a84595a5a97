package qcerenkov

import (
	"fmt"

	"github.com/lockstep/lockstep/internal/gpumodel/texunit"
	"github.com/lockstep/lockstep/internal/photons/gensteps"
)

type surprises struct{ skewFrame, mixedRows, wrapped gensteps.Warning }

// Warnings lists what is likely to surprise in the photons of the gensteps so far, whose bits are still those of Opticks.
func (c *Checker) Warnings() []string { return gensteps.Lines(c.skewFrame, c.mixedRows, c.wrapped) }

func (c *Checker) noteSurprises(genstep int, e *Emitter) {
	if !c.arithmetic.Frame(e.axis).KeepsLengths() {
		c.skewFrame.Note(genstep, func() string {
			return fmt.Sprintf("delta: %v is so near the z axis that the rotation gives directions and polarisations that are not of unit length: make x and y exactly 0", e.delta)
		})
	}
	if c.lookup != TextureLookup {
		return
	}
	m := c.media
	y := centreIn(c.arithmetic, float32(e.row), uint32(m.height()))
	if share := texunit.ShareOfNeighbour(y, int(e.row), m.width, m.height()); share > 0 {
		c.mixedRows.Note(genstep, func() string {
			return fmt.Sprintf("in a table of %d rows the texture look-up mixes %d/256 of a neighbouring row into the refractive index of matline %d, as in Opticks: the exact look-up does not", m.height(), share, e.row/2)
		})
	}
	if m.position(e.wavelength[0]) < -texunit.Slack || m.position(e.wavelength[1]) > float32(m.width-1)+texunit.Slack {
		c.wrapped.Note(genstep, func() string {
			last := m.domain.Low + float32(float32(m.width-1)*m.domain.Step)
			return fmt.Sprintf("wavelength: %v to %v nm goes beyond the table's %v to %v nm, where the texture look-up wraps round to the other end, as in Opticks: the exact look-up keeps the end value", e.wavelength[0], e.wavelength[1], m.domain.Low, last)
		})
	}
}
