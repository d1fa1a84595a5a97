// Package surprise gathers the gensteps that are run as the originals run them,
// but whose photons are not what their owner would expect.
package surprise

import (
	"fmt"
	"math"
)

// Kind is the gensteps that surprise in one way, and what is said of the first.
type Kind struct {
	first, count int
	text         string
}

// Note counts a genstep. It calls describe only for the first.
func (k *Kind) Note(genstep int, describe func() string) {
	if k.count == 0 {
		k.first, k.text = genstep, describe()
	}
	k.count++
}

// NoteIfNegative counts a genstep whose number of photons has its sign bit set.
func (k *Kind) NoteIfNegative(genstep int, numPhoton uint32) {
	if numPhoton > math.MaxInt32 {
		k.Note(genstep, func() string {
			return fmt.Sprintf("numphoton: %d is 2^31 or more, and is likely the negative number %d from Geant4", numPhoton, int32(numPhoton))
		})
	}
}

// Warnings has a line for each kind that was met.
func Warnings(kinds ...Kind) (list []string) {
	for _, kind := range kinds {
		switch {
		case kind.count == 1:
			list = append(list, fmt.Sprintf("genstep %d: %s", kind.first, kind.text))
		case kind.count > 1:
			list = append(list, fmt.Sprintf("genstep %d, and %d more: %s", kind.first, kind.count-1, kind.text))
		}
	}
	return list
}
