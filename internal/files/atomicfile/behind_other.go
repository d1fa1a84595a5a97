//go:build !linux

package atomicfile

import "os"

func writeBehind(*os.File, int64, int64) error { return nil }
