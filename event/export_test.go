package event

import "github.com/lockstep/lockstep/internal/photons/trace"

func (s *Story) Remarks() []trace.Remark { return s.remarks }
