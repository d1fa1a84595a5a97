package event

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/memory/memview"
)

// Opticks splits a large event into launches, each of some of its gensteps. Its Release build then saves the whole array
// once for each launch. Geant4's steps never repeat exactly, so such copies can be told from an event's own gensteps.

// withoutRepeats gives the first of an array's exact copies, or else the whole array.
func withoutRepeats(gensteps []Genstep, p Program) []Genstep {
	if p != Opticks {
		return gensteps
	}
	run := shortestRun(gensteps)
	isFromGeant4 := func(g Genstep) bool {
		source, err := g.Source(p)
		return err == nil && g.NumPhoton() > 0 && (source == Cerenkov || source == Scintillation)
	}
	// One genstep takes only one launch, so copies of one were made on purpose.
	if len(run) < 2 || !slices.ContainsFunc(run, isFromGeant4) {
		return gensteps
	}
	return run
}

// shortestRun gives the fewest gensteps of which the array is whole copies. It tries each prime factor of the length.
func shortestRun(gensteps []Genstep) []Genstep {
	for rest, factor := len(gensteps), 2; rest > 1; {
		switch {
		case rest%factor == 0:
			rest /= factor
			part := len(gensteps) / factor
			if bytes.Equal(memview.Bytes(gensteps[part:]), memview.Bytes(gensteps[:len(gensteps)-part])) {
				gensteps = gensteps[:part]
			}
		case factor*factor > rest:
			factor = rest
		default:
			factor++
		}
	}
	return gensteps
}

func repeatsWarning(given, taken int) string {
	return fmt.Sprintf("the %d gensteps are %d exact copies of the first %d, as Opticks' Release build saves an event of so many launches: they are taken once",
		given, given/taken, taken)
}
