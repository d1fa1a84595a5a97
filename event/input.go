package event

import (
	"context"
	"io"
	"slices"
	"sync"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/files/npy"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/internal/photons/gensteps"
	"github.com/lockstep/lockstep/internal/photons/photonwords"
	"github.com/lockstep/lockstep/sphoton"
)

// InputPhotons are those that an event was given. They are read as they are needed, so they need not fit in memory.
type InputPhotons interface {
	Len() uint64
	// ReadPhotons fills dst, from photon first on. Several goroutines may call it at once.
	ReadPhotons(dst []sphoton.Photon, first uint64) error
}

// InputSlice is InputPhotons in memory.
type InputSlice []sphoton.Photon

// Len implements InputPhotons.
func (s InputSlice) Len() uint64 { return uint64(len(s)) }

// ReadPhotons implements InputPhotons.
func (s InputSlice) ReadPhotons(dst []sphoton.Photon, first uint64) error {
	if err := checkWindow(s, len(dst), first); err != nil {
		return err
	}
	copy(dst, s[first:])
	return nil
}

func checkWindow(input InputPhotons, n int, first uint64) error {
	if first > input.Len() || uint64(n) > input.Len()-first {
		return inputerr.Errorf("%d photons from %d run past the %d input photons", n, first, input.Len())
	}
	return nil
}

// inputFile is an inphoton.npy.
type inputFile struct {
	name   string
	source io.ReaderAt
	size   int64
	header npy.Header

	mu     sync.Mutex
	reader *npy.Reader // which has come to photon next, or nil
	next   uint64
}

// OpenInput reads the header of an inphoton.npy of size bytes: (n, 4, 4), of f4, or of f8 that is
// then narrowed. Errors call it name. Keep source open for as long as the event is used.
func OpenInput(name string, source io.ReaderAt, size int64) (InputPhotons, error) {
	if source == nil {
		return nil, inputerr.Errorf("%s: no file was given", name)
	}
	f := &inputFile{name: name, source: source, size: size}
	if err := f.rewind(); err != nil {
		return nil, err
	}
	f.header = f.reader.Header
	if shape := f.header.Shape; len(shape) != 3 || !slices.Equal(shape[1:], npy.Shape{4, 4}) {
		return nil, inputerr.Errorf("%s: shape: input photons are (n, 4, 4), not %v", name, shape)
	}
	if err := f.reader.CheckFloats(); err != nil {
		return nil, err
	}
	return f, nil
}

func (f *inputFile) Len() uint64 { return f.header.Shape[0] }

func (f *inputFile) rewind() (err error) {
	f.reader, err = npy.NewReader(f.name, io.NewSectionReader(f.source, 0, f.size))
	f.next = 0
	return err
}

func (f *inputFile) ReadPhotons(dst []sphoton.Photon, first uint64) error {
	if err := checkWindow(f, len(dst), first); err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	err := f.moveTo(first)
	if err == nil {
		err = f.read(dst)
	}
	f.next += uint64(len(dst))
	if err != nil {
		f.reader = nil
	}
	return err
}

func (f *inputFile) moveTo(photon uint64) error {
	if f.reader == nil || photon < f.next {
		if err := f.rewind(); err != nil {
			return err
		}
	}
	photonBytes := npy.Header{Type: f.header.Type, Shape: f.header.Shape[1:]}.DataBytes()
	gap := photon - f.next
	f.next = photon
	return f.reader.Skip(gap * photonBytes)
}

func (f *inputFile) read(dst []sphoton.Photon) error {
	if f.header.Type == npy.F4 {
		return f.reader.Next(memview.Bytes(dst))
	}
	wide := make([]photonwords.Wide, len(dst))
	err := f.reader.Next(memview.Bytes(wide))
	for i := range wide {
		dst[i] = photonwords.Narrow(&wide[i])
	}
	return err
}

// fillWithInput copies the photons from id first on to the device, which then flags and numbers them.
func (e *Event) fillWithInput(ctx context.Context, dst backend.Buffer[sphoton.Photon], first uint64) error {
	const blockPhotons = 1 << 14
	room := make([]sphoton.Photon, min(dst.Len(), blockPhotons))
	for done := 0; done < dst.Len() && ctx.Err() == nil; {
		block := room[:min(len(room), dst.Len()-done)]
		if err := e.setup.Input.ReadPhotons(block, first+uint64(done)); err != nil {
			return err
		}
		if err := gensteps.UploadAt(dst, done, block); err != nil {
			return err
		}
		done += len(block)
	}
	return event_inputKernel.Run(ctx, e.dev, dst.Len(), inputArgs{dst, first}, backend.QuickItems())
}
