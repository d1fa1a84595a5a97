package atomicfile

import (
	"fmt"
	"math"
	"os"
	"path/filepath"

	"github.com/lockstep/lockstep/internal/files/count"
)

// CheckRoom refuses a file that cannot fit on its disk. An older file of that
// name gives no room, as it stays until the new one is whole. If the system does
// not tell how much is free, any size passes.
func CheckRoom(path string, bytes uint64) error {
	free, known := freeBytes(existingFolder(folderOf(followLinks(path))))
	if !known || bytes <= free {
		return nil
	}
	return fmt.Errorf("%s needs at least %s, but its disk has only %s free", path, describeSize(bytes), describeSize(free))
}

// existingFolder is folder or, if that is still to be made, the nearest one above it.
func existingFolder(folder string) string {
	for {
		_, err := os.Stat(folder)
		parent := filepath.Dir(filepath.Clean(folder))
		if err == nil || parent == folder {
			return folder
		}
		folder = parent
	}
}

// describeSize is such as "64 TB (64000000000128 bytes)".
func describeSize(bytes uint64) string {
	if bytes == math.MaxUint64 {
		return "2^64 bytes"
	}
	return fmt.Sprintf("%sB (%d bytes)", count.Scaled(float64(bytes)), bytes)
}
