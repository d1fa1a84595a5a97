//go:build cgo && linux

package cuda

// #include "shim.h"
import "C"

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/lockstep/lockstep/backend"
)

// More calls at once than this wait their turn, rather than each spinning in the driver.
const maxStreams = 16

type driver struct {
	*library
	card
	poisoned  atomic.Pointer[error] // what later calls fail with, once the context is lost
	cannotPin atomic.Bool

	turns        chan struct{}
	mu           sync.Mutex
	streams      []C.ls_handle // idle
	queueStreams []*stream     // idle

	loading   sync.Mutex
	modules   map[string]C.ls_handle // by PTX
	functions sync.Map               // *backend.Program to *function
	gated     sync.Map               // *backend.Program to its copy with a gate, or to nil
}

func open(path string, index int) (backend.Driver, error) {
	lib, err := load(path)
	if err != nil {
		return nil, err
	}
	c, err := lib.describe(index)
	if err == nil {
		err = lib.errorOf(C.ls_retain(lib.gpu, C.int(index)))
	}
	if err != nil {
		lib.free()
		return nil, err
	}
	return &driver{library: lib, card: c, turns: make(chan struct{}, maxStreams), modules: map[string]C.ls_handle{}}, nil
}

func (d *driver) Info() backend.Info { return d.info }

func (d *driver) Close() (err error) {
	for _, stream := range d.streams {
		err = cmp.Or(err, d.checkFree(C.ls_stream_destroy(d.gpu, stream)))
	}
	for _, s := range d.queueStreams {
		err = cmp.Or(err, s.close())
	}
	for _, module := range d.modules {
		err = cmp.Or(err, d.checkFree(C.ls_module_unload(d.gpu, module)))
	}
	err = cmp.Or(err, d.checkFree(C.ls_release(d.gpu)))
	d.free()
	return err
}

// onStream lends call a stream that nothing else is using.
func (d *driver) onStream(call func(stream C.ls_handle) C.ls_status) error {
	d.turns <- struct{}{}
	defer func() { <-d.turns }()
	if err := d.earlierFault(); err != nil {
		return err
	}
	stream, err := d.takeStream()
	if err != nil {
		return err
	}
	status := call(stream)
	d.mu.Lock()
	d.streams = append(d.streams, stream)
	d.mu.Unlock()
	return d.check(status)
}

func (d *driver) takeStream() (C.ls_handle, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if last := len(d.streams) - 1; last >= 0 {
		stream := d.streams[last]
		d.streams = d.streams[:last]
		return stream, nil
	}
	var stream C.ls_handle
	err := d.check(C.ls_stream_create(d.gpu, &stream))
	return stream, err
}

func (d *driver) FreeMemory() (int, error) {
	if err := d.earlierFault(); err != nil {
		return 0, err
	}
	var bytes C.size_t
	err := d.check(C.ls_free_memory(d.gpu, &bytes))
	return int(bytes), err
}

func (d *driver) Alloc(bytes int) (backend.Memory, error) {
	// Any size beyond the card must fail as out of memory, not as an invalid value.
	bytes = min(bytes, 2*d.info.Memory)
	var address C.uint64_t
	err := d.onStream(func(s C.ls_handle) C.ls_status {
		return C.ls_alloc(d.gpu, s, C.size_t(bytes), &address)
	})
	if err != nil {
		return backend.Memory{}, err
	}
	return backend.Memory{
		Address: backend.Address{Device: uint64(address)},
		Free:    func() error { return d.checkFree(C.ls_free(d.gpu, address)) },
	}, nil
}

// pinners keeps each Pinner reachable: collecting one in use is fatal, and a
// program may drop a device without closing it.
var pinners sync.Map

// Pin leaves the pages as they are on a system that cannot register memory.
// Transfers then pass through the driver's own buffers, and are only slower.
func (d *driver) Pin(pages []byte) (backend.Memory, error) {
	if err := d.earlierFault(); err != nil || d.cannotPin.Load() {
		return backend.Memory{}, err
	}
	host := unsafe.Pointer(&pages[0])
	pinner := new(runtime.Pinner)
	pinner.Pin(host)
	var address C.uint64_t
	status := C.ls_pin(d.gpu, host, C.size_t(len(pages)), &address)
	if status.code != 0 {
		pinner.Unpin()
		if status.code == C.LS_NOT_SUPPORTED {
			d.cannotPin.Store(true)
			return backend.Memory{}, nil
		}
		return backend.Memory{}, d.check(status)
	}
	pinners.Store(host, pinner)
	unpin := func() error {
		status := C.ls_unpin(d.gpu, host)
		if status.code == 0 { // or else the driver may still hold the pages, and Go must not reuse them
			pinners.Delete(host)
			pinner.Unpin()
		}
		return d.checkFree(status)
	}
	return backend.Memory{Address: backend.Address{Device: uint64(address)}, Free: unpin}, nil
}

func (d *driver) NewTexture(width, height, channels int, texels []float32, opts backend.TextureOptions) (backend.Memory, error) {
	shape := C.ls_array_desc{width: C.size_t(width), height: C.size_t(height), format: C.LS_FORMAT_FLOAT, channels: C.uint(channels)}
	// cumath numbers its modes as CUDA does.
	sampler := C.ls_texture_desc{address: [3]C.int{C.int(opts.Address), C.int(opts.Address)}, filter: C.int(opts.Filter)}
	if opts.Normalized {
		sampler.flags = C.LS_NORMALIZED_COORDINATES
	}
	var array C.ls_handle
	var texture C.uint64_t
	err := d.onStream(func(s C.ls_handle) C.ls_status {
		return C.ls_texture_create(d.gpu, s, shape, unsafe.Pointer(&texels[0]), sampler, &array, &texture)
	})
	if err != nil {
		return backend.Memory{}, err
	}
	return backend.Memory{
		Address: backend.Address{Device: uint64(texture)},
		Free:    func() error { return d.checkFree(C.ls_texture_destroy(d.gpu, array, texture)) },
	}, nil
}

func (d *driver) Upload(dst backend.Address, src []byte) error {
	return d.onStream(func(s C.ls_handle) C.ls_status {
		return C.ls_upload(d.gpu, s, C.uint64_t(dst.Device), unsafe.Pointer(&src[0]), C.size_t(len(src)))
	})
}

func (d *driver) Download(dst []byte, src backend.Address) error {
	return d.onStream(func(s C.ls_handle) C.ls_status {
		return C.ls_download(d.gpu, s, unsafe.Pointer(&dst[0]), C.uint64_t(src.Device), C.size_t(len(dst)))
	})
}

func (d *driver) Copy(dst, src backend.Address, bytes int) error {
	return d.onStream(func(s C.ls_handle) C.ls_status {
		return C.ls_copy(d.gpu, s, C.uint64_t(dst.Device), C.uint64_t(src.Device), C.size_t(bytes))
	})
}
