//go:build !cgo || !linux

package cuda

import (
	"fmt"

	"github.com/lockstep/lockstep/backend"
)

var errBuild = fmt.Errorf("CUDA is %w: this program was built without cgo or not for Linux", backend.ErrUnavailable)

func open(string, int) (backend.Driver, error) { return nil, errBuild }
func list(string) ([]backend.Info, error)      { return nil, errBuild }
