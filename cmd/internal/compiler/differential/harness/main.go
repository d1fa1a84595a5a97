package harness

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/lockstep/lockstep"
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/cpu"
	"github.com/lockstep/lockstep/backend/kernelrt"
	"github.com/lockstep/lockstep/internal/kernelabi/layout"
	"github.com/lockstep/lockstep/internal/testsupport/guarded"
	"github.com/lockstep/lockstep/kerneltest"
)

// Program is one random program, compiled and as ordinary Go.
type Program struct {
	Seed   uint64
	Items  int
	Kernel *backend.Kernel[Args]
	Plain  func(int, *Args)
}

// Wrap makes a kernel of a function for cpu:source, or of code for the CPU's paths.
func Wrap(function func(int, *Args), sites []string, portable func(c kernelrt.Call, lo, hi int)) *backend.Kernel[Args] {
	return kernelrt.New(function, kernelrt.Definition{
		Version: kernelrt.Version, Entry: layout.Entry("wrapped", layout.Of[Args]()), ItemsPerThread: 1,
		Sites: sites, Sharing: allCollections(), Portable: portable,
	})
}

// Check holds each program, on each of the named devices, to ordinary Go. It
// writes the outcomes as JSON, by seed. The device "runner" is the PTX runner,
// and "vectors" is each vector path, with a guard page after its buffers and again before them.
func Check(programs []Program, names []string, outcomes io.Writer) (err error) {
	var devices []backend.Device
	for _, open := range openers(append([]string{"cpu:source"}, names...)) {
		dev, err := open()
		if err != nil {
			return err
		}
		defer dev.Close()
		devices = append(devices, dev)
	}
	bySeed := map[uint64]Outcome{}
	for _, p := range programs {
		outcome, fault := p.check(devices[0], devices[1:])
		if bySeed[p.Seed] = outcome; fault != nil {
			err = errors.Join(err, fmt.Errorf("program %d: %w", p.Seed, fault))
		}
	}
	return errors.Join(err, json.NewEncoder(outcomes).Encode(bySeed))
}

func (p Program) check(source backend.Device, devices []backend.Device) (Outcome, error) {
	want, err := Run(source, Wrap(p.Plain, nil, nil), p.Seed, p.Items)
	if err != nil {
		return want, err
	}
	for i, dev := range devices {
		got, err := Run(dev, p.Kernel, p.Seed, p.Items)
		if i == 0 && got.Failed == want.Failed { // Go words its panics in its own way
			want.Cause = got.Cause
		}
		if err != nil || got != want {
			return want, errors.Join(fmt.Errorf("%s gives %+v, and ordinary Go %+v", dev.Info().Name, got, want), err)
		}
	}
	return want, nil
}

func openers(names []string) (list []func() (backend.Device, error)) {
	for _, name := range names {
		switch name {
		case "runner":
			list = append(list, kerneltest.OpenRunner)
		case "vectors":
			for _, path := range cpu.Paths()[1:] {
				for _, side := range guarded.Sides {
					list = append(list, func() (backend.Device, error) { return guarded.Open(path, side) })
				}
			}
		default:
			list = append(list, func() (backend.Device, error) { return lockstep.Open(name) })
		}
	}
	return list
}
