//go:build cgo && linux

package cuda_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/cuda"
	"github.com/lockstep/lockstep/conformance"
	"github.com/lockstep/lockstep/conformance/cases"
	"github.com/lockstep/lockstep/internal/kernelabi"
	"github.com/lockstep/lockstep/internal/kernelabi/layout"
	"github.com/lockstep/lockstep/internal/testsupport/specimens"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
)

// launch is what the stand-in was given.
type launch struct {
	entry       string
	grid, block [3]int
	shared      int
	lo, hi      int
	args        []byte
}

// witness notes what passes between the Device and the driver.
type witness struct {
	backend.Driver
	log       string
	addresses []uint64
	after     func(request backend.Launch, launches []launch)
}

// largeCard has as many multiprocessors as an H100.
type largeCard struct{ backend.Driver }

func (c largeCard) Info() backend.Info {
	info := c.Driver.Info()
	info.Units = 132
	return info
}

func watch(t *testing.T, after func(backend.Launch, []launch)) (*witness, backend.Device) {
	return watchDriver(t, cuda.StandIn(t), after)
}

func watchDriver(t *testing.T, driver backend.Driver, after func(backend.Launch, []launch)) (*witness, backend.Device) {
	w := &witness{Driver: driver, log: filepath.Join(t.TempDir(), "launches"), after: after}
	t.Setenv("STANDIN_LAUNCHES", w.log)
	dev := backend.NewDevice(w)
	t.Cleanup(func() { dev.Close() })
	return w, dev
}

func (w *witness) Alloc(bytes int) (backend.Memory, error) {
	memory, err := w.Driver.Alloc(bytes)
	w.addresses = append(w.addresses, memory.Device)
	return memory, err
}

func (w *witness) Launch(request backend.Launch) error {
	Must(0, os.WriteFile(w.log, nil, 0o644))
	err := w.Driver.Launch(request)
	var launches []launch
	for line := range strings.Lines(string(Must(os.ReadFile(w.log)))) {
		var l launch
		Must(fmt.Sscanf(line, "%s %d %d %d %d %d %d %d %d %d %x", &l.entry, &l.grid[0], &l.grid[1], &l.grid[2], &l.block[0], &l.block[1], &l.block[2], &l.shared, &l.lo, &l.hi, &l.args))
		launches = append(launches, l)
	}
	w.after(request, launches)
	return err
}

func textOfEntry(program *backend.Program) string {
	_, text, _ := strings.Cut(program.PTX, ".entry "+program.Entry+"(")
	text, _, _ = strings.Cut(text, ".entry ")
	return text
}

// checkCover holds that the launches take each item once, with no block to spare.
func checkCover(t *testing.T, request backend.Launch, launches []launch, perThread int) {
	next := 0
	for _, l := range launches {
		threads, text := 256, textOfEntry(request.Program)
		if request.ThreadsPerItem > 0 {
			_, declared, _ := strings.Cut(text, ".maxntid ")
			Must(fmt.Sscanf(declared, "%d,", &threads))
		}
		if request.BlockThreads > 0 && strings.Contains(text, "%ntid.x") { // which asks for the size of its block
			threads = min(threads, request.BlockThreads)
		}
		blockItems := threads * perThread / max(request.ThreadsPerItem, 1)
		blocks := (l.hi - l.lo + blockItems - 1) / blockItems
		if request.Refills { // any number of blocks will do
			blocks = min(blocks, max(l.grid[0], 1))
		}
		if l.entry != request.Program.Entry || l.lo != next || l.hi <= l.lo || l.grid != [3]int{blocks, 1, 1} || l.block != [3]int{threads, 1, 1} || l.shared != 0 {
			t.Errorf("%d items at %d a thread: after item %d came %+v", request.Items, perThread, next, l)
		}
		if !bytes.Equal(l.args, request.Args) {
			t.Errorf("%s reads the arguments %x, but was given %x", l.entry, l.args, request.Args)
		}
		next = l.hi
	}
	if next != request.Items {
		t.Errorf("%s: %d of %d items were launched", request.Program.Name, next, request.Items)
	}
}

// These kernels find their share of the items at run time, and not from a constant.
var dealtForEachRun = []string{"reduce_sum32", "reduce_sum64", "reduce_minmax", "reduce_histogram", "reduce_compact"}

func TestEveryKernelIsLaunchedAsItsPTXWasBuilt(t *testing.T) {
	launched := map[string]bool{}
	check := func(request backend.Launch, launches []launch) {
		var perThread int
		name := request.Program.Name
		if strings.HasSuffix(request.Program.Entry, "_fast") {
			name += ", in its fast version"
		}
		if strings.HasSuffix(request.Program.Entry, "_coarse") {
			name += ", in its coarse version"
		}
		_, note, _ := strings.Cut(request.Program.PTX, layout.ItemsNote(name))
		Must(fmt.Sscan(note, &perThread))
		if slices.Contains(dealtForEachRun, request.Program.Name) {
			perThread = request.ItemsPerThread
		}
		checkCover(t, request, launches, perThread)
		launched[request.Program.Name] = true
	}
	// A product takes some of its tiles only on a large card.
	for _, driver := range []backend.Driver{cuda.StandIn(t), largeCard{cuda.StandIn(t)}} {
		_, dev := watchDriver(t, driver, check)
		for _, c := range Must(cases.All()) {
			if !launched[c.Kernel] {
				_ = conformance.Compare(t.Context(), dev, dev, 1, c) // the stand-in's kernels write nothing
			}
		}
	}
	for _, c := range Must(cases.All()) {
		if !launched[c.Kernel] && c.Kernel != "smallTile64" { // the stand-in passes for a card with tensor cores
			t.Errorf("%v launched no %s", c, c.Kernel)
		}
	}
}

type mixedArgs struct {
	Small  [2]uint16
	Signed int32
	Out    backend.Buffer[uint32]
	Inner  struct {
		Table backend.Texture[float32]
		Wide  float64
	}
	Empty backend.Buffer[float32]
	Last  float32
}

func mixedKernel(opts ...backend.Option) *backend.Kernel[mixedArgs] {
	entry := layout.Entry("mixed", layout.Of[mixedArgs]())
	return backend.NewKernel("mixed", ".entry "+entry+"(_param_1[72])", func(backend.Range, *mixedArgs) {}, opts...)
}

func newMixedArgs(dev backend.Device) mixedArgs {
	args := mixedArgs{Small: [2]uint16{1, 2}, Signed: -3, Last: 0.25}
	args.Out = Must(Must(backend.Alloc[uint32](dev, "out", 10)).Slice(3, 9))
	args.Inner.Table = Must(backend.NewTexture(dev, "table", 3, 2, make([]float32, 6), backend.TextureOptions{}))
	args.Inner.Wide = 1.5
	return args
}

func TestArgumentsArriveAsCWouldLayThemOut(t *testing.T) {
	var got []byte
	w, dev := watch(t, func(_ backend.Launch, launches []launch) { got = launches[0].args })
	Must(0, mixedKernel().Run(t.Context(), dev, 1, newMixedArgs(dev)))
	var want []byte
	for _, field := range []any{
		[2]uint16{1, 2}, int32(-3),
		w.addresses[0] + 3*4, int64(6),
		uint64(5), int32(3), int32(2), 1.5, // 5 is the stand-in's texture handle
		uint64(0), int64(0),
		float32(0.25), uint32(0),
	} {
		want = Must(binary.Append(want, binary.LittleEndian, field))
	}
	if !bytes.Equal(got, want) {
		t.Errorf("got  %x\nwant %x", got, want)
	}
}

func TestGridsAtEverySize(t *testing.T) {
	_, dev := watch(t, func(request backend.Launch, launches []launch) { checkCover(t, request, launches, 3) })
	args := newMixedArgs(dev)
	for _, n := range []int{1, 767, 768, 769, 3*4096 + 1, 1<<33 + 5} {
		Must(0, mixedKernel(backend.ItemsPerThread(3)).Run(t.Context(), dev, n, args))
		Must(0, mixedKernel(backend.ItemsPerThread(3), backend.QuickItems()).Run(t.Context(), dev, n, args))
	}
}

// The stand-in runs 4096 threads at once.
func TestSlowLaunchesStayAtOneWaveOfThreads(t *testing.T) {
	t.Setenv("STANDIN_LAUNCH_MS", "25")
	var got []launch
	_, dev := watch(t, func(_ backend.Launch, launches []launch) { got = launches })
	Must(0, mixedKernel().Run(t.Context(), dev, 4*4096, newMixedArgs(dev)))
	if len(got) != 4 {
		t.Errorf("the launches were %+v", got)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 60*time.Millisecond)
	defer cancel()
	if err := mixedKernel().Run(ctx, dev, 1<<30, newMixedArgs(dev)); !errors.Is(err, context.DeadlineExceeded) || len(got) > 3 {
		t.Errorf("got %v after %d launches", err, len(got))
	}
}

func TestNoLaunchOfAGeneratedKernelOutgrowsItsRanks(t *testing.T) {
	_, dev := watch(t, func(request backend.Launch, launches []launch) {
		checkCover(t, request, launches, request.ItemsPerThread)
		for _, l := range launches {
			if l.hi-l.lo >= kernelabi.FirstRank || request.ItemsPerThread < 12 {
				t.Errorf("one launch has items %d to %d, at %d a thread", l.lo, l.hi, request.ItemsPerThread)
			}
		}
	})
	Must(0, specimens.FarKernel.Run(t.Context(), dev, 1<<35, specimens.FarArgs{}, backend.QuickItems()))
}

// The stand-in's kernels do nothing, so the test plays the kernel's part.
func TestAGeneratedKernelsFailureAndStopPassThroughTheDriversAddresses(t *testing.T) {
	const mapped = 1 << 62 // how far above the host's address the stand-in's kernels reach pinned memory
	var asKernel func(record, flags backend.Address)
	var w *witness
	w, dev := watch(t, func(request backend.Launch, launches []launch) {
		hidden := launches[0].args[len(request.Args)-kernelabi.HiddenBytes:]
		record, word := binary.LittleEndian.Uint64(hidden[kernelabi.RecordAddressAt:]), make([]byte, 8)
		Must(0, w.Download(word, backend.Address{Device: record + kernelabi.FlagsAddressAt}))
		flags := binary.LittleEndian.Uint64(word)
		if flags < mapped {
			t.Fatalf("the flags are at %#x, which the driver did not give", flags)
		}
		asKernel(backend.Address{Device: record}, backend.Address{Device: flags - mapped})
	})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	run := func() error { return specimens.SpinKernel.Run(ctx, dev, 100, specimens.SpinArgs{}) }

	asKernel = func(record, flags backend.Address) {
		failure := binary.LittleEndian.AppendUint64(nil, (kernelabi.FirstRank-7)<<32)
		Must(0, w.Upload(record, binary.LittleEndian.AppendUint64(failure, 30)))
		Must(0, w.Upload(backend.Address{Device: flags.Device + kernelabi.FailedAt}, []byte{1}))
	}
	if failure, ok := errors.AsType[*backend.ItemError](run()); !ok || failure.Item != 37 {
		t.Errorf("got %v, want item 37", failure)
	}

	asKernel = func(_, _ backend.Address) {}
	Must(0, run())

	asKernel = func(_, flags backend.Address) {
		cancel()
		for stop := []byte{0}; stop[0] == 0; time.Sleep(time.Millisecond) {
			Must(0, w.Download(stop, flags))
		}
	}
	if err := run(); !errors.Is(err, context.Canceled) || len(w.addresses) != 1 {
		t.Errorf("got %v, after %d allocations", err, len(w.addresses))
	}
}

func TestAKernelThatPollsStartsAtThePaceOfItsLastRun(t *testing.T) {
	const wave = 4096
	for _, c := range []struct {
		watchdog, milliseconds string
		isRemembered           bool
	}{{"0", "0", true}, {"1", "0", false}, {"0", "25", false}} {
		t.Setenv("STANDIN_WATCHDOG", c.watchdog)
		t.Setenv("STANDIN_LAUNCH_MS", c.milliseconds)
		var firsts []int
		_, dev := watch(t, func(request backend.Launch, launches []launch) {
			checkCover(t, request, launches, 1)
			firsts = append(firsts, launches[0].hi)
		})
		for range 8 {
			Must(0, specimens.SpinKernel.Run(t.Context(), dev, 2*wave, specimens.SpinArgs{}))
		}
		if firsts[0] != wave || slices.Contains(firsts, 2*wave) != c.isRemembered {
			t.Errorf("%+v: the first launches had %v items", c, firsts)
		}
	}
}

func TestAStreamHoldsBoundedMemory(t *testing.T) {
	dev := backend.NewDevice(cuda.StandIn(t))
	defer dev.Close()
	StaysFlat(t, dev, 300_000, func(ctx context.Context) error {
		return specimens.StirAndTallyKernel.Run(ctx, dev, 1, specimens.StirArgs{})
	})
}
