package kernelabi

import "context"

// A list is four buffers, which lie in this order among a kernel's arguments. An item that appends reserves a slot of
// the staged records, in whatever order the items come, and writes its record and a Key there. After the run, the keys put them in order.
const (
	ListElements = iota
	ListStaged
	ListKeys
	ListCounts // of int64, in the order below
)

// BufferBytes is the size of a buffer among the arguments.
const BufferBytes = 16

// The first counts of a list.
const (
	ListLength   = iota // from the runs that have ended
	ListAppended        // in the run in hand, but for the records in the stripes
	ListNeeded          // the capacity that would have done, if that run has passed the list's
)

// On a GPU the staged records are cut into equal stripes, so that its blocks do not all wait for one counter.
// Each counter is in a cache line of its own, after that of the first counts. It goes on counting when its stripe is full.
const (
	Stripes          = 16
	StripeCountBytes = 128
	ListCountWords   = (1 + Stripes) * StripeCountBytes / 8
)

// Key says where a staged record belongs.
type Key struct {
	Item uint64
	Call uint32 // how many records the item had appended before
	Node uint32 // starts as 0, and is for whoever sorts the keys
}

// StagedOnHost is how many records of a size a CPU's worker stages at a time, in memory of its own.
func StagedOnHost(recordBytes int) int {
	const bytes, least, most = 16 << 10, 2 * MaxLanes, 1024
	return min(max(bytes/recordBytes, least), most)
}

// Collector is the host's side of a tally or a list. It follows each run whose kernel adds or appends to that.
type Collector interface {
	// Begin asks for the run's turn, and does not wait. It may refuse the run, or give a channel
	// that is closed when it is worth asking again. If it does neither, End follows.
	Begin() (busy <-chan struct{}, err error)
	// End gives the turn back, when the run is done or has been queued.
	End()
	// Spoil has it refuse later runs, until it is cleared. In a queue that may come after End.
	Spoil(failure error)
}

// ListCollector is that of a list. Order and Lengthen only run kernels, so a queue need not wait for them.
type ListCollector interface {
	Collector
	// Order puts the records of a run of so many items after the old ones. If there is no room it sets ListNeeded, and fails.
	Order(ctx context.Context, items int) error
	// Lengthen then makes them part of the list.
	Lengthen(ctx context.Context) error
	// ErrShort gives the error for that value of ListNeeded.
	ErrShort(needed int) error
	// Reader takes its place in a run whose kernel calls the list's Data.
	Reader() Collector
}
