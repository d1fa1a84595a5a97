package conformance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lockstep/lockstep"
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/cpu"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/memory/hostmem"
)

// ErrNotRun matches the error of Check when all passed but there was no GPU to check.
var ErrNotRun = errors.New("CUDA was not run")

var errNoCases = inputerr.Errorf("there are no cases to run")

// Options say where and for how long Run checks.
type Options struct {
	// Device is "cuda" or "cuda:N" to require that GPU, or "cpu" or "cpu:PATH" to
	// check no GPU. "" and "auto" check the first GPU if there is one, and require
	// one if the environment has LOCKSTEP_REQUIRE_GPU=1.
	Device string
	Seed   uint64
	// For keeps repeating the cases that have no recorded result, with the next seed each round.
	For time.Duration
}

// Check runs the cases on the first GPU and on each CPU path, against portable
// Go. The CPU paths get their items in ranges that are split and out of order.
// A test should skip if the error matches ErrNotRun, and else fail.
func Check(ctx context.Context, cases ...Case) error {
	report, err := Run(ctx, cases, Options{})
	switch {
	case err != nil:
		return err
	case report.Err() != nil:
		return report.Err()
	case report.NotRun != "":
		return fmt.Errorf("%w: %s", ErrNotRun, report.NotRun)
	}
	return nil
}

// Run is Check with options and a full report. Its error is for a run that could not be made.
func Run(ctx context.Context, cases []Case, opts Options) (report *Report, err error) {
	if len(cases) == 0 {
		return nil, errNoCases
	}
	start := time.Now()
	report = &Report{Seed: opts.Seed}
	devices, err := report.openDevices(opts.Device)
	defer func() {
		for _, dev := range devices {
			err = errors.Join(err, dev.Close())
		}
	}()
	if err != nil {
		return nil, err
	}
	reference, err := openCPU(cpu.Options{Path: backend.Portable}, false)
	if err != nil {
		return nil, err
	}
	defer reference.Close()

	for _, c := range cases {
		for _, info := range report.Devices {
			report.Results = append(report.Results, Result{Kernel: c.Kernel, Case: c.String(), Device: info.Name, Recorded: c.Recorded != nil})
		}
	}
	repeatable := slices.ContainsFunc(cases, func(c Case) bool { return c.Recorded == nil })
	for report.Rounds == 0 || repeatable && time.Since(start) < opts.For && report.Err() == nil {
		if err := report.runRound(ctx, cases, devices, reference); err != nil {
			return nil, err
		}
		report.Rounds++
		if report.Rounds == 1 {
			report.MemoryAfterFirstRound = measureMemory(devices[0])
		}
	}
	report.MemoryAtEnd, report.Seconds = measureMemory(devices[0]), time.Since(start).Seconds()
	return report, nil
}

func (r *Report) openDevices(name string) (devices []backend.Device, err error) {
	name = strings.ToLower(cmp.Or(name, "auto"))
	required, _ := strconv.ParseBool(os.Getenv("LOCKSTEP_REQUIRE_GPU"))
	var names []string
	switch {
	case name == "auto":
		names = []string{"cuda"}
	case name != "cpu":
		names = []string{name}
	}
	if strings.HasPrefix(name, "cpu") {
		r.NotRun = "only the CPU was asked for"
	}
	if !strings.HasPrefix(name, "cpu:") {
		for _, path := range slices.Backward(cpu.Paths()) {
			names = append(names, "cpu:"+string(path))
		}
	}
	for _, each := range names {
		dev, err := openToCheck(each)
		if name == "auto" && !required && errors.Is(err, backend.ErrUnavailable) {
			r.NotRun = err.Error()
			continue
		} else if err != nil {
			return devices, err
		}
		devices = append(devices, dev)
		r.Devices = append(r.Devices, dev.Info())
	}
	return devices, nil
}

// openToCheck opens a CPU path with its ranges split, so that portable Go against
// the reference, which is portable Go too, is a check of the twin's independence.
func openToCheck(name string) (backend.Device, error) {
	dev, err := lockstep.Open(name)
	if err != nil || pathOf(dev) == "" {
		return dev, err
	}
	defer dev.Close()
	return openCPU(cpu.Options{Path: pathOf(dev)}, true)
}

func (r *Report) runRound(ctx context.Context, cases []Case, devices []backend.Device, reference backend.Device) error {
	seed := r.Seed + uint64(r.Rounds)
	for i, c := range cases {
		if c.Recorded != nil && r.Rounds > 0 {
			continue
		}
		j := newJudge(ctx, c, reference, seed)
		for k, dev := range devices {
			start, result := time.Now(), &r.Results[i*len(devices)+k]
			failure := j.check(dev)
			if err := ctx.Err(); err != nil {
				return err
			}
			result.Runs++
			result.Seconds += time.Since(start).Seconds()
			result.Seed = seed
			if failure != nil {
				result.Failure = failure.Error()
				result.Mismatch, _ = errors.AsType[*Mismatch](failure)
				result.err = failure
			}
		}
	}
	return nil
}

func measureMemory(dev backend.Device) Memory {
	debug.FreeOSMemory()
	usage, _ := dev.Usage() // a broken device has failed its cases
	return Memory{Host: hostmem.Resident(), Device: dev.Info().Memory - usage.Free}
}
