package atomicfile

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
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
	size, units := float64(bytes), []string{"B", "kB", "MB", "GB", "TB", "PB", "EB"}
	for size >= 999.5 {
		size, units = size/1000, units[1:]
	}
	return fmt.Sprintf("%.3g %s (%d bytes)", size, units[0], bytes)
}
