package backend_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/backend"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
)

func TestScratchIsZeroEachTimeAndEndsWithItsCall(t *testing.T) {
	Each(t, func(t *testing.T, dev backend.Device) {
		var kept backend.Buffer[uint16]
		for _, n := range []int{100, 0, 101, 1 << 20} {
			Must(0, backend.Scratch(dev, n, func(b backend.Buffer[uint16]) error {
				kept = b
				SameBits(t, Values(b), make([]uint16, n))
				return b.Upload(slices.Repeat([]uint16{7}, n))
			}))
		}
		if err := kept.Download(make([]uint16, kept.Len())); !errors.Is(err, backend.ErrClosed) {
			t.Errorf("a use after the call gave %v", err)
		}

		cached := Must(dev.Usage()).Cached
		for range 2 {
			Must(0, backend.Scratch(dev, 9, backend.Buffer[uint16].Close))
		}
		if now := Must(dev.Usage()).Cached; cached == 0 || now != cached {
			t.Errorf("%d bytes were cached, and now %d", cached, now)
		}
	})
}

func TestScratchErrors(t *testing.T) {
	dev, own := Open(t, "cpu"), errors.New("the caller's")
	fail := func(backend.Buffer[int32]) error { return own }
	Refused(t, backend.Scratch(nil, 1, fail), "device is nil")
	Refused(t, backend.Scratch(dev, -1, fail), "scratch", "negative")
	Refused(t, backend.Scratch[int32](dev, 1, nil), "nil")
	for want, err := range map[error]error{own: backend.Scratch(dev, 1, fail), backend.ErrOutOfMemory: backend.Scratch(dev, 1<<50, fail)} {
		if !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
	Must(0, dev.Close())
	if err := backend.Scratch(dev, 1, fail); !errors.Is(err, backend.ErrClosed) {
		t.Errorf("a closed device gave %v", err)
	}
}

func TestBytesOfASlice(t *testing.T) {
	Each(t, func(t *testing.T, dev backend.Device) {
		words := Buffer[uint16](t, dev, 0x0201, 0x0403, 0x0605)
		SameBits(t, Values(Must(words.Slice(1, 3)).Bytes()), []byte{3, 4, 5, 6})
	})
}

func TestScratchAfterADeviceClosedDuringALoan(t *testing.T) {
	dev := Open(t, "cpu")
	Must(0, backend.Scratch(dev, 1, func(backend.Buffer[uint32]) error { return dev.Close() }))
	if err := backend.Scratch(dev, 1, func(backend.Buffer[uint32]) error { return nil }); !errors.Is(err, backend.ErrClosed) {
		t.Errorf("got %v", err)
	}
}
