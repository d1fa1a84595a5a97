// Package cases has the conformance cases for every kernel of this module, with results
// recorded on a GPU. The command lockstep conform runs them, and conformance.Run does in a program.
package cases

import (
	"slices"

	"github.com/lockstep/lockstep/conformance"
)

// All returns the cases for every kernel of this module: the results recorded
// on a GPU, fixed edge cases, and cases that the seed draws.
func All() ([]conformance.Case, error) {
	var l loader
	cases := slices.Concat(
		mathCases(&l), specialCases(&l), torchCases(&l), randomCases(&l), stateCases(&l),
		cerenkovCases(&l), eventCases(&l), textureCases(&l), rangeCases(), reduceCases(), collectCases(), queueCases(),
		togetherCases(), sortCases(), productCases(), pytorchCases(&l), headerCases(),
	)
	return cases, l.err
}
