package cpu

import (
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/internal/pace"
)

func generatedLaunch(items int, do func(backend.Range)) backend.Launch {
	return backend.Launch{Program: &backend.Program{}, Items: items, Twin: do, Source: do, AfterLastSlab: func(int) {}, Interrupted: func() error { return nil }}
}

func driverWith(workers int, paths ...backend.Path) *driver {
	return &driver{Options: Options{Path: paths[len(paths)-1], Workers: workers}, choices: paths}
}

func TestSlowGeneratedItemsStillFillTheirVectors(t *testing.T) {
	var sizes []int
	err := driverWith(1, backend.AVX2).Launch(generatedLaunch(65, func(r backend.Range) {
		sizes = append(sizes, r.Hi-r.Lo)
		time.Sleep(2 * pace.Target)
	}))
	if want := []int{32, 32, 1}; err != nil || !slices.Equal(sizes, want) {
		t.Errorf("got slabs of %v and %v, want %v", sizes, err, want)
	}
}

// Each of the four waits for the others, so the launch ends only if each has a worker.
func TestAFewHeavyItemsAreSharedOut(t *testing.T) {
	var started sync.WaitGroup
	started.Add(4)
	err := driverWith(4, backend.AVX2).Launch(generatedLaunch(4, func(r backend.Range) {
		if r.Hi-r.Lo != 1 {
			t.Errorf("one worker has items %d to %d", r.Lo, r.Hi-1)
		}
		started.Add(r.Lo - r.Hi)
		started.Wait()
	}))
	if err != nil {
		t.Error(err)
	}
}

func TestEveryItemIsDoneOnceWhateverIsTried(t *testing.T) {
	for _, workers := range []int{1, 3, 16} {
		d := driverWith(workers, backend.Portable, backend.AVX2, backend.AVX512)
		var done []atomic.Int32
		l := generatedLaunch(0, func(r backend.Range) {
			for i := r.Lo; i < r.Hi; i++ {
				done[i].Add(1)
			}
		})
		for _, l.Items = range []int{1, 31, 33, 1000, 400_003, 7, 400_003} {
			done = make([]atomic.Int32, l.Items)
			if err := d.Launch(l); err != nil {
				t.Fatal(err)
			}
			for i := range done {
				if times := done[i].Load(); times != 1 {
					t.Fatalf("%d workers did item %d of %d %d times", workers, i, l.Items, times)
				}
			}
		}
	}
}

func TestAPathTakesOverOnlyAfterWinsInARow(t *testing.T) {
	r := newRecord([]backend.Path{backend.Portable, backend.AVX2, backend.AVX512})
	took := map[backend.Path][]time.Duration{backend.Portable: {50, 50, 200, 50, 50, 50}, backend.AVX2: {99}}
	for len(took[backend.Portable]) > 0 {
		if r.path() != backend.AVX512 {
			t.Fatalf("%s took over with %v to go", r.path(), took)
		}
		rival := r.rival()
		r.judge(rival, 100, took[rival][0])
		took[rival] = took[rival][1:]
	}
	if r.path() != backend.Portable {
		t.Errorf("the path is %s", r.path())
	}
}

func TestANamedPathIsNeverLeft(t *testing.T) {
	named, err := NewDriver(Options{Path: backend.Portable})
	if err != nil {
		t.Fatal(err)
	}
	if named.(*driver).recordOf(&backend.Program{}).isTrialDue(time.Hour) {
		t.Error("another path is to be tried")
	}
}

func TestShortLaunchesDoEveryItemOnce(t *testing.T) {
	for _, workers := range []int{2, 5, 16} {
		d := driverWith(workers, backend.AVX2)
		var done []atomic.Int32
		l := generatedLaunch(0, func(r backend.Range) {
			for i := r.Lo; i < r.Hi; i++ {
				done[i].Add(1)
			}
		})
		for _, l.Items = range []int{3, 33, 1000, 4097, 65_536} {
			for _, total := range []cost{5e3, 1e5, 1.5e6} {
				done = make([]atomic.Int32, l.Items)
				known, short := d.recordOf(l.Program), &launch{Launch: l, on: d}
				known.setCost(total / cost(l.Items))
				if !short.runIfShort(known) {
					t.Fatalf("%d items that take %v ns are not short", l.Items, total)
				}
				short.dismissCrew()
				for i := range done {
					if times := done[i].Load(); times != 1 {
						t.Fatalf("%d workers did item %d of %d %d times", workers, i, l.Items, times)
					}
				}
			}
		}
		for worker := 1; worker < workers; worker++ {
			for d.crew.isAwake[worker].Load() { // an idle device keeps no core
				time.Sleep(time.Millisecond)
			}
		}
	}
}

func TestWorkersRestWhileTheMachineIsCrowded(t *testing.T) {
	var c crowding
	var at time.Duration
	after := func(periods int, lost time.Duration) (workers int) {
		for range periods {
			c.noteGap(lost)
			at += period
			workers = c.workers(16, at)
		}
		return workers
	}
	if got := []int{min(after(3, leastGap), after(1, 3*period), after(1, 0)), after(5, 3*period), after(50, 3*period), after(50, 0)}; got[0] != 16 || got[1] > 10 || got[2] != 1 || got[3] != 16 {
		t.Errorf("the workers were %v", got)
	}
}

// A kernel with a tally has Refills, and is as much a step as any.
func TestAShortLaunchMayRefill(t *testing.T) {
	l := generatedLaunch(1<<16, func(backend.Range) {})
	l.Refills = true
	d := driverWith(4, backend.AVX2)
	d.recordOf(l.Program).setCost(1)
	if !(&launch{Launch: l, on: d}).runIfShort(d.recordOf(l.Program)) {
		t.Error("it was not scheduled as a short one")
	}
}

func TestALightFirstShareDoesNotHideHeavyOnes(t *testing.T) {
	s, us := &shortLaunch{shareItems: 1000}, time.Microsecond
	if even, uneven := s.costFrom(1000, 20*us, 30*us), s.costFrom(1000, 20*us, 900*us); even != 20 || uneven != 900 {
		t.Errorf("an item costs %v ns if the shares are even, and %v if not", even, uneven)
	}
}
