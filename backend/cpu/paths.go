package cpu

import (
	"bufio"
	"os"
	"runtime"
	"strings"
	"sync"

	"golang.org/x/sys/cpu"

	"github.com/lockstep/lockstep/backend"
)

// Paths lists the code paths that this processor and build can run, slowest first.
func Paths() []backend.Path {
	paths := []backend.Path{backend.Portable}
	if hasAssembly && runtime.GOARCH == "arm64" {
		paths = append(paths, backend.NEON)
	}
	if hasAssembly && cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		paths = append(paths, backend.AVX2)
		if cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ {
			paths = append(paths, backend.AVX512)
		}
	}
	return paths
}

// model names the processor where Linux does, and else the architecture.
var model = sync.OnceValue(func() string {
	if file, err := os.Open("/proc/cpuinfo"); err == nil {
		defer file.Close()
		for lines := bufio.NewScanner(file); lines.Scan(); {
			if key, value, _ := strings.Cut(lines.Text(), ":"); strings.TrimSpace(key) == "model name" {
				return strings.TrimSpace(value)
			}
		}
	}
	return runtime.GOARCH
})
