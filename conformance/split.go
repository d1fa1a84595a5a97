package conformance

import (
	"math/rand/v2"
	"slices"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/cpu"
)

// randomCuts is the most that are made in a range, beside one after its first item and one before its last.
const randomCuts = 6

// cpuDriver is the CPU backend with control over the ranges that a twin gets. A
// twin must give the same bits for any, but a small run would have only one.
type cpuDriver struct {
	backend.Driver
	// splits cuts each range into pieces, and does them out of order.
	splits bool
}

// openCPU opens a device whose ranges are split, or else one that keeps a tiny run whole.
func openCPU(opts cpu.Options, splits bool) (backend.Device, error) {
	driver, err := cpu.NewDriver(opts)
	if err != nil {
		return nil, err
	}
	return backend.NewDevice(cpuDriver{driver, splits}), nil
}

func (d cpuDriver) Launch(l backend.Launch) error {
	// The backend would time the first item alone, which leaves little of a tiny run to compare.
	const tiny = 16
	l.QuickItems = l.QuickItems || l.Items <= tiny
	if twin := l.Twin; d.splits {
		l.Twin = func(whole backend.Range) {
			for _, piece := range pieces(whole) {
				twin(piece)
			}
		}
	}
	return d.Driver.Launch(l)
}

// pieces tiles a range, from its end back to its start. The same range gives the same pieces.
func pieces(whole backend.Range) (list []backend.Range) {
	rng := rand.New(rand.NewPCG(uint64(whole.Lo), uint64(whole.Hi)))
	cuts := []int{whole.Lo, whole.Lo + 1, whole.Hi - 1, whole.Hi}
	for range randomCuts {
		cuts = append(cuts, whole.Lo+rng.IntN(whole.Hi-whole.Lo))
	}
	slices.Sort(cuts)
	cuts = slices.Compact(cuts)
	for i := len(cuts) - 1; i > 0; i-- {
		list = append(list, backend.Range{Lo: cuts[i-1], Hi: cuts[i], Path: whole.Path})
	}
	return list
}

// pathOf is the CPU path of a device, or "" if it is not the CPU.
func pathOf(dev backend.Device) backend.Path {
	for _, path := range cpu.Paths() {
		if dev != nil && dev.Info().Name == "cpu:"+string(path) {
			return path
		}
	}
	return ""
}
