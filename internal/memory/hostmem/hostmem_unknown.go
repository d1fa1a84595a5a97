//go:build !linux && !darwin && !windows

package hostmem

// Total is an upper bound: this system is not asked.
func Total() int { return 1 << 40 }
