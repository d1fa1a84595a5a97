//go:build unix

package provenance

import (
	"time"

	"golang.org/x/sys/unix"
)

// lastChange is the time of the last change of status. Unlike that of modification, no copy or unpacking can set it back.
func lastChange(path string) (time.Time, error) {
	var status unix.Stat_t
	err := unix.Stat(path, &status)
	return time.Unix(status.Ctim.Unix()), err
}
