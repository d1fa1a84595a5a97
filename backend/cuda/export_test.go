//go:build cgo && linux

package cuda

import (
	"testing"

	"github.com/lockstep/lockstep/backend"
)

// StandIn opens the stand-in driver, for the tests that import what imports this package.
func StandIn(t *testing.T) backend.Driver {
	driver, err := open(buildLibrary(t, "testdata/standin.c"), 0)
	if err != nil {
		t.Fatal(err)
	}
	return driver
}

// UpgradedForHopper gives the PTX that a card of compute capability 9.0 would load.
func UpgradedForHopper(ptx string) string {
	d := &driver{card: card{canOverlap: true}}
	d.info.Capability = 90
	return d.upgraded(ptx)
}
