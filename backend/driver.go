package backend

import "unsafe"

// Driver is for the author of a backend, who implements it. NewDevice makes a Device of it.
//
// The Device validates every argument, never passes an empty transfer or
// launch, and frees nothing that is in use. Methods are called from many
// goroutines, and must not return while the hardware can still touch the
// memory that they were given. A Driver may also be a [Streamer].
type Driver interface {
	Info() Info
	// FreeMemory reports the bytes that are left on the device.
	FreeMemory() (int, error)
	// Alloc returns zeroed memory, aligned to at least 16 bytes.
	Alloc(bytes int) (Memory, error)
	// Pin prepares whole pages of host memory for fast transfers. If kernels can
	// reach the pages, it may give their address in Device.
	Pin(pages []byte) (Memory, error)
	// NewTexture copies the texels, which lie in rows.
	NewTexture(width, height, channels int, texels []float32, opts TextureOptions) (Memory, error)
	Upload(dst Address, src []byte) error
	Download(dst []byte, src Address) error
	// Copy is never given overlapping memory.
	Copy(dst, src Address, bytes int) error
	Launch(l Launch) error
	// Close is the last call, made after all Memory has been freed.
	Close() error
}

// Address is how a Driver names a place in its device's memory.
type Address struct {
	Device uint64         // what a compiled kernel receives
	Host   unsafe.Pointer // set if and only if Info.HostMemory or Info.Emulated is
}

func (a Address) add(bytes int) Address {
	if a.Host != nil {
		a.Host = unsafe.Add(a.Host, bytes)
	}
	a.Device += uint64(bytes)
	return a
}

// Memory is something that a Driver has handed out.
type Memory struct {
	Address
	Free func() error // nil if the garbage collector is enough
}

// Program is the compiled form of a kernel, as a Driver gets it. Its address is a stable cache key.
type Program struct {
	Name  string
	Entry string // the symbol in PTX
	PTX   string
}

// Launch is what a Driver is asked to do: one run of a kernel over items 0 to Items-1.
type Launch struct {
	Program *Program
	Items   int
	// Args is the argument struct in its C layout. Set unless Twin is. A driver must copy it to keep it past the call.
	Args []byte
	// Twin is the Go form, bound to its arguments. Set if Info.HostMemory is,
	// and for a hand-written kernel if Info.Emulated is.
	Twin func(Range)
	// Source comes with the Twin of a generated kernel, and calls the function as
	// it was written. Only one goroutine may use it.
	Source func(Range)
	// AfterLastSlab is set when Source is. A Range's Worker may call it when it finds no items left, so that the
	// workers' private copies are merged in parallel. Those that remain are merged once Launch has returned.
	AfterLastSlab  func(worker int)
	ItemsPerThread int
	Grain          int
	// ThreadsPerItem, unless it is 0, means that the kernel calls Together. Each block of the PTX then has so many
	// threads rather than 256, and does one item. On a CPU a single item then fills the vectors.
	ThreadsPerItem int
	// BlockThreads, unless it is 0, is a quicker number of threads for each block, which then does as many items as that has threads for.
	BlockThreads int
	// Interrupted is polled between slabs of items, which start in rising order.
	// Its error ends the launch, once the slabs that have started are done. If Source is set, a driver may
	// instead poll it once and then do every item, since generated code passes quickly over those that are unwanted.
	Interrupted func() error
	// QuickItems means that the first slab need not be a small one, to time the items.
	QuickItems bool
	// Polls means that the PTX stops within a slab when its run is interrupted.
	Polls bool
	// Refills means that the threads of the PTX share out all the items of a launch, however few its
	// blocks. It is then quickest with as many as the card holds at once, and with long slabs.
	Refills bool
	// MostResident, unless it is 0, means that such a kernel is quicker still with only so many blocks on a multiprocessor.
	MostResident int
	// MaxSlab, unless it is 0, is the most items that one launch of the PTX can take.
	MaxSlab int
	// Gate is set for a hand-written kernel that is started on a Stream.
	Gate *Gate
}
