package hostmem

import (
	"os"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Total is the memory that this process may use: the machine's, or the limit
// of its control group, as set by a container or a batch scheduler.
func Total() int { return total() }

var total = sync.OnceValue(func() int {
	machine := 1 << 46
	var info unix.Sysinfo_t
	if unix.Sysinfo(&info) == nil {
		machine = int(info.Totalram) * int(info.Unit)
	}
	return min(machine, cgroupLimit(os.DirFS("/")))
})

// Resident is the memory that this process holds now, or 0 if unknown.
func Resident() int {
	kib, _ := strconv.Atoi(field("/proc/self/status", "VmRSS:"))
	return kib << 10
}

func fits(bytes int) bool {
	if bytes > Total()-Resident()-headroom {
		return false
	}
	availableKiB, err := strconv.Atoi(field("/proc/meminfo", "MemAvailable:"))
	if err == nil && bytes > availableKiB<<10 {
		return false
	}
	// A trial mapping finds ulimit -v and strict overcommit. Go takes address
	// space in arenas: one for rounding up, and one for what follows.
	const arenaBytes = 64 << 20
	trial, err := unix.Mmap(-1, 0, bytes+2*arenaBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	return err == nil && unix.Munmap(trial) == nil
}

// preferHugePages makes first writes and streaming through a large slice much faster.
func preferHugePages(block []byte) {
	const hugePage = 2 << 20
	if len(block) >= 2*hugePage {
		block = block[-uintptr(unsafe.Pointer(&block[0]))%hugePage:]
		_ = unix.Madvise(block[:len(block)&^(hugePage-1)], unix.MADV_HUGEPAGE) // only a hint
	}
}

// field returns the first word after prefix in a kernel text file, or "".
func field(file, prefix string) string {
	text, _ := os.ReadFile(file)
	for line := range strings.Lines(string(text)) {
		if rest, ok := strings.CutPrefix(line, prefix); ok {
			word, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
			return word
		}
	}
	return ""
}
