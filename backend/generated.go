package backend

import (
	"fmt"
	"math"
	"reflect"
	"strings"
	"sync"
	"unsafe"

	"github.com/lockstep/lockstep/backend/internal/generated"
	"github.com/lockstep/lockstep/internal/kernelabi"
	"github.com/lockstep/lockstep/internal/kernelabi/layout"
)

func generatedKernel(function func(x, y, z int, args unsafe.Pointer), args reflect.Type, code *generated.Kernel) kernel {
	return kernel{
		program:   Program{Name: code.Name, Entry: code.Entry, PTX: code.PTX},
		fast:      Program{Name: code.Name, Entry: kernelabi.FastEntry(code.Entry), PTX: code.PTX},
		coarse:    Program{Name: code.Name, Entry: kernelabi.CoarseEntry(code.Entry), PTX: code.PTX},
		plan:      planGenerated(args, code, layout.CheckGoArguments),
		generated: code,
		function:  function,
	}
}

// planGenerated checks that the code is fit to run, and on first use that it is for the arguments as they now are.
func planGenerated(argsType reflect.Type, code *generated.Kernel, checkArguments func(*layout.Type) error) func() (argPlan, error) {
	plan := sync.OnceValues(func() (argPlan, error) {
		args := layout.OfType(argsType)
		if checkArguments(args) != nil || !strings.HasSuffix(code.Entry, layout.Entry("", args)) {
			return argPlan{}, fmt.Errorf("%w: it was generated for another version of %s: run go generate", ErrKernel, args.Name)
		}
		return newArgPlan(args), nil
	})
	return func() (argPlan, error) {
		if err := code.Check(); err != nil {
			return argPlan{}, err
		}
		return plan()
	}
}

// prepareGenerated packs the arguments, and has the guard choose a version.
func (r *run) prepareGenerated() {
	code, launch := r.kernel.generated, &r.launch
	room := kernelabi.HiddenAt(max(kernelabi.GridBytes(r.plan.size, r.items.dimensions), code.FastArgBytes)) + kernelabi.HiddenBytes
	launch.Args, r.version = code.Choose(r.items.appendSides(r.packArgs(room)), 0, launch.Items)
	if r.version.IsFast {
		launch.Program = &r.kernel.fast
	}
	launch.ItemsPerThread, launch.Refills = r.version.ItemsPerThread, r.version.Refills // the PTX deals the items out
	launch.ThreadsPerItem = r.version.ThreadsPerItem
	if !r.dev.info.HostMemory {
		r.shapeBlocks()
		launch.MostResident = r.version.MostResident
		launch.QuickItems = launch.QuickItems || isQuick(code.Work, launch.Items, r.dev.info.Units)
		launch.Polls, launch.MaxSlab = code.Work == 0, kernelabi.MaxLaunchItems
	}
}

// shapeBlocks suits a GPU's threads to the size of the run.
func (r *run) shapeBlocks() {
	code, launch, info := r.kernel.generated, &r.launch, &r.dev.info
	ofMultiprocessor := launch.Items / max(info.Units, 1)
	switch {
	case code.SuitsCoarse(r.version, launch.Args, launch.Items, multiprocessorsOf(info)):
		launch.Program, launch.ItemsPerThread = &r.kernel.coarse, code.Coarse.Turns
		if code.Coarse.ByWarps {
			launch.ThreadsPerItem, launch.BlockThreads = kernelabi.WarpThreads, kernelabi.BlockThreadsByWarps
		}
	case info.Emulated:
	case r.version.MayTakeFewer:
		launch.ItemsPerThread = min(launch.ItemsPerThread, max(ofMultiprocessor/threadsOfMultiprocessor, 1))
	case r.version.FitsAnyBlock && ofMultiprocessor < threadsOfMultiprocessor:
		launch.BlockThreads = smallBlockThreads
	}
}

// In small blocks, a few long items are shared evenly among the multiprocessors.
const smallBlockThreads = 64

// threadsOfMultiprocessor is the most that any card's runs at once. A run that has no more items than that is quickest with one in each.
const threadsOfMultiprocessor = 2048

// multiprocessorsOf takes the PTX runner for a GPU that no run fills. It then gets one item in each thread, and so can name the two that race.
func multiprocessorsOf(info *Info) int {
	if info.Emulated {
		return math.MaxInt32
	}
	return info.Units
}

// isQuick works out the promise of QuickItems for a GPU, from the most instructions that an item takes.
func isQuick(work, items, multiprocessors int) bool {
	const onMultiprocessor = 1 << 31 // that of a slow GPU does these in some tens of milliseconds
	return work > 0 && items/max(multiprocessors, 1) <= onMultiprocessor/work
}
