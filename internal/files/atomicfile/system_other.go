//go:build !linux && !darwin

package atomicfile

import (
	"os"
)

// mayWrite leaves it to the file's mode.
func mayWrite(string) bool { return true }

func claim(string) (release func()) { return func() {} }

// removeIfUnclaimed goes by age, as there are no claims here.
func removeIfUnclaimed(name string) {
	if isStale(name) {
		_ = os.Remove(name)
	}
}
