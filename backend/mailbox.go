package backend

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/lockstep/lockstep/backend/internal/generated"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

// mailbox is the hidden argument of generated PTX: how the host stops a run,
// and learns that an item has failed. Package kernelabi has its layout.
//
// The flags are in pinned memory if the device can reach that. Then a run that
// goes well costs no transfer, and a stop needs no call of a driver that may be
// waiting for this very kernel. Otherwise they are in the record.
type mailbox struct {
	driver    Driver
	record    Buffer[byte]
	pinned    Pinned[uint32]
	topTicket uint64     // of the last run
	mu        sync.Mutex // held to raise the stop flag, and to end a watch
}

// launchPTX runs a generated kernel on a device whose memory is its own.
func (d *device) launchPTX(ctx context.Context, launch Launch, code *generated.Kernel) error {
	box, err := d.borrowMailbox(kernelabi.ClaimAt(code.Claims))
	if err != nil {
		return err
	}
	box.takeTickets(launch.Items, 0)
	launch.Args = box.appendTo(launch.Args)
	interrupted := launch.Interrupted
	launch.Interrupted = func() error { return cmp.Or(interrupted(), box.failure(code.Sites)) }
	endWatch := func() bool { return false }
	if launch.Polls {
		endWatch = box.stopWith(ctx, d.open)
	}
	if launch.Polls && !box.pinned.isMapped {
		d.freeing.RLock()
		defer d.freeing.RUnlock()
	}
	err = d.driver.Launch(launch)
	if stopped := endWatch(); stopped {
		err = cmp.Or(interrupted(), err)
	} else if err == nil {
		err = box.failure(code.Sites)
	}
	d.returnMailbox(box, err == nil)
	return err
}

// borrowMailbox gives one whose record has at least so many bytes.
func (d *device) borrowMailbox(bytes int) (*mailbox, error) {
	d.mu.Lock()
	if i := slices.IndexFunc(d.mailboxes, func(box *mailbox) bool { return box.record.Len() >= bytes }); i >= 0 {
		defer d.mu.Unlock()
		box := d.mailboxes[i]
		d.mailboxes = slices.Delete(d.mailboxes, i, i+1)
		return box, nil
	}
	d.mu.Unlock()

	const label = "mailbox"
	record, err := Alloc[byte](d, label, 1<<bits.Len(uint(bytes))) // so that a few sizes serve all kernels
	if err != nil {
		return nil, err
	}
	pinned, err := AllocPinned[uint32](d, label, kernelabi.FlagBytes/4)
	if err != nil {
		return nil, errors.Join(err, record.Close())
	}
	box := &mailbox{driver: d.driver, record: record, pinned: pinned}
	if err := box.reset(); err != nil {
		return nil, errors.Join(err, record.Close(), pinned.Close())
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	record.span.res.cached, pinned.res.cached = true, true
	return box, nil
}

// returnMailbox keeps the box if it is clean, or can be made so. Closing the device frees it either way.
func (d *device) returnMailbox(box *mailbox, clean bool) {
	hasTickets := box.topTicket <= math.MaxInt64 // for a run of any size
	if (!clean || !hasTickets) && box.reset() != nil {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.mailboxes = append(d.mailboxes, box)
}

// reset makes all zero but the gate, and the address of the flags.
func (m *mailbox) reset() error {
	clear(m.pinned.data)
	m.topTicket = 0
	record := make([]byte, m.record.Len())
	binary.LittleEndian.PutUint64(record[kernelabi.FlagsAddressAt:], m.flags().Device)
	binary.LittleEndian.PutUint64(record[kernelabi.GateAt:], kernelabi.OpenGate)
	return m.driver.Upload(m.record.span.address(), record)
}

func (m *mailbox) flags() Address {
	if m.pinned.isMapped {
		return m.pinned.res.memory.Address
	}
	return m.record.span.address().add(kernelabi.SpareFlagsAt)
}

func (m *mailbox) pinnedFlag(at int) *uint32 {
	return (*uint32)(unsafe.Add(unsafe.Pointer(&m.pinned.data[0]), at))
}

// takeTickets moves the top ticket past those of the runs before, and gives it a kernelabi.QueuedBit or none.
func (m *mailbox) takeTickets(items int, queuedBit uint64) {
	m.topTicket = (m.topTicket+uint64(items)+kernelabi.QueuedBit)&^kernelabi.QueuedBit | queuedBit
}

func (m *mailbox) appendTo(args []byte) []byte {
	all := binary.LittleEndian.AppendUint64(padForHidden(args), m.record.span.address().Device)
	return binary.LittleEndian.AppendUint64(all, m.topTicket)
}

// gate is for a hand-written kernel, with the top ticket as it now is.
func (m *mailbox) gate(readsStop bool) *Gate {
	gate := &Gate{Word: m.record.span.address().add(kernelabi.GateAt), Ticket: m.topTicket}
	if readsStop {
		gate.Stop = m.flags().add(kernelabi.StopAt)
	}
	return gate
}

// stopWith raises the stop flag when one of the contexts ends. The function that
// it returns ends the watch, and reports whether the flag was raised.
func (m *mailbox) stopWith(run, device context.Context) (endWatch func() bool) {
	watching, stopped := true, false
	stop := func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		if watching {
			stopped = true
			m.raiseStop()
		}
	}
	forgetRun, forgetDevice := context.AfterFunc(run, stop), context.AfterFunc(device, stop)
	return func() bool {
		forgetRun()
		forgetDevice()
		m.mu.Lock()
		defer m.mu.Unlock()
		watching = false
		return stopped
	}
}

func (m *mailbox) raiseStop() {
	if m.pinned.isMapped {
		atomic.StoreUint32(m.pinnedFlag(kernelabi.StopAt), 1)
		return
	}
	// This fails only on a broken device, whose launch then fails too.
	_ = m.driver.Upload(m.flags().add(kernelabi.StopAt), []byte{1, 0, 0, 0})
}

// hasFailed is for a mailbox whose flags are in pinned memory. It may be asked while kernels run.
func (m *mailbox) hasFailed() bool { return atomic.LoadUint32(m.pinnedFlag(kernelabi.FailedAt)) != 0 }

// failure is for use between launches.
func (m *mailbox) failure(sites []string) error {
	if len(sites) == 0 || m.pinned.isMapped && !m.hasFailed() {
		return nil
	}
	record, err := m.read()
	if err != nil {
		return err
	}
	return record.failure(sites)
}

// failureRecord is the start of a mailbox's record.
type failureRecord struct {
	cause, rank uint32
	lo          int
	gate        uint64
}

func (m *mailbox) read() (failureRecord, error) {
	bytes := make([]byte, kernelabi.GateAt+8)
	err := m.driver.Download(bytes, m.record.span.address())
	return failureRecord{
		cause: binary.LittleEndian.Uint32(bytes[kernelabi.FailureAt:]),
		rank:  binary.LittleEndian.Uint32(bytes[kernelabi.RankAt:]),
		lo:    int(binary.LittleEndian.Uint64(bytes[kernelabi.LoAt:])),
		gate:  binary.LittleEndian.Uint64(bytes[kernelabi.GateAt:]),
	}, err
}

func (r failureRecord) failure(sites []string) error {
	if r.rank == 0 || r.rank == kernelabi.StopRank { // no item has a rank of 0, by MaxLaunchItems
		return nil
	}
	return newItemError(r.lo+kernelabi.FirstRank-int(r.rank), int(r.cause), sites)
}
