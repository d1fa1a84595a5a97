package timing

import (
	"fmt"
	"runtime"

	"github.com/lockstep/lockstep/backend/cpu"
)

// CPUColumns gives the devices that a table of CPU speeds compares: each path on one core, the default device on one, and then on all.
func CPUColumns() (headings []string, devices []cpu.Options) {
	for _, path := range cpu.Paths() {
		headings = append(headings, string(path))
		devices = append(devices, cpu.Options{Path: path, Workers: 1})
	}
	headings = append(headings, "cpu", fmt.Sprint(runtime.GOMAXPROCS(0), " cores"))
	return headings, append(devices, cpu.Options{Workers: 1}, cpu.Options{})
}
