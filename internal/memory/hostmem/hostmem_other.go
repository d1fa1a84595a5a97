//go:build !linux

package hostmem

// Resident is 0: this system is not asked.
func Resident() int { return 0 }

func fits(bytes int) bool { return bytes <= Total()-headroom }

func preferHugePages([]byte) {}
