package backend_test

import (
	"context"
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/cpu"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/storch"
)

// mapping has memory of its own, can reach pinned memory too, and counts its downloads.
type mapping struct {
	backend.Driver
	downloads atomic.Int64
}

func (m *mapping) Info() backend.Info {
	info := m.Driver.Info()
	info.HostMemory, info.Emulated = false, true
	return info
}

func (m *mapping) Pin(pages []byte) (backend.Memory, error) {
	return backend.Memory{Address: backend.Address{Device: 1, Host: unsafe.Pointer(&pages[0])}}, nil
}

func (m *mapping) Download(dst []byte, src backend.Address) error {
	m.downloads.Add(1)
	return m.Driver.Download(dst, src)
}

func TestOnlyASmallBatchThatIsPromisedGoesStraightToTheHost(t *testing.T) {
	promise := []backend.FillOption{backend.StoresOnly()}
	for _, c := range []struct {
		opts             []backend.FillOption
		words, downloads int
	}{{nil, 100, 1}, {promise, 100, 0}, {promise, 1 << 20, 1}} {
		driver := &mapping{Driver: Must(cpu.NewDriver(cpu.Options{}))}
		dev, want := backend.NewDevice(driver), make([]uint32, c.words)
		want[c.words-1] = 7
		got := Must(backend.Collect(t.Context(), dev, uint64(c.words), func(_ context.Context, dst backend.Buffer[uint32], _ uint64) error { return dst.Upload(want) }, c.opts...))
		if SameBits(t, got, want); int(driver.downloads.Load()) != c.downloads {
			t.Errorf("%d words took %d downloads, want %d", c.words, driver.downloads.Load(), c.downloads)
		}
		Must(0, dev.Close())
	}
}

func TestSmallBatchesOfPhotonsOnEveryDevice(t *testing.T) {
	source := storch.DefaultSource()
	source.NumPhoton = 1000
	want := Must(storch.Generate(t.Context(), Open(t, "cpu:portable"), source, storch.Options{}))
	everywhere(t, func(t *testing.T, dev backend.Device) {
		SameBits(t, Must(storch.Generate(t.Context(), dev, source, storch.Options{})), want)
		left := want
		for batch, err := range storch.Batches(t.Context(), dev, source, storch.Options{BatchSize: 99}) {
			SameBits(t, Must(batch, err), left[:len(batch)])
			left = left[len(batch):]
		}
		if len(left) > 0 {
			t.Errorf("%d photons did not come", len(left))
		}
	})
}

// This is for the race detector.
func TestClosingDuringBatchesThatGoStraightToTheHost(t *testing.T) {
	for range 20 {
		dev := backend.NewDevice(&mapping{Driver: Must(cpu.NewDriver(cpu.Options{}))})
		zeros := func(_ context.Context, dst backend.Buffer[uint32], _ uint64) error {
			return dst.Upload(make([]uint32, dst.Len()))
		}
		var closing sync.WaitGroup
		startClosing := sync.OnceFunc(func() { closing.Go(func() { _ = dev.Close() }) })
		var last error
		for _, last = range backend.Batches(t.Context(), dev, math.MaxUint64, 16, zeros, backend.StoresOnly(), backend.FillAhead()) {
			startClosing()
		}
		if closing.Wait(); !errors.Is(last, backend.ErrClosed) {
			t.Fatalf("got %v", last)
		}
	}
}
