package backend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/lockstep/lockstep/backend/internal/generated"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

// Device is an open GPU or CPU. Get one from lockstep.Open; to add a backend,
// implement Driver.
type Device interface {
	Info() Info
	// Usage reports the device's memory.
	Usage() (Usage, error)
	// Close interrupts running kernels, waits for all calls to return and
	// frees whatever is still allocated. Closing twice is harmless.
	Close() error

	core() *device
}

// Info describes a device.
type Info struct {
	Name       string `json:"name"`        // as lockstep.Open takes it: "cuda:0", "cpu:avx2"
	Model      string `json:"model"`       // the card or the processor
	Driver     string `json:"driver"`      // the driver's or Go's version
	Units      int    `json:"units"`       // multiprocessors or workers
	Memory     int    `json:"memory"`      // bytes
	HostMemory bool   `json:"host_memory"` // buffers are host memory, and twins do the work
	// Capability is a GPU's compute capability, such as 90 for 9.0, and else 0.
	Capability int `json:"-"`
	// Emulated marks the device of package kerneltest. It stands in for a GPU, but
	// its memory has host addresses too, and it runs the twins of hand-written kernels.
	Emulated bool `json:"-"`
	// Fallback is why "auto" did not take a GPU, if it did not.
	Fallback error `json:"-"`
}

// String gives the name and the model.
func (i Info) String() string { return fmt.Sprintf("%s (%s)", i.Name, i.Model) }

// Usage is a device's memory, in bytes.
type Usage struct {
	Allocated int // open buffers, textures and pinned memory
	Cached    int // kept by the Device for reuse: idle batch and scratch buffers, the copies that sorts and products work in, each Constant, and a few bytes for generated kernels
	Free      int // as the driver reports it
}

type device struct {
	driver Driver
	info   Info
	open   context.Context // ends when Close is called
	shut   context.CancelFunc
	once   sync.Once

	// A GPU's driver may hold all transfers up while a free waits for a kernel. So a run
	// that only a transfer can stop holds this for reading, and a free waits for it here instead.
	freeing sync.RWMutex

	mu         sync.Mutex
	idle       sync.Cond // signalled when a call ends
	calls      int
	live       map[*resource]struct{}
	hostRuns   map[*generated.Run]struct{} // that Close must stop
	stages     []*stage
	workspaces []*resource              // idle
	mailboxes  []*mailbox               // idle
	constants  sync.Map                 // *constant to span
	queues     atomic.Pointer[[]*queue] // that have not returned
}

// resource is one allocation. Its users, queues and marks are guarded by dev.mu.
type resource struct {
	dev    *device
	label  string
	bytes  int
	memory Memory
	users  int
	closed bool
	cached bool
	// queues have used it, and may since have ended. A constant is only read, so they may all do that at once.
	queues     []*queue
	isConstant bool
	// onHost is set if it is pinned memory that stands in for the device's.
	onHost []byte
	// collector is set if this is the first buffer of a tally or a list.
	collector kernelabi.Collector
}

// NewDevice is for the author of a backend. It wraps a driver, which the Device then owns.
func NewDevice(driver Driver) Device {
	d := &device{driver: driver, info: driver.Info(), live: map[*resource]struct{}{}, hostRuns: map[*generated.Run]struct{}{}}
	d.idle.L = &d.mu
	d.open, d.shut = context.WithCancel(context.Background())
	return d
}

func coreOf(dev Device) (*device, error) {
	if dev == nil {
		return nil, inputerr.Errorf("the device is nil")
	}
	return dev.core(), nil
}

func (d *device) core() *device { return d }
func (d *device) Info() Info    { return d.info }

func (d *device) Usage() (u Usage, err error) {
	if err := d.enter(); err != nil {
		return u, err
	}
	defer d.leave()
	d.mu.Lock()
	for r := range d.live {
		if r.cached {
			u.Cached += r.bytes
		} else {
			u.Allocated += r.bytes
		}
	}
	d.mu.Unlock()
	u.Free, err = d.driver.FreeMemory()
	return u, err
}

func (d *device) Close() (err error) {
	d.once.Do(func() {
		d.endCalls()
		for _, q := range d.openQueues() {
			q.landNow()
		}
		d.mu.Lock()
		defer d.mu.Unlock()
		for r := range d.live {
			err = cmp.Or(err, r.free()) // a broken device fails them all alike
		}
		d.live, d.stages, d.workspaces, d.mailboxes = nil, nil, nil, nil
		err = cmp.Or(err, d.driver.Close())
	})
	return err
}

func (d *device) endCalls() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.shut()
	for run := range d.hostRuns {
		run.Stop()
	}
	for d.calls > 0 {
		d.idle.Wait()
	}
}

func (d *device) errClosed() error { return fmt.Errorf("device %s: %w", d.info.Name, ErrClosed) }

// interrupted gives the reason, if there is one, why work for ctx should not go on.
func (d *device) interrupted(ctx context.Context) error {
	if d.open.Err() != nil {
		return d.errClosed()
	}
	return ctx.Err()
}

// enter starts a call. Until leave, neither the device nor the resources can be freed.
func (d *device) enter(used ...*resource) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.open.Err() != nil {
		return d.errClosed()
	}
	for _, r := range used {
		if r.dev != d {
			return fmt.Errorf("%q %w (%s)", r.label, ErrWrongDevice, r.dev.info.Name)
		}
		if r.closed {
			return fmt.Errorf("%q: %w", r.label, ErrClosed)
		}
	}
	d.calls++
	for _, r := range used {
		r.users++
	}
	return nil
}

func (d *device) leave(used ...*resource) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.calls--
	for _, r := range used {
		r.users--
	}
	d.idle.Broadcast()
}

// newResource records what take allocates.
func (d *device) newResource(op, label string, bytes int, take func() (Memory, error)) (*resource, error) {
	r := &resource{dev: d, label: label, bytes: bytes}
	if err := d.enter(); err != nil {
		return nil, r.wrap(op, err)
	}
	defer d.leave()
	if bytes > 0 {
		memory, err := d.takeOrMakeRoom(take)
		if err != nil {
			return nil, r.wrap(op, err)
		}
		r.memory = memory
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.live[r] = struct{}{}
	return r, nil
}

// takeOrMakeRoom tries again without the idle stages and workspaces if memory is short.
func (d *device) takeOrMakeRoom(take func() (Memory, error)) (Memory, error) {
	memory, err := take()
	if !errors.Is(err, ErrOutOfMemory) {
		return memory, err
	}
	hadStages, hadWorkspaces := d.dropStages(), d.dropWorkspaces()
	if !hadStages && !hadWorkspaces {
		return memory, err
	}
	return take()
}

func (r *resource) wrap(op string, err error) error {
	if err == nil {
		return nil
	}
	return &Error{Op: op, Label: r.label, Bytes: r.bytes, Err: err}
}

// use runs do after all queued work, while r and the others cannot be freed.
func (r *resource) use(op string, do func(Driver) error, others ...*resource) error {
	used := append(others, r)
	if err := r.dev.enter(used...); err != nil {
		return r.wrap(op, err)
	}
	defer r.dev.leave(used...)
	if err := r.dev.follow(context.Background(), place{}, used); err != nil {
		return err
	}
	return r.wrap(op, do(r.dev.driver))
}

// checkOpen does not wait for anything.
func (r *resource) checkOpen(op string) error {
	if r == nil {
		return nil
	}
	if err := r.dev.enter(r); err != nil {
		return r.wrap(op, err)
	}
	r.dev.leave(r)
	return nil
}

func (r *resource) close() error {
	if r == nil {
		return nil
	}
	d := r.dev
	if err := d.enter(); err != nil {
		return nil //nolint:nilerr // a closed device has freed it
	}
	defer d.leave()
	d.mu.Lock()
	first := !r.closed
	r.closed = true
	for r.users > 0 {
		d.idle.Wait()
	}
	delete(d.live, r)
	d.mu.Unlock()
	_ = r.leaveQueues() // memory is freed even after a failure
	if !first {
		return nil
	}
	return r.free()
}

func (r *resource) free() error {
	free := r.memory.Free
	r.memory = Memory{}
	if free == nil {
		return nil
	}
	r.dev.freeing.Lock()
	defer r.dev.freeing.Unlock()
	return r.wrap("free", free())
}
