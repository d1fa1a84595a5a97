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
