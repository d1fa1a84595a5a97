package qcerenkov

import (
	"fmt"
	"math"

	"github.com/lockstep/lockstep/internal/texunit"
	"github.com/lockstep/lockstep/sphoton"
)

// surprises gathers the gensteps that are run as Opticks runs them, but whose
// photons are not what their owner would expect.
type surprises struct {
	media  *Media
	lookup IndexLookup

	negativeCount, skewFrame, mixedRows, wrapped surprise
}

// surprise is the gensteps of one kind, and what is said of the first.
type surprise struct {
	tally
	text string
}

func (s *surprise) note(genstep int, describe func() string) {
	if s.count == 0 {
		s.text = describe()
	}
	s.add(genstep)
}

func (s *surprises) warnings() (list []string) {
	for _, kind := range []surprise{s.negativeCount, s.skewFrame, s.mixedRows, s.wrapped} {
		switch {
		case kind.count == 1:
			list = append(list, fmt.Sprintf("genstep %d: %s", kind.first, kind.text))
		case kind.count > 1:
			list = append(list, fmt.Sprintf("genstep %d, and %d more: %s", kind.first, kind.count-1, kind.text))
		}
	}
	return list
}

func (s *surprises) checkCount(genstep int, g *Genstep) {
	if g.NumPhoton > math.MaxInt32 {
		s.negativeCount.note(genstep, func() string {
			return fmt.Sprintf("numphoton: %d is 2^31 or more, and is likely the negative number %d from Geant4", g.NumPhoton, int32(g.NumPhoton))
		})
	}
}

func (s *surprises) checkStep(genstep int, checked *step) {
	if !sphoton.NewFrame(checked.Axis).KeepsLengths() {
		s.skewFrame.note(genstep, func() string {
			return fmt.Sprintf("delta: %v is so near the z axis that the rotation gives directions and polarisations that are not of unit length: make x and y exactly 0", checked.Delta)
		})
	}
	if s.lookup != TextureLookup {
		return
	}
	m := s.media
	share := texunit.ShareOfNeighbour(int(checked.Row), m.width, m.height())
	if share > 0 {
		s.mixedRows.note(genstep, func() string {
			return fmt.Sprintf("in a table of %d rows the texture look-up mixes %d/256 of a neighbouring row into the refractive index of matline %d, as in Opticks: the exact look-up does not", m.height(), share, checked.Row/2)
		})
	}
	if m.position(checked.Wavelength[0]) < -texunit.Slack || m.position(checked.Wavelength[1]) > float32(m.width-1)+texunit.Slack {
		s.wrapped.note(genstep, func() string {
			last := m.domain.Low + float32(float32(m.width-1)*m.domain.Step)
			return fmt.Sprintf("wavelength: %v to %v nm goes beyond the table's %v to %v nm, where the texture look-up wraps round to the other end, as in Opticks: the exact look-up keeps the end value", checked.Wavelength[0], checked.Wavelength[1], m.domain.Low, last)
		})
	}
}
