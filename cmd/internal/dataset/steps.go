package dataset

import (
	"bytes"
	"fmt"
	"iter"
	"slices"

	"github.com/lockstep/lockstep/internal/files/npy"
	"github.com/lockstep/lockstep/internal/inputerr"
)

// stepChoice is one of the steps that a record.npy has for each photon.
type stepChoice struct {
	step, of   uint64
	dropsEmpty bool
}

// Steps is the number of steps in photons of shape (n, steps, 4, 4), such as a record.npy.
func (f *File) Steps() (steps uint64, has bool) {
	if !f.HasPhotonShape() || len(f.Shape) != 4 {
		return 0, false
	}
	return f.Shape[1], true
}

// ChooseStep makes a file that has Steps read as one of shape (n, 4, 4). A photon that ended before that
// step has only zeros there. With dropsEmpty those are left out, so that there may be fewer than n.
func (f *File) ChooseStep(step uint64, dropsEmpty bool) error {
	steps, _ := f.Steps()
	if step >= steps {
		return inputerr.Errorf("%s: step %d is past its %d steps, which count from 0", f.Path, step, steps)
	}
	f.choice = &stepChoice{step, steps, dropsEmpty}
	f.Shape = npy.Shape{f.Shape[0], 4, 4}
	return nil
}

// NeedStep is the error for a file of photons with Steps, of which the option that is named has chosen none.
func (f *File) NeedStep(option string) error {
	steps, _ := f.Steps()
	return inputerr.Errorf("%s has %d steps for each photon: choose one with %s, where 0 is the photon as it was made", f.Path, steps, option)
}

// NoSteps is the error for that option, if no file has a use for it.
func NoSteps(option string) error {
	return inputerr.Errorf("%s: no file here has steps, as a record.npy of shape (n, steps, 4, 4) does", option)
}

// DropsPhotons reports whether reading may give fewer photons than the shape has.
func (f *File) DropsPhotons() bool { return f.choice != nil && f.choice.dropsEmpty }

// Label is the Path, and the step if one was chosen.
func (f *File) Label() string {
	if f.choice == nil {
		return f.Path
	}
	return fmt.Sprintf("step %d of %s", f.choice.step, f.Path)
}

// IsEmpty reports whether photons are all zeros, as at the steps of a record that they never reached.
func IsEmpty(photons []byte) bool { return bytes.Count(photons, []byte{0}) == len(photons) }

// pick takes blocks of whole photons, of so many bytes each, and yields those of the chosen step in blocks as large as room.
func (c *stepChoice) pick(blocks iter.Seq2[[]byte, error], photonBytes int, room []byte) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		picked, step := room[:0], uint64(0)
		for block, err := range blocks {
			if err != nil {
				yield(nil, err)
				return
			}
			for photon := range slices.Chunk(block, photonBytes) {
				if step == c.step && (!c.dropsEmpty || !IsEmpty(photon)) {
					picked = append(picked, photon...)
				}
				if step++; step == c.of {
					step = 0
				}
				if len(picked) < len(room) {
					continue
				}
				if !yield(picked, nil) {
					return
				}
				picked = picked[:0]
			}
		}
		if len(picked) > 0 {
			yield(picked, nil)
		}
	}
}
