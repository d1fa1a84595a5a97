//go:build !linux && !darwin && !windows

package atomicfile

func freeBytes(string) (free uint64, known bool) { return 0, false }
