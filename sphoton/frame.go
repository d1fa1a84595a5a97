package sphoton

import "github.com/lockstep/lockstep/internal/photons/rounding"

// Frame turns local directions into a frame with a given z axis, in the Plain
// arithmetic. It is the twin of lockstep::Frame in photon.cuh.
type Frame struct{ plain rounding.Frame }

// NewFrame returns the frame whose z axis is the unit vector u.
func NewFrame(u [3]float32) Frame { return Frame{rounding.Plain.Frame(u)} }

// Rotate turns the local direction d.
func (f Frame) Rotate(d [3]float32) [3]float32 { return f.plain.Rotate(d) }

// RotatePolarisation is Rotate but for one rounding, as the torch turns a polarisation.
func (f Frame) RotatePolarisation(d [3]float32) [3]float32 { return f.plain.RotatePolarisation(d) }
