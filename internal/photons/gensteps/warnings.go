package gensteps

import (
	"fmt"
	"math"
)

// Warning counts the gensteps that have one oddity, and describes the first. They are run as the
// originals run them, but their photons are not what their owner would expect.
type Warning struct {
	first, count int
	text         string
}

// Note counts a genstep. It calls describe only for the first.
func (w *Warning) Note(genstep int, describe func() string) {
	if w.count == 0 {
		w.first, w.text = genstep, describe()
	}
	w.count++
}

// NoteIfNegative counts a genstep whose number of photons has its sign bit set.
func (w *Warning) NoteIfNegative(genstep int, numPhoton uint32) {
	if numPhoton > math.MaxInt32 {
		w.Note(genstep, func() string {
			return fmt.Sprintf("numphoton: %d is 2^31 or more, and is likely the negative number %d from Geant4", numPhoton, int32(numPhoton))
		})
	}
}

// Lines has a line for each oddity that was met.
func Lines(warnings ...Warning) (list []string) {
	for _, w := range warnings {
		switch {
		case w.count == 1:
			list = append(list, fmt.Sprintf("genstep %d: %s", w.first, w.text))
		case w.count > 1:
			list = append(list, fmt.Sprintf("genstep %d, and %d more: %s", w.first, w.count-1, w.text))
		}
	}
	return list
}
