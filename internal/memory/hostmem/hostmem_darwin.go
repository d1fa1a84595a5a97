package hostmem

import "golang.org/x/sys/unix"

// Total is the machine's memory.
func Total() int {
	bytes, err := unix.SysctlUint64("hw.memsize")
	if err != nil {
		return 1 << 40
	}
	return int(bytes)
}
