// Package backend is memory and kernels on a [Device], which is a GPU or the CPU.
// Get a Device from lockstep.Open.
//
// Outside a [Queue] every call blocks until the device is done. Any number of goroutines may share a Device.
// Bad use gives the same error on every device.
//
// # What a program needs
//
//   - A [Buffer] is an array on a device. Make one with [Alloc] or [AllocFrom], and
//     move data with [Buffer.Upload] and [Buffer.Download].
//   - A [Kernel] does the same work for each of many numbered items. The command
//     lockstep-gen makes one from a Go function, and [Kernel.Run] runs it.
//     [Kernel2] and [Kernel3] do the same on a grid.
//   - Inside a kernel, [Buffer.Data] gives the elements, [Texture.At] samples a
//     [Texture], and [Segment] finds the run of ids that an item belongs to.
//   - With [Together] an item has many threads, which share its variables.
//   - [Queue] runs a loop of many short calls with no wait between them. [FillInto]
//     and [CopyInto] are the fill and the copy that it can take.
//   - [Batches] and [Collect] bring a long sequence to the host, a batch at a time.
//   - An error matches [ErrInvalid] or one of its kin. If an item does what would be
//     a panic in Go, the error holds an [ItemError].
//
// A program works without the rest of this list, which is for speed:
// [AllocPinned] for quick transfers, [Scratch] for small results, [Constant] for
// a table that every device needs, and the options [QuickItems] and [StoresOnly].
//
// # For a kernel in CUDA C++
//
// [NewKernel] joins the PTX of a hand-written kernel to its twin, the Go function
// that does the same work on the CPU. A twin gets a [Range] of items and a [Path].
// lockstep-gen can make a [Twin] too. See also [ItemsPerThread] and [Grain].
//
// # For the author of a backend
//
// A backend implements [Driver], with [Address], [Memory], [Program] and [Launch].
// If it is also a [Streamer], queues need not wait: see [Stream], [Gate] and [LaunchError].
// [NewDevice] puts all validation in front of it, and conformance.TestDevice checks the result.
//
// # How it works
//
// There is no stream or Sync to forget, which would pass on the CPU and fail on a GPU.
// A Queue waits for its own work, and work overlaps in Batches, which with FillAhead fills one pinned buffer while the caller has the other.
//
// Nothing is freed while it is in use: Close waits for running calls. Host memory is Go
// memory, pinned memory too, so a slice that outlives its owner cannot crash the program.
// A device keeps up to 128 MiB of idle batch buffers, and up to a 64th of its memory for sorts and products. It gives those up if memory runs short.
package backend

// Go compiles every method of a generic type again for each type argument, in each package that
// names it. So the generic types here are shells: each method is a line that calls one which is not generic.
